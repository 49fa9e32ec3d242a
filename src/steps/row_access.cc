#include <random>

#include "mtbench/steps/lifecycle.h"
#include "mtbench/steps/load.h"

namespace mtbench {
namespace {

constexpr auto kColdTables =
    CaveatKind("cold_tables", "Cold tables",
               "only {used} of the {active} active tables were gone through before the warm-up",
               "a longer --warmup gives that more time too");

constexpr uint64_t kValues = uint64_t{1} << 31U;

// What the workers of a phase send.
struct RowStatement {
  RowStatement(Trial& trial, const CatalogRows& rows, Op its_op)
      : op(its_op), sql(op == Op::kSelect ? rows.Select() : rows.Insert()) {
    if (op == Op::kInsert && rows.inserts_generated_rows())
      indexes = std::make_shared<FreshIndexes>(trial);
    if (const std::optional<uint64_t> tenant = trial.topology().gate().tenant())
      spared = {trial.spec().FirstTableOf(*tenant), trial.spec().TablesIn(*tenant)};
  }

  Observers observers() const { return indexes ? Observers{indexes} : Observers(); }

  Op op;
  TableSql sql;
  std::shared_ptr<FreshIndexes> indexes;  // Only for generated rows.
  struct Tables {
    bool Contain(uint64_t table) const { return table - first < count; }

    uint64_t first = 0;
    uint64_t count = 0;
  } spared;  // Those of a tenant that is singled out.
};

// One worker's loop body. Aligned so that no two workers write to one cache line.
class alignas(64) RandomRows {
 public:
  RandomRows(Client& client, const RowStatement& statement, ActiveSet tables, Chooser chooser,
             size_t batch)
      : client_(client),
        sql_(statement.sql),
        indexes_(statement.indexes),
        spared_(statement.spared),
        rows_each_(statement.op == Op::kSelect ? 1 : 0),
        tables_(std::move(tables)),
        chooser_(chooser),
        // Not from --seed: a second run would only repeat the keys of the first.
        values_(std::random_device()(), 0),
        starts_(batch),
        buffer_(batch * (sql_.max_size() + 1), ' ') {}

  StepResult operator()() {
    char* end = buffer_.data();
    size_t count = 0;
    for (size_t left = starts_.size(); left > 0; --left) {
      const uint64_t table = tables_.TableAt(chooser_.Next());
      if (spared_.Contain(table)) continue;
      starts_[count++] = end - buffer_.data();
      const uint64_t value = indexes_ ? indexes_->Next() : values_.Below(kValues);
      end = sql_.Write(end, table, value);
      *end++ = ';';
    }
    if (count == 0) return kNoOperation;
    return SendBatch(client_, {buffer_.data(), end - 1}, {starts_.data(), count}, rows_each_);
  }

 private:
  Client& client_;
  TableSql sql_;
  std::shared_ptr<FreshIndexes> indexes_;
  RowStatement::Tables spared_;
  uint32_t rows_each_;
  ActiveSet tables_;
  Chooser chooser_;
  Random values_;
  std::vector<size_t> starts_;
  std::string buffer_;
};

class RowSender : public Sender {
 public:
  RowSender(Trial& trial, const RowAccess& access, size_t batch)
      : trial_(trial), access_(access), batch_(batch) {}

  std::shared_ptr<const CacheCounters> ObserveCaches(Phase& phase) override {
    const auto counters = std::make_shared<CacheCounters>(trial_.server().admin(), trial_.clients(),
                                                          SessionsOf(trial_, phase));
    phase.observers.push_back(counters);
    return counters;
  }

 private:
  Phase MakePhase(uint64_t stream) override {
    return access_.Over(trial_, access_.ActiveOf(trial_.spec()), stream, batch_);
  }

  Trial& trial_;
  RowAccess access_;
  size_t batch_;
};

class SingleRows : public Sendable {
 public:
  SingleRows(const RowAccess& access, Pacing pacing)
      : access_(access), pacing_(std::move(pacing)) {}

  Needs needs() const override {
    Needs needs = access_.needs();
    needs.trusts_mark = true;
    needs.least_tables = access_.active.value_or(0);
    return needs;
  }

