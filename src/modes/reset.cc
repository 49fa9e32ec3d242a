#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

enum class ResetMethod { kRecreate, kTruncate, kDelete };
constexpr Choices<ResetMethod, 3> kResetMethods{{"recreate", "truncate", "delete"}};

Strings InOrder(const std::vector<Strings>& parts) {
  Strings all;
  for (const Strings& part : parts) Extend(all, part);
  return all;
}

// No table with a child can be truncated otherwise, and no circle of keys be filled or emptied.
Strings WithoutKeyChecks(const Strings& statements) {
  return InOrder({{"SET foreign_key_checks=0"}, statements, {"SET foreign_key_checks=1"}});
}

Strings InTransaction(const Strings& statements) {
  return statements.empty() ? statements : InOrder({{"BEGIN"}, statements, {"COMMIT"}});
}

// The statements for a schema like the catalog's first, in its scratch schema: those that make it,
// those with which a test writes to it, and those that make it clean again. Pure.
class TestSchema {
 public:
  // The tables of `spec` must have their models.
  TestSchema(const CatalogSpec& spec, const ServerInfo& server)
      : spec_(spec.Samples()[spec.numbering().ClassOf(0)]),
        models_(spec_.TemplateOf(0).models),
        contents_(ScratchContentsSql(spec_, server, spec_.SchemaName(0))) {}

  uint64_t tables() const { return spec_.tables; }

  // That a test writes into each table, as far as its keys allow.
  uint64_t rows() const {
    constexpr uint64_t kMostRows = 100;
    return std::clamp<uint64_t>(spec_.rows.each, 1, kMostRows);
  }

  // AUTO_INCREMENT
  bool has_counters() const {
    return std::ranges::any_of(models_, [](const TableModel& model) {
      return std::ranges::any_of(model.columns, &Column::is_counter);
    });
  }

  Strings Test(uint64_t seed) const {
    const RowPlan plan(models_, {rows()}, seed);
    Strings inserts;
    for (uint64_t place = 0; place < tables(); ++place) {
      const TableRows& table = plan.tables[place % plan.tables.size()];
      Strings values(table.can_be_filled() ? table.loaded : 0);
      for (size_t row = 0; row < values.size(); ++row) values[row] = table.For(row);
      if (values.empty()) continue;
      inserts.push_back(fmt::format("INSERT IGNORE INTO {} {} VALUES {}", NameAt(place),
                                    table.ColumnList(), Join(values, ",")));
    }
    return WithoutKeyChecks(InTransaction(inserts));
  }

  Strings Reset(ResetMethod method) const {
    if (method == ResetMethod::kTruncate)
      return WithoutKeyChecks(InOrder({ForEachTable("TRUNCATE TABLE"), InTransaction(OwnRows())}));
    if (method == ResetMethod::kDelete)
      return WithoutKeyChecks(InTransaction(InOrder({ForEachTable("DELETE FROM"), OwnRows()})));
    return InOrder({{InSchema(kDropSchemaSql, spec_.ScratchName()),
                     InSchema(CreateSchemaSql(spec_.TemplateOf(0)), spec_.ScratchName())},
                    contents_});
  }

 private:
  std::string NameAt(uint64_t place) const {
    return spec_.ScratchName() + "." + QuoteName(spec_.TableName(place));
  }

  // A table that triggers fill comes after the others, whose DELETE may add to it.
  Strings ForEachTable(std::string_view verb) const {
    Strings first;
    Strings last;
    for (uint64_t place = 0; place < tables(); ++place) {
      const bool is_fed = !models_[place % models_.size()].fed_by.empty();
      (is_fed ? last : first).push_back(fmt::format("{} {}", verb, NameAt(place)));
    }
    return InOrder({first, last});
  }

  // Those of the tenant's script, which belong to a clean schema.
  Strings OwnRows() const {
    const SchemaTemplate& contents = spec_.TemplateOf(0);
    Strings inserts;
    for (const TemplateTable& table : contents.tables) {
      for (const std::string& sql : table.rows)
        inserts.push_back(InSchema(sql, spec_.ScratchName()));
    }
    if (inserts.empty()) return inserts;
    return InOrder({{EnterTemplateSql(contents)}, inserts, {LeaveTemplateSql(contents)}});
  }

  CatalogSpec spec_;  // Of that one schema.
  const std::vector<TableModel>& models_;
  Strings contents_;
};

constexpr FindingKind kRanking{"reset_ranking", "Resets",
                               "in a catalog of {tables} tables\n     reset  with a test   ratio"};
