#include "modes/recovery/crash_load.h"

#include "mtbench/catalog/ddl.h"
#include "mtbench/steps/table_by_table.h"
#include "mtbench/steps/tenant_by_tenant.h"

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

uint64_t TablesToDrop(const CatalogSpec& spec) {
  if (!spec.has_tenants()) return std::min(spec.tables, kMostTablesUnderLoad);
  const uint64_t most_tenants = std::max<uint64_t>(spec.SchemaOf(kMostTablesUnderLoad), 1);
  return spec.FirstTableOf(std::min(spec.schemas() / 2, most_tenants));
}

// Tables that are made anew have only their first row for others to refer to.
CatalogRows RowsUnderLoad(Trial& trial) {
  CatalogSpec spec = trial.spec();
  if (spec.has_tenants() || IsBuiltIn(spec.shape)) return RowsOf(trial);
  spec.rows = 0;
  return {spec, ModelsOf(trial), trial.seed()};
}

}  // namespace

CrashLoad::CrashLoad(Trial& trial)
    : trial_(trial),
      rows_(RowsUnderLoad(trial)),
      first_dropped_(trial.spec().tables - TablesToDrop(trial.spec())),
      is_back_(trial.spec().tables - first_dropped_) {
  if (rows_.plan()) indexes_ = std::make_shared<FreshIndexes>(trial.catalog());
  ChooseTargets();
}

void CrashLoad::ChooseTargets() {
  const CatalogSpec& spec = trial_.spec();
  if (!spec.has_tenants()) {
    for (uint64_t table = first_dropped_; table < spec.tables; ++table) targets_.push_back({table});
    return;
  }
  rows_.TablesFor(RowUse::kEndless).ForEach([&](uint64_t table) {
    if (table < first_dropped_ && targets_.size() < kMostTablesUnderLoad &&
        spec.IsInnoDbAt(table % spec.tables_per_schema)) {
      targets_.push_back({table, CountRows(table)});
    }
  });
}

void CrashLoad::MakeRoom() {
  const CatalogSpec& spec = trial_.spec();
  trial_.catalog().ChooseLayout(spec, trial_.node().globals());
  trial_.catalog().ForgetRowsFrom(first_dropped_);
  trial_.catalog().BeginChange();
  Phase phase =
      EachTable(trial_, "Making room for the load",
                IndexSet::FirstOf(first_dropped_).MissingBelow(spec.tables), kDropTableSql, Send);
  if (spec.has_tenants()) SuspendForeignKeys(trial_, phase);
  trial_.Prepare(phase);
}

void CrashLoad::RunUntilCrash() {
  MakeRoom();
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
  if (trial_.spec().has_tenants()) {
    const auto clients = std::make_shared<Clients>();
    clients->emplace_back(trial_.EndpointOf(Login::kOfCatalog), Connection::Batching::kOff);
    const auto make_sign_ups = [this](Client& client, size_t /*worker*/) {
      return UntilCrash(MakeSignUps(client));
    };
    phase.beside.push_back({{.make_step = make_sign_ups, .clients = clients}});
  }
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
  const CatalogSpec& spec = trial_.spec();
  const bool needs_seeds = indexes_ && !spec.has_tenants();
  return [=, this, &client, slot = worker, tries = uint64_t{0},
          create = StatementWriter(spec.Template(CreateTableSql(spec, trial_.node().info()))),
          seed = StatementWriter(rows_.Seed()),
          insert = StatementWriter(rows_.Insert())]() mutable {
    if (slot >= targets_.size()) return kFinished;
    // A worker stays on its last table, so that the load lasts until the crash.
    if (tries >= kRowsPerTable && slot + workers < targets_.size()) {
      slot += workers;
      tries = 0;
    }
    Target& target = targets_[slot];
    if (target.table >= first_dropped_ && is_back_[target.table - first_dropped_] == 0) {
      client.Run(create.For(target.table));
      is_back_[target.table - first_dropped_] = 1;
      return kOneOperation;
    }
    ++tries;
    const std::string_view sql =
        needs_seeds && tries == 1 ? seed.For(target.table)
                                  : insert.For(target.table, indexes_ ? indexes_->Next() : tries);
    if (client.RunUnless(ErrorKind::kRowRejected, sql)) ++target.rows_added;
    return kOneOperation;
  };
}

Step CrashLoad::MakeSignUps(Client& client) {
  const CatalogSpec& spec = trial_.spec();
  return [this, &client, &spec, tenant = spec.SchemaOf(first_dropped_),
          runner = TenantScriptRunner(trial_, SignUpScript(spec, trial_.node().info()),
                                      IndexSet::FirstOf(spec.schemas()))]() mutable {
    if (tenant == spec.schemas()) return kFinished;
    runner.Run(client, tenant);
    std::fill_n(&is_back_[spec.FirstTableOf(tenant++) - first_dropped_], spec.tables_per_schema, 1);
    return kOneOperation;
  };
}

uint64_t CrashLoad::CountRows(uint64_t table) {
  const std::string sql = "SELECT COUNT(*) FROM " + trial_.spec().FullName(table);
  return ParseCount(trial_.node().admin().Value(sql).value()).value();
}

CrashLoad::Verified CrashLoad::Verify() {
  const CatalogSpec& spec = trial_.spec();
  const IndexSet& listed = trial_.catalog().inventory().tables;
  Verified verified;
  for (uint64_t table = 0; table < spec.tables; ++table) {
    if (table >= first_dropped_ && is_back_[table - first_dropped_] == 0) continue;
    if (!listed.Contains(table))
      throw Failure("the crash lost table {}, which the server had acknowledged",
                    spec.FullName(table));
    ++verified.tables;
  }
  for (const auto& [table, before, added] : targets_) {
    if (added == 0) continue;
    if (const uint64_t found = CountRows(table); found < before + added) {
      throw Failure("the crash lost rows: {} has {} of the {} that the server had acknowledged",
                    spec.FullName(table), found, before + added);
    }
    verified.rows += added;
  }
  return verified;
}

}  // namespace mtbench
