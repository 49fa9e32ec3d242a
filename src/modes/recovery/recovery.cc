#include <algorithm>

#include "modes/all_modes.h"
#include "modes/recovery/crash_load.h"
#include "modes/recovery_goal.h"
#include "mtbench/catalog/rehearsal.h"
#include "mtbench/server/cold_copy.h"
#include "mtbench/trial/verifying.h"

namespace mtbench {
namespace {

constexpr Metric kCopyRate{"bytes_per_second", Unit::kPerSecond, Better::kHigher,
                           "bytes copied a second"};
constexpr Metric kLargestBytes{"largest_bytes", Unit::kBytes, Better::kHigher,
                               "most data within the goal"};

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

  void Check(const CatalogSpec& spec, const Prospect& prospect) const override {
    if (!spec.is_innodb())
      throw Refusal("{} tables do not survive a crash; leave --engine out", spec.engine);
    if (prospect.sandbox.value().durability == Durability::kOff ||
        prospect.server->settings.Number("innodb_flush_log_at_trx_commit") == 0) {
      throw Refusal(
          "a server without syncs, or with innodb_flush_log_at_trx_commit=0, cannot promise to "
          "survive a crash; use --durability full or relaxed");
    }
    CatalogRows(spec).ExplainUnfit(RowUse::kEndless);
  }

  void Prepare(Trial& trial) const override {
    BuildCatalog(trial);
    // Generated rows refer to the first row of their parent.
    if (CatalogRows(trial.spec()).inserts_generated_rows()) LoadRows(trial, 1);
  }

  void Measure(Trial& trial) const override {
    Sandbox& sandbox = *trial.node().sandbox();
    Finding times = kTimes;
    const auto time = [&](const char* name, const char* title,
                          const std::function<void()>& operation) -> Result& {
      Result& result = trial.Time({name, title, operation, {}, /*is_profiled=*/false});
      result.summarised = false;
      times.With(Finding(kOneTime, {{"name", name}, {"time", as::Time(result.measurement.elapsed)}})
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

    InScratchSchema(trial.catalog(), Login::kAdmin, [&](const Workbench& bench) {
      CrashLoad load(trial, bench.schema);
      load.RunUntilCrash();
      Result& recovered = time("crash", "Recovering from a crash", [&] { sandbox.Start(); });
      trial.topology().Reconnect();
      trial.OpenClients();
      trial.recorder().Conclude(times);

      const auto [tables, rows] = load.Verify();
      recovered.figures.Set(metric::kVerifiedTables, tables);
      recovered.figures.Set(metric::kVerifiedRows, rows);
      trial.recorder().Conclude(
          {kAllSurvived, {{"tables", as::Count(tables)}, {"rows", as::Count(rows)}}});
    });
    Extrapolate(trial, bytes, copied, started);
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    return {SampleRowSql(spec.TemplateOf(0)).insert};
  }

 private:
  // A restore is a transfer, at the speed of the link or of the copy, whichever is lower, and a
  // start.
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
    trial.recorder().Conclude({kCopy,
                               {{"data", as::Bytes(bytes)},
                                {"copy_rate", as::Bytes(copy_rate)},
                                {"link_rate", as::Bytes(link_rate)},
                                {"gbit", fmt::format("{}", goal_.link_gbit)}}});

    Finding largest(kLargest,
                    {{"goal", as::Time(goal_.time)}, {"data", as::RoughBytes(most_bytes)}});
    if (!WarnOfOtherSchemas(trial.topology())) {
      const double most_tables = goal_.MostTables(trial.spec(), bytes / rate + start_seconds);
      copied.figures.Set(kLargestTables, most_tables);
      largest.With({kLargestCatalog, {{"tables", as::RoughNumber(most_tables)}}});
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
                          {kRestorable,
                           {{"data", as::RoughBytes(row.Typical(kLargestBytes).value())},
                            {"tables", as::RoughNumber(*tables)}}},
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
