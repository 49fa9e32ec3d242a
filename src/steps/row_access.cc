#include "mtbench/steps/row_access.h"

#include <random>

#include "mtbench/steps/timed_load.h"

namespace mtbench {
namespace {

constexpr FindingKind kColdTables{
    "cold_tables", "Cold tables",
    "only {used} of the {active} active tables were gone through before the warm-up",
    Severity::kCaveat, "a longer --warmup gives that more time too"};

constexpr uint64_t kValues = uint64_t{1} << 31U;

// One worker's loop body. Aligned so that no two workers write to one cache line.
class alignas(64) RandomRows {
 public:
  RandomRows(Client& client, const SqlTemplate& sql, Op op, ActiveSet tables, Chooser chooser,
             size_t batch)
      : client_(client),
        sql_(sql),
        rows_each_(op == Op::kSelect ? 1 : 0),
        tables_(tables),
        chooser_(chooser),
        // Not from --seed: a second run would only rewrite the keys of the first.
        values_(std::random_device()(), 0),
        starts_(batch),
        buffer_(batch * (sql.max_size() + 1), ' ') {}

  StepResult operator()() {
    char* end = buffer_.data();
    for (size_t& start : starts_) {
      start = end - buffer_.data();
      end = sql_.Write(end, tables_.TableAt(chooser_.Next()), values_.Below(kValues));
      *end++ = ';';
    }
    return SendBatch(client_, {buffer_.data(), end - 1}, starts_, rows_each_);
  }

 private:
  Client& client_;
  SqlTemplate sql_;
  uint32_t rows_each_;
  ActiveSet tables_;
  Chooser chooser_;
  Random values_;
  std::vector<size_t> starts_;
  std::string buffer_;
};

}  // namespace

std::string RowAccess::Sql(const CatalogSpec& spec) const {
  const RowSql rows = RowSqlOf(spec.shape);
  return op == Op::kSelect ? rows.select : rows.insert;
}

std::vector<std::string> RowAccess::Privileges() const {
  if (op == Op::kSelect) return {"SELECT"};
  return {"SELECT", "INSERT", "DELETE"};  // REPLACE deletes.
}

uint64_t RowAccess::ActiveOf(const CatalogSpec& spec) const {
  if (active > spec.tables) {
    throw Refusal("--active {} is more than the catalog's {} tables; raise --tables", *active,
                  spec.tables);
  }
  return active.value_or(spec.tables);
}

Phase RowAccess::Pass(Trial& trial, uint64_t first, uint64_t end) const {
  const RowSql rows = RowSqlOf(trial.spec().shape);
  const auto make_step = [&trial, first, end, rows, *this](Client& client, size_t worker) -> Step {
    const CatalogSpec& spec = trial.spec();
    return [&client, selects = op == Op::kSelect, rank = first + worker,
            stride = trial.clients().size(), tables = ActiveSet(spec, end, placement),
            use = StatementWriter(spec.Template(Sql(spec))),
            seed = StatementWriter(spec.Template(rows.seed))]() mutable {
      if (rank >= tables.size()) return kFinished;
      const uint64_t table = tables.TableAt(std::exchange(rank, rank + stride));
      if (client.Run(use.For(table)) == 0 && selects) client.Run(seed.For(table, table + 1));
      return kOneOperation;
    };
  };
  return {.title = "Going through the tables",
          .lead = {.operations = end - first, .make_step = make_step}};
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
  const SqlTemplate sql = trial.spec().Template(Sql(trial.spec()));
  const ActiveSet tables(trial.spec(), count, placement);
  const size_t workers = trial.clients().size();
  const auto make_step = [=, *this, seed = trial.seed()](Client& client, size_t worker) -> Step {
    const Chooser chooser(popularity, count, worker, workers,
                          Random(seed, stream * workers + worker));
    return RandomRows(client, sql, op, tables, chooser, batch);
  };
  return {.title = fmt::format("Using {} tables", FormatCount(count)),
          .lead = {.unit = kOps.Name(op), .make_step = make_step},
          .fills_disk = op == Op::kInsert};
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
