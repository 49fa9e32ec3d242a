#include "modes/recovery/crash_load.h"

#include <random>

namespace mtbench {
namespace {

constexpr uint64_t kMostTablesUnderLoad = 1000;
constexpr uint64_t kRowsPerTable = 5;

class AfterOneInterval : public Observer {
 public:
  explicit AfterOneInterval(std::function<void()> action) : action_(std::move(action)) {}

  void Sample(const Snapshot& /*so_far*/, Figures& /*line*/) override { action_(); }

 private:
  std::function<void()> action_;
};

}  // namespace

CrashLoad::CrashLoad(Trial& trial, std::string scratch_schema)
    : trial_(trial), scratch_schema_(std::move(scratch_schema)), rows_(RowsOf(trial)) {
  if (rows_.inserts_generated_rows()) indexes_ = std::make_shared<FreshIndexes>(trial.catalog());
  const CatalogSpec& spec = trial.spec();
  rows_.TablesFor(RowUse::kEndless).ForEach([&](uint64_t table) {
    if (targets_.size() < kMostTablesUnderLoad && spec.IsInnoDb(spec.DefinitionOf(table)))
      targets_.push_back({table, CountRows(spec.FullName(table))});
  });
}

void CrashLoad::RunUntilCrash() {
  const auto make_inserts = [this](Client& client, size_t worker) {
    return UntilCrash(MakeInserts(client, worker, trial_.clients().size()));
  };
  const auto crash = [this] {
    crashed_ = true;
    trial_.node().sandbox()->Crash();
  };
  Phase phase{.title = "Loading the server, to crash it",
              .lead = {.unit = "statement", .make_step = make_inserts},
              .fills_disk = true,
              .observers = {std::make_shared<AfterOneInterval>(crash)}};
  if (indexes_) phase.observers.push_back(indexes_);
  const auto clients = std::make_shared<Clients>();
  clients->emplace_back(trial_.node().endpoint(), Connection::Batching::kOff);
  const auto make_ddl = [this](Client& client, size_t /*worker*/) {
    return UntilCrash(MakeDdl(client));
  };
  phase.beside.push_back({{.make_step = make_ddl, .clients = clients}});
  trial_.Prepare(phase);
  if (!crashed_) crash();
}

Step CrashLoad::UntilCrash(Step step) {
  return [this, step = std::move(step)] {
    try {
      return step();
    } catch (const ServerError&) {
      if (crashed_) return kFinished;
      throw;
    }
  };
}

Step CrashLoad::MakeInserts(Client& client, size_t worker, size_t workers) {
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

Step CrashLoad::MakeDdl(Client& client) {
  return [this, &client] {
    client.Run(fmt::format("CREATE TABLE {} (id INT PRIMARY KEY) ENGINE=InnoDB",
                           ScratchTable(scratch_tables_made_ + 1)));
    if (++scratch_tables_made_ > 1)
      client.Run("DROP TABLE " + ScratchTable(scratch_tables_made_ - 1));
    return kOneOperation;
  };
}

std::string CrashLoad::ScratchTable(uint64_t number) const {
  return fmt::format("{}.crash_{}", scratch_schema_, number);
}

uint64_t CrashLoad::CountRows(const std::string& table) {
  return ParseCount(trial_.node().admin().Value("SELECT COUNT(*) FROM " + table).value()).value();
}

CrashLoad::Verified CrashLoad::Verify() {
  const CatalogSpec& spec = trial_.spec();
  const auto lost = [](const std::string& table) {
    return Failure("the crash lost table {}, which the server had acknowledged", table);
  };
  const IndexSet missing = trial_.catalog().inventory().tables.MissingBelow(spec.tables);
  if (const auto table = missing.NextFrom(0)) throw lost(spec.FullName(*table));
  if (const std::string newest = ScratchTable(scratch_tables_made_);
      scratch_tables_made_ > 0 && trial_.node().admin().Send("SELECT id FROM " + newest).error != 0)
    throw lost(newest);

  Verified verified{.tables = spec.tables};
  for (const auto& [table, before, added] : targets_) {
    if (added == 0) continue;
    if (const uint64_t found = CountRows(spec.FullName(table)); found < before + added) {
      throw Failure("the crash lost rows: {} has {} of the {} that the server had acknowledged",
                    spec.FullName(table), found, before + added);
    }
    verified.rows += added;
  }
  return verified;
}

}  // namespace mtbench
