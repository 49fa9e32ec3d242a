#include <random>

#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr uint64_t kMostTablesUnderLoad = 1000;
constexpr uint64_t kRowsPerTable = 5;

// Kills a sandbox's server in the middle of inserts and DDL, and remembers what it had
// acknowledged. The inserts go into the catalog's first tables. The DDL makes a table in a scratch
// schema and drops the one before it, so that the server crashes with as many tables as it had.
class CrashLoad {
 public:
  CrashLoad(Trial& trial, std::string scratch_schema)
      : trial_(trial), scratch_schema_(std::move(scratch_schema)), rows_(RowsOf(trial)) {
    if (rows_.inserts_generated_rows()) indexes_ = std::make_shared<FreshIndexes>(trial);
    const CatalogSpec& spec = trial.spec();
    rows_.TablesFor(RowUse::kEndless).ForEach([&](uint64_t table) {
      if (targets_.size() < kMostTablesUnderLoad && spec.IsInnoDb(spec.DefinitionOf(table)))
        targets_.push_back({table, CountRows(spec.FullName(table))});
    });
  }

  // Returns with the server dead.
  void RunUntilCrash() {
    const auto make_inserts = [this](Client& client, size_t worker) {
      return UntilCrash(MakeInserts(client, worker, trial_.clients().size()));
    };
    const auto crash = [this] {
      crashed_ = true;
      trial_.server().sandbox()->Crash();
    };
    Phase phase{.title = "Loading the server, to crash it",
                .lead = {.unit = "statement", .make_step = make_inserts},
                .fills_disk = true,
                .observers = {Observe({.sample = crash})}};
    if (indexes_) phase.observers.push_back(indexes_);

    const auto make_ddl = [this](Client& client, size_t /*worker*/) {
      return UntilCrash(MakeDdl(client));
    };
    phase.beside.push_back(
        {{.make_step = make_ddl, .clients = OneClient(trial_.server().endpoint())}});
    trial_.Prepare(phase);
    if (!crashed_) crash();
  }

  struct Verified {
    uint64_t tables = 0;  // Of the catalog.
    uint64_t rows = 0;
  };

  // Call once the server is back. Throws Failure if anything that it acknowledged is missing.
  Verified Verify() {
    const CatalogSpec& spec = trial_.spec();
    const auto lost = [](const std::string& table) {
      return Failure("the crash lost table {}, which the server had acknowledged", table);
    };
    const IndexSet missing = trial_.catalog().inventory().tables.MissingBelow(spec.tables);
    if (const auto table = missing.NextFrom(0)) throw lost(spec.FullName(*table));
    if (const std::string newest = ScratchTable(scratch_tables_made_);
        scratch_tables_made_ > 0 &&
        trial_.server().admin().Send("SELECT id FROM " + newest).error != 0)
      throw lost(newest);

    Verified verified{.tables = spec.tables};
    for (const auto& [table, before, added] : targets_) {
      if (added == 0) continue;
      if (const uint64_t found = CountRows(spec.FullName(table)); found < before + added)
        throw Failure("the crash lost rows: {} has {} of the {} that the server had acknowledged",
                      spec.FullName(table), found, before + added);
      verified.rows += added;
    }
    return verified;
  }

 private:
  // A table that takes inserts. Each belongs to one worker.
  struct Target {
    uint64_t table;
    uint64_t rows_before = 0;
    uint64_t rows_added = 0;
  };

  Step MakeInserts(Client& client, size_t worker, size_t workers) {
    // A shape may take the value for its key, so each run begins with another.
    constexpr uint64_t kFirstValues = 1'000'000'000;
    return [this, &client, workers, slot = worker, tries = uint64_t{0},
            value = std::random_device()() % kFirstValues,
            insert = StatementWriter(rows_.Insert())]() mutable {
      if (slot >= targets_.size()) return kFinished;
      // A worker stays on its last table, so that the load lasts until the crash.
      if (tries >= kRowsPerTable && slot + workers < targets_.size()) {
        slot += workers;
        tries = 0;
      }
      ++tries;
      Target& target = targets_[slot];
      const std::string_view sql = insert.For(target.table, indexes_ ? indexes_->Next() : ++value);
      if (client.RunUnless(ErrorKind::kRowRejected, sql)) ++target.rows_added;
      return kOneOperation;
    };
  }