constexpr FindingKind kRank{"rank", "", "{reset:>10} {cycle:>12} {ratio:>6}x  {way}"};
constexpr FindingKind kWinner{"reset_winner", "Winner", "{way}"};
constexpr auto kCloseSecond = CaveatKind("close_second", "", "about as fast: {way}");
constexpr FindingKind kFastestReset{
    "fastest_reset", "",
    "The fastest way to a clean schema is {way}: a reset takes {reset}. With a test's writes, the "
    "slowest way takes {ratio} times as long."};

// With a test's writes, since those pay for what a reset has put off, such as opening new tables.
double CycleOf(const Row* row) { return row->Typical(metric::kWallTime).value(); }
double ResetOf(const Row* row) { return row->Typical(metric::kMean).value(); }

// Its method, and the labels in which the rows differ.
std::string WayOf(const Row* row, const std::vector<const Row*>& all) {
  std::string way = row->name().phase;
  const RowName& name = row->name();
  for (const auto& label : InShort(name.labels, name.shortened)) {
    const auto differs = [&](const Row* other) {
      return other->name().Label(label.first) != name.Label(label.first);
    };
    if (std::ranges::any_of(all, differs)) way += fmt::format(" {}:{}", label.first, label.second);
  }
  return way;
}

void Rank(uint64_t tables, std::vector<const Row*> rows, Conclusions& conclusions) {
  std::ranges::stable_sort(rows, {}, CycleOf);
  const Row* best = rows.front();
  Finding ranking = kRanking("tables"_a = tables);
  Finding winner = kWinner("way"_a = WayOf(best, rows));
  for (const Row* row : rows) {
    const double ratio = CycleOf(row) / CycleOf(best);
    ranking.With(kRank("reset"_a = as::Micros(ResetOf(row)), "cycle"_a = as::Micros(CycleOf(row)),
                       "ratio"_a = as::Factor(ratio), "way"_a = WayOf(row, rows))
                     .MarkedIf(row->is_busy()));
    // Two runs of one way can differ by this much.
    if (constexpr double kTooClose = 1.15; row != best && ratio < kTooClose)
      winner.With(kCloseSecond("way"_a = WayOf(row, rows)));
  }
  Extend(conclusions.over_all_cases, {ranking, winner});
  conclusions.AddHeadline(
      *best,
      kFastestReset("way"_a = WayOf(best, rows), "reset"_a = as::Micros(ResetOf(best)),
                    "ratio"_a = as::Number(CycleOf(rows.back()) / CycleOf(best))),
      metric::kP50);
}

// For each size of catalog, ranks the ways that gave a clean schema, with their layouts and other
// settings, and names the fastest.
void ConcludeResets(const std::vector<const Row*>& rows, Conclusions& conclusions) {
  std::map<uint64_t, std::vector<const Row*>> by_size;
  for (const Row* row : rows) {
    if (row->is_measured()) by_size[NumberIn(row->name().Label("tables"))].push_back(row);
  }
  for (const auto& [tables, alike] : by_size) Rank(tables, alike, conclusions);
}

const auto kResetTimeFlag = kTimeFlag.WithDefault(3s);

constexpr Metric kRowsOfTest{"rows_per_test", kCount, kNeither, "rows of a test"};

constexpr FindingKind kLatencyOfResets{
    "latency_is", "Latency is",
    "that of one reset; the rate also counts a test that writes {rows} rows into {tables} tables"};
constexpr FindingKind kClean{"clean", "Checked",
                             "the schema is like a new one, with {tables} tables and {rows} rows"};
constexpr auto kCountersStay =
    CaveatKind("counters_stay", "", "but its AUTO_INCREMENT counters go on from where they were");

constexpr auto kOneConnection =
    WarningKind("one_connection",
                "--mode reset has one connection; the other --threads only build the catalog");

// A trigger can reject a row, which then shows in the schema's contents.
void SendAll(TenantSession& session, const Strings& statements) {
  for (const std::string& sql : statements) session.RunUnless(ErrorKind::kRowRejected, sql);
}

// Tests and resets in turn, in the scratch schema of one trial.
class TestRun {
 public:
  TestRun(Trial& trial, const ScratchSchema& scratch, Duration time)
      : trial_(trial),
        schema_(WithModels(trial.spec(), trial.server().admin()), trial.server().info()),
        scratch_(scratch.schema),
        time_(time) {
    session_.emplace(clients_->emplace_back(scratch.server), scratch.admin);
  }

