#include "mtbench/steps/row_access.h"

#include <random>

#include "mtbench/steps/building.h"
#include "mtbench/steps/row_loading.h"
#include "mtbench/steps/timed_load.h"

namespace mtbench {
namespace {

constexpr FindingKind kColdTables{
    "cold_tables", "Cold tables",
    "only {used} of the {active} active tables were gone through before the warm-up",
    Severity::kCaveat, "a longer --warmup gives that more time too"};

constexpr uint64_t kValues = uint64_t{1} << 31U;

// What the workers of a phase send.
struct RowStatement {
  RowStatement(Trial& trial, const CatalogRows& rows, Op its_op)
      : op(its_op), sql(op == Op::kSelect ? rows.Select() : rows.Insert()) {
    if (op == Op::kInsert && rows.plan()) indexes = std::make_shared<FreshIndexes>(trial.catalog());
  }

  Observers observers() const { return indexes ? Observers{indexes} : Observers(); }

  Op op;
  TableSql sql;
  std::shared_ptr<FreshIndexes> indexes;  // Only for generated rows.
};

// One worker's loop body. Aligned so that no two workers write to one cache line.
class alignas(64) RandomRows {
 public:
  RandomRows(Client& client, const RowStatement& statement, ActiveSet tables, Chooser chooser,
             size_t batch)
      : client_(client),
        sql_(statement.sql),
        indexes_(statement.indexes),
        rows_each_(statement.op == Op::kSelect ? 1 : 0),
        tables_(std::move(tables)),
        chooser_(chooser),
        // Not from --seed: a second run would only repeat the keys of the first.
        values_(std::random_device()(), 0),
        starts_(batch),
        buffer_(batch * (sql_.max_size() + 1), ' ') {}

  StepResult operator()() {
    char* end = buffer_.data();
    for (size_t& start : starts_) {
      start = end - buffer_.data();
      const uint64_t value = indexes_ ? indexes_->Next() : values_.Below(kValues);
      end = sql_.Write(end, tables_.TableAt(chooser_.Next()), value);
      *end++ = ';';
    }
    return SendBatch(client_, {buffer_.data(), end - 1}, starts_, rows_each_);
  }

 private:
  Client& client_;
  TableSql sql_;
  std::shared_ptr<FreshIndexes> indexes_;
  uint32_t rows_each_;
  ActiveSet tables_;
  Chooser chooser_;
  Random values_;
  std::vector<size_t> starts_;
  std::string buffer_;
};

}  // namespace

std::string RowAccess::SampleSql(const CatalogSpec& spec) const {
  const RowSql rows = RowSqlOf(spec.shape);
  return op == Op::kSelect ? rows.select : rows.insert;
}

std::vector<std::string> RowAccess::Privileges() const {
  if (op == Op::kSelect) return {"SELECT"};
  return {"SELECT", "INSERT"};
}

uint64_t RowAccess::UsableOf(const CatalogSpec& spec) const {
  return CatalogRows(spec).CountTablesFor(use());
}

uint64_t RowAccess::ActiveOf(const CatalogSpec& spec) const {
  const CatalogRows rows(spec);
  rows.ExplainUnfit(use());
  const uint64_t usable = rows.CountTablesFor(use());
  if (active > usable) {
    throw Refusal("--active {} is more than the catalog's {} {}tables; raise --{}", *active, usable,
                  usable < spec.tables ? "usable " : "", spec.has_tenants() ? "tenants" : "tables");
  }
  return active.value_or(usable);
}

void RowAccess::Furnish(Trial& trial) const {
  const CatalogSpec& spec = trial.spec();
  BuildCatalog(trial);
  const CatalogRows rows = RowsOf(trial);
  for (const std::string& warning : rows.ExplainUnfit(use())) trial.Warn(warning);
  if (spec.has_tenants() || (op == Op::kInsert && rows.plan() && HasForeignKey(spec.shape)))
    LoadRows(trial, 1);
}

Phase RowAccess::Pass(Trial& trial, uint64_t first, uint64_t end) const {
  const CatalogRows rows = RowsOf(trial);
  const RowStatement statement(trial, rows, op);
  const auto make_step = [first, statement, seed_sql = rows.Seed(), stride = trial.clients().size(),
                          tables = ActiveSet(trial.spec(), end, placement, rows.PlacesFor(use()))](
                             Client& client, size_t worker) -> Step {
    return [=, &client, rank = first + worker, writer = StatementWriter(statement.sql),
            seed = StatementWriter(seed_sql)]() mutable {
      if (rank >= tables.size()) return kFinished;
      const uint64_t table = tables.TableAt(std::exchange(rank, rank + stride));
      const std::string_view sql =
          writer.For(table, statement.indexes ? statement.indexes->Next() : 1);
      if (statement.op == Op::kInsert) {
        client.RunUnless(ErrorKind::kRowRejected, sql);
      } else if (client.Run(sql) == 0) {
        client.Run(seed.For(table, table + 1));
      }
      return kOneOperation;
    };
  };
  return {.title = "Going through the tables",
          .lead = {.operations = end - first, .make_step = make_step},
          .observers = statement.observers()};
}

void RowAccess::SeedRows(Trial& trial, uint64_t count, std::optional<Duration> patience) const {
  if (op != Op::kSelect) return;
  Phase pass = Pass(trial, 0, count);
  if (trial.catalog().Seeded(placement) >= count) pass.lead.schedule.duration = patience;
  if (const uint64_t used = trial.Prepare(pass).operations; used < count) {
    trial.Conclude({kColdTables, {{"used", as::Count(used)}, {"active", as::Count(count)}}});
  }
  trial.catalog().NoteSeeded(placement, count);
}

Phase RowAccess::Over(Trial& trial, uint64_t count, uint64_t stream, size_t batch) const {
  const CatalogRows rows = RowsOf(trial);
  const RowStatement statement(trial, rows, op);
  const ActiveSet tables(trial.spec(), count, placement, rows.PlacesFor(use()));
  const size_t workers = trial.clients().size();
  const auto make_step = [=, *this, seed = trial.seed()](Client& client, size_t worker) -> Step {
    const Chooser chooser(popularity, count, worker, workers,
                          Random(seed, stream * workers + worker));
    return RandomRows(client, statement, tables, chooser, batch);
  };
  return {.title = "Using " + FormatCountOf(count, "table"),
          .lead = {.unit = kOps.Name(op), .make_step = make_step},
          .fills_disk = op == Op::kInsert,
          .observers = statement.observers()};
}

Phase RowAccess::Tour(Trial& trial, uint64_t count) const {
  RowAccess in_order = *this;
  in_order.popularity = {Distribution::kSequential};
  Phase phase = in_order.Over(trial, count, 0);
  phase.lead.operations = count * trial.clients().size();
  phase.lead.make_step = [count, make_step = phase.lead.make_step](Client& client,
                                                                   size_t worker) -> Step {
    return [left = count, step = make_step(client, worker)]() mutable {
      return left-- > 0 ? step() : kFinished;
    };
  };
  return phase;
}

}  // namespace mtbench