  Step MakeDdl(Client& client) {
    return [this, &client] {
      client.Run(fmt::format("CREATE TABLE {} (id INT PRIMARY KEY) ENGINE=InnoDB",
                             ScratchTable(scratch_tables_made_ + 1)));
      if (++scratch_tables_made_ > 1)
        client.Run("DROP TABLE " + ScratchTable(scratch_tables_made_ - 1));
      return kOneOperation;
    };
  }

  // Ends `step` without a failure once the server has been killed.
  Step UntilCrash(Step step) {
    return [this, step = std::move(step)] {
      try {
        return step();
      } catch (const ServerError&) {
        if (crashed_) return kFinished;
        throw;
      }
    };
  }

  std::string ScratchTable(uint64_t number) const {
    return fmt::format("{}.crash_{}", scratch_schema_, number);
  }

  uint64_t CountRows(const std::string& table) {
    return trial_.server().admin().Number("SELECT COUNT(*) FROM " + table);
  }

  Trial& trial_;
  std::string scratch_schema_;
  CatalogRows rows_;
  std::shared_ptr<FreshIndexes> indexes_;  // Only for generated rows.
  std::vector<Target> targets_;
  uint64_t scratch_tables_made_ = 0;
  std::atomic<bool> crashed_{false};
};

constexpr Metric kCopyRate{"bytes_per_second", kPerSecond, kHigher, "bytes copied a second"};
constexpr Metric kLargestBytes{"largest_bytes", kBytes, kHigher, "most data within the goal"};

constexpr FindingKind kTimes{"times", "Times", ""};
constexpr FindingKind kOneTime{"time", "", "{name:<10} {time:>9}"};
constexpr FindingKind kAllSurvived{
    "all_survived", "Checked",
    "after the crash, all {tables} acknowledged tables and {rows} rows were there"};
constexpr FindingKind kCopy{
    "copy", "Copy", "{data} at {copy_rate}/s, against {link_rate}/s for a link of {gbit} Gbit/s"};
constexpr FindingKind kLargest{
    "largest", "Largest",
    "to be restored in {goal} (an extrapolation): {data} in as many tables as here"};
constexpr FindingKind kLargestCatalog{"largest_catalog", "",
                                      "or at least {tables} tables as small as these"};
constexpr FindingKind kRestorable{
    "restorable", "",
    "By extrapolation, {data} or at least {tables} such tables can be restored within the goal."};

class Recovery : public OneTrial {
 public:
  explicit Recovery(const Arguments& arguments) : goal_(arguments) {}

  Needs needs() const override {
    return {.effect = Effect::kWrites, .restarts = true, .effort = {.per_table = 0.5, .starts = 4}};
  }

  void Check(const CatalogSpec& spec, const ServerFacts& facts) const override {
    if (!spec.is_innodb())
      throw Refusal("{} tables do not survive a crash; leave --engine out", spec.engine);
    if (facts.sandbox.value().durability == Durability::kOff ||
        facts.server->settings.Number("innodb_flush_log_at_trx_commit") == 0)
      throw Refusal(
          "a server without syncs, or with innodb_flush_log_at_trx_commit=0, cannot promise to "
          "survive a crash; use --durability full or relaxed");
    CatalogRows(spec).ExplainUnfit(RowUse::kEndless);
  }

  void Prepare(Trial& trial) const override {
    BuildCatalog(trial);
    // Generated rows refer to the first row of their parent.
    if (CatalogRows(trial.spec()).inserts_generated_rows()) LoadRows(trial, 1);
  }