  void Measure(ResetMethod method) {
    const Strings reset = schema_.Reset(method);
    Send("Making the test schema", schema_.Reset(ResetMethod::kRecreate));
    const SchemaContents clean = Read();
    AwaitPurge(trial_);
    Duration first_round = Send("Running a first test", test_);
    const uint64_t rows = Read().rows - clean.rows;
    try {
      first_round += Send("Resetting it", reset);
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::kOther) throw;
      trial_.topology().Record(kResetMethods.Name(method), "reset", {}).error =
          "the server rejects this way: " + error.message();
      return;
    }

    constexpr int64_t kLeastRounds = 3;
    Result& result =
        trial_.Measure({.name = kResetMethods.Name(method),
                        .title = "Resetting by " + kResetMethods.Name(method),
                        .lead = Rounds(reset, std::max(kLeastRounds, time_ / first_round)),
                        .observers = {std::make_shared<PeakMemory>(trial_.server().local())}});
    result.threads = 1;
    result.figures.Set(kRowsOfTest, rows);
    result.AddFirst(kLatencyOfResets("rows"_a = rows, "tables"_a = schema_.tables()));
    Judge(method, clean, result);
  }

 private:
  SchemaContents Read() { return SchemaContents::Read(trial_.server().admin(), scratch_); }

  Duration Send(std::string title, const Strings& statements) {
    Activity all = Once("step", [&](Client& /*client*/) { SendAll(*session_, statements); });
    all.clients = clients_;
    return trial_.Prepare({.title = std::move(title), .lead = all}).elapsed;
  }

  // A whole number of them, so that the rate has as many tests in it as resets.
  Activity Rounds(const Strings& reset, uint64_t rounds) {
    const auto make_step = [&, rounds](Client& /*client*/, size_t /*worker*/) -> Step {
      return [&, rounds, steps = uint64_t{0}]() mutable {
        if (steps == 2 * rounds) return kFinished;
        const bool is_reset = steps++ % 2 == 1;
        SendAll(*session_, is_reset ? reset : test_);
        return is_reset ? kOneOperation : kNoOperation;
      };
    };
    return {.unit = "reset", .operations = rounds, .make_step = make_step, .clients = clients_};
  }

  void Judge(ResetMethod method, const SchemaContents& clean, Result& result) {
    if (const std::string difference = clean.DifferenceOf(Read()); !difference.empty()) {
      result.error = fmt::format(
          "it leaves no clean schema, as with triggers that write or versioned tables: it {}",
          difference);
      return;
    }
    Finding checked = kClean("tables"_a = clean.tables, "rows"_a = clean.rows);
    if (method == ResetMethod::kDelete && schema_.has_counters()) checked.With(kCountersStay);
    result.Add(checked);
  }

  Trial& trial_;
  TestSchema schema_;
  std::string scratch_;
  Duration time_;
  Strings test_ = schema_.Test(trial_.setup().seed);
  std::shared_ptr<Clients> clients_ = std::make_shared<Clients>();
  std::optional<TenantSession> session_;  // On the one client.
};

class Reset : public OneTrial {
 public:
  explicit Reset(const Arguments& arguments) : time_(arguments.Get(kResetTimeFlag)) {}

  Needs needs() const override {
    return {.privileges = {"SELECT", "INSERT", "DELETE", "CREATE", "DROP"},
            .spare_connections = 1,
            .effort = {3 * time_}};
  }

  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    CatalogRows(spec).ExplainUnfit(RowUse::kOne);
  }

  void Measure(Trial& trial) const override {
    if (trial.clients().size() > 1) trial.recorder().Warn(kOneConnection);
    ChooseLayout(trial);
    // In the scratch schema, so that no run, however it ends, takes anything from the catalog.
    InScratchSchema(trial.catalog(), Login::kOfCatalog, [&](const ScratchSchema& scratch) {
      TestRun run(trial, scratch, time_);
      for (const ResetMethod method :
           {ResetMethod::kRecreate, ResetMethod::kTruncate, ResetMethod::kDelete})
        run.Measure(method);
    });
  }

  Strings SampleSql(const CatalogSpec& spec) const override {
    const std::string scratch = spec.ScratchName();
    return {"DROP DATABASE " + scratch, "TRUNCATE TABLE " + scratch + ".{table}",
            "DELETE FROM " + scratch + ".{table}"};
  }

 private:
  Duration time_;
};

}  // namespace

Mode ResetMode() {
  return {.name = "reset",
          .summary = "Find the fastest way to a clean schema for each test",
          .default_threads = 1,
          .flags = {&kResetTimeFlag},
          .make = Make<Reset>,
          .conclude_all = ConcludeResets,
          .scales = &metric::kMean};
}

}  // namespace mtbench