  Labels RowLabels(const CatalogSpec& spec) const override {
    Labels labels = {{"op", kOps.Name(access_.op)},
                     {"active", std::to_string(access_.active.value_or(access_.UsableOf(spec)))},
                     {"distribution", kDistributions.Name(access_.popularity.distribution)}};
    if (access_.placement == Placement::kPacked) labels.emplace_back("placement", "packed");
    return labels;
  }

  Strings SampleSql(const CatalogSpec& spec) const override { return {access_.SampleSql(spec)}; }

  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    access_.ActiveOf(spec);
  }

  void Prepare(Trial& trial) const override {
    access_.ProvideRows(trial);
    access_.SeedRows(trial, access_.ActiveOf(trial.spec()), std::max(pacing_.time, pacing_.warmup));
  }

  std::unique_ptr<Sender> Open(Trial& trial) const override {
    return std::make_unique<RowSender>(trial, access_, pacing_.batch);
  }

 private:
  RowAccess access_;
  Pacing pacing_;
};

}  // namespace

std::shared_ptr<const Sendable> PartFor(const RowAccess& access, const Pacing& pacing) {
  return std::make_shared<SingleRows>(access, pacing);
}

std::string RowAccess::SampleSql(const CatalogSpec& spec) const {
  if (op == Op::kSelect && spec.has_real_rows()) return "SELECT * FROM {schema}.{table} LIMIT 1";
  const RowSql rows = SampleRowSql(spec.TemplateOf(0));
  return op == Op::kSelect ? rows.select : rows.insert;
}

Needs RowAccess::needs() const {
  if (op == Op::kSelect) return {.privileges = {"SELECT"}};
  return {.effect = Effect::kWrites, .privileges = {"SELECT", "INSERT"}};
}

uint64_t RowAccess::UsableOf(const CatalogSpec& spec) const {
  return CatalogRows(spec).TablesFor(use()).size();
}

uint64_t RowAccess::ActiveOf(const CatalogSpec& spec) const {
  const CatalogRows rows(spec);
  rows.ExplainUnfit(use());
  const uint64_t usable = rows.TablesFor(use()).size();
  if (active > usable)
    throw Refusal("--active {} is more than the catalog's {} {}tables; raise --{}", *active, usable,
                  usable < spec.tables ? "usable " : "",
                  spec.counts_tenants() ? "tenants" : "tables");
  return active.value_or(usable);
}

void RowAccess::ProvideRows(Trial& trial) const {
  WarnOfUnfitTables(trial, RowsOf(trial), use());
  if (op == Op::kSelect && trial.spec().has_real_rows()) return;
  const auto needs_parents = [&](const TableDefinition& each) {
    return !each.schema.is_series ||
           (op == Op::kInsert && !each.table.row_sql && HasForeignKey(each.table));
  };
  if (std::ranges::any_of(trial.spec().definitions(), needs_parents)) LoadRows(trial, 1);
}

Phase RowAccess::Pass(Trial& trial, uint64_t first, uint64_t end) const {
  const CatalogRows rows = RowsOf(trial);
  const RowStatement statement(trial, rows, op);
  const auto make_step = [first, statement, seed_sql = rows.Seed(), stride = trial.clients().size(),
                          tables = ActiveSet(trial.spec(), end, placement, rows.OffsetsFor(use()))](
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
  if (trial.catalog().record().Seeded(placement) >= count) pass.lead.schedule.duration = patience;
  if (const uint64_t used = trial.Prepare(pass).operations; used < count)
    trial.recorder().Conclude(kColdTables("used"_a = used, "active"_a = count));
  trial.catalog().record().NoteSeeded(placement, count);
}

Phase RowAccess::Over(Trial& trial, uint64_t count, uint64_t stream, size_t batch) const {
  const CatalogRows rows = RowsOf(trial);
  const RowStatement statement(trial, rows, op);
  const ActiveSet tables(trial.spec(), count, placement, rows.OffsetsFor(use()));
  const size_t workers = trial.workers();
  const auto make_step = [=, *this, &trial](Client& client, size_t own) -> Step {
    const size_t worker = trial.share().NumberOf(own);
    const Chooser chooser(popularity, count, worker, workers,
                          Random(trial.setup().seed, stream * workers + worker));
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