  void Measure(Trial& trial) const override {
    Sandbox& sandbox = *trial.server().sandbox();
    Finding times = kTimes;
    const auto time = [&](const char* name, const char* title,
                          const std::function<void()>& operation) -> Result& {
      Result& result = trial.Time({name, title, operation, {}, /*is_profiled=*/false});
      result.summarised = false;
      times.With(kOneTime("name"_a = name, "time"_a = result.measurement.elapsed)
                     .MarkedIf(result.machine_busy()));
      return result;
    };

    time("shutdown", "Shutting the server down", [&] {
      if (!sandbox.Stop())
        throw Failure("the server's shutdown failed, or made no progress within --timeout");
    });
    std::optional<ColdCopy> copy(std::in_place, sandbox.data_folder(), sandbox.scratch_folder());
    const auto bytes = static_cast<double>(copy->bytes());
    Result& copied = time("copy", "Copying the data folder", [&] { copy->Make(); });
    copy.reset();
    const Result& started = time("start", "Starting the server", [&] { sandbox.Start(); });
    trial.topology().Reconnect();
    trial.OpenClients();

    InScratchSchema(trial.catalog(), Login::kAdmin, [&](const ScratchSchema& scratch) {
      CrashLoad load(trial, scratch.schema);
      load.RunUntilCrash();
      Result& recovered = time("crash", "Recovering from a crash", [&] { sandbox.Start(); });
      trial.topology().Reconnect();
      trial.OpenClients();
      trial.recorder().Conclude(times);

      const auto [tables, rows] = load.Verify();
      recovered.figures.Set(metric::kVerifiedTables, tables);
      recovered.figures.Set(metric::kVerifiedRows, rows);
      trial.recorder().Conclude(kAllSurvived("tables"_a = tables, "rows"_a = rows));
    });
    Extrapolate(trial, bytes, copied, started);
  }

  Strings SampleSql(const CatalogSpec& spec) const override {
    return {SampleRowSql(spec.TemplateOf(0)).insert};
  }

 private:
  // A restore is a transfer, as fast as the slower of the link and the copy, and then a start.
  void Extrapolate(Trial& trial, double bytes, Result& copied, const Result& started) const {
    const double start_seconds = Seconds(started.measurement.elapsed);
    const bool busy = copied.machine_busy() || started.machine_busy();
    const double link_rate = goal_.link_bytes_per_second();
    const double copy_rate = bytes / Seconds(copied.measurement.elapsed);
    const double rate = std::min(link_rate, copy_rate);
    const double most_bytes = std::max(0.0, Seconds(goal_.time) - start_seconds) * rate;
    copied.figures.Set(metric::kDataSize, bytes);
    copied.figures.Set(kCopyRate, copy_rate);
    copied.figures.Set(kLargestBytes, most_bytes);
    trial.recorder().Conclude(
        kCopy("data"_a = as::Bytes(bytes), "copy_rate"_a = as::Bytes(copy_rate),
              "link_rate"_a = as::Bytes(link_rate), "gbit"_a = fmt::format("{}", goal_.link_gbit)));

    Finding largest = kLargest("goal"_a = goal_.time, "data"_a = as::RoughBytes(most_bytes));
    if (!WarnOfOtherSchemas(trial.topology())) {
      const double most_tables = goal_.MostTables(trial.spec(), bytes / rate + start_seconds);
      copied.figures.Set(kLargestTables, most_tables);
      largest.With(kLargestCatalog("tables"_a = as::RoughNumber(most_tables)));
      AddInTenants(trial.spec(), most_tables, largest);
    }
    trial.recorder().Conclude(largest.MarkedIf(busy));
  }

  RecoveryGoal goal_;
};

void ConcludeRecovery(const Row& row, Conclusions& conclusions) {
  const auto tables = row.Typical(kLargestTables);
  if (!tables) return;
  conclusions.AddHeadline(row,
                          kRestorable("data"_a = as::RoughBytes(row.Typical(kLargestBytes).value()),
                                      "tables"_a = as::RoughNumber(*tables)),
                          kLargestTables);
}

}  // namespace

Mode RecoveryMode() {
  return {.name = "recovery",
          .summary = "Time shutdown, cold copy, start and crash recovery (sandbox only)",
          .flags = {&kLinkSpeedFlag, &kGoalFlag},
          .company = Company::kNone,
          .make = Make<Recovery>,
          .conclude_row = ConcludeRecovery};
}

}  // namespace mtbench
