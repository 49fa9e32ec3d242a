#include "modes/recovery/crash_load.h"

#include "mtbench/catalog/ddl.h"
#include "mtbench/steps/table_by_table.h"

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

CrashLoad::CrashLoad(Trial& trial)
    : trial_(trial),
      first_(trial.spec().tables - std::min(trial.spec().tables, kMostTablesUnderLoad)),
      acknowledged_(trial.spec().tables - first_) {}

void CrashLoad::RunUntilCrash() {
  const CatalogSpec& spec = trial_.spec();
  trial_.catalog().ChooseLayout(spec, trial_.node().globals());
  trial_.catalog().BeginChange();
  trial_.Prepare(EachTable(trial_, "Making room for the load",
                           IndexSet::FirstOf(first_).MissingBelow(spec.tables), kDropTableSql,
                           Send));
  const auto crash = std::make_shared<AfterOneInterval>([this] {
    crashed_ = true;
    trial_.node().sandbox()->Crash();
  });
  const auto make_step = [this](Client& client, size_t worker) { return MakeStep(client, worker); };
  trial_.Prepare({.title = "Loading the server, to crash it",
                  .lead = {.unit = "statement", .make_step = make_step},
                  .fills_disk = true,
                  .observers = {crash}});
}

Step CrashLoad::MakeStep(Client& client, size_t worker) {
  const CatalogSpec& spec = trial_.spec();
  return [this, &client, slot = worker, stride = trial_.clients().size(),
          create = StatementWriter(spec.Template(CreateTableSql(spec, trial_.node().dialect()))),
          insert = StatementWriter(spec.Template(RowSqlOf(spec.shape).insert))]() mutable {
    if (slot >= acknowledged_.size()) return kFinished;
    // A worker stays on its last table, so that the load lasts until the crash.
    if (acknowledged_[slot] >= kRowsPerTable && slot + stride < acknowledged_.size())
      slot += stride;
    std::optional<uint64_t>& rows = acknowledged_[slot];
    try {
      client.Run(rows ? insert.For(first_ + slot, *rows + 1) : create.For(first_ + slot));
    } catch (const ServerError&) {
      if (crashed_) return kFinished;
      throw;
    }
    rows = rows ? *rows + 1 : 0;
    return kOneOperation;
  };
}

CrashLoad::Verified CrashLoad::Verify() {
  const CatalogSpec& spec = trial_.spec();
  const IndexSet& listed = trial_.catalog().inventory().tables;
  Verified verified;
  for (uint64_t table = 0; table < spec.tables; ++table) {
    const std::optional<uint64_t> rows = table < first_ ? 0 : acknowledged_[table - first_];
    if (!rows) continue;
    if (!listed.Contains(table))
      throw Failure("the crash lost table {}, which the server had acknowledged",
                    spec.FullName(table));
    ++verified.tables;
    if (*rows == 0) continue;
    // The rows of a user's shape are all alike, and a unique key may keep only one of them.
    const uint64_t expected = IsBuiltIn(spec.shape) ? *rows : 1;
    const uint64_t found =
        ParseCount(
            trial_.node().admin().Value("SELECT COUNT(*) FROM " + spec.FullName(table)).value())
            .value();
    if (found < expected)
      throw Failure("the crash lost rows: {} has {} of the {} that the server had acknowledged",
                    spec.FullName(table), found, expected);
    verified.rows += expected;
  }
  return verified;
}

}  // namespace mtbench
