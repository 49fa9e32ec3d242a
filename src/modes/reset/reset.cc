#include <algorithm>

#include "modes/all_modes.h"
#include "modes/reset/ranking.h"
#include "modes/reset/test_schema.h"
#include "mtbench/catalog/rehearsal.h"
#include "mtbench/catalog/schema_contents.h"
#include "mtbench/modes/shared_flags.h"
#include "mtbench/observe/peak_memory.h"
#include "mtbench/steps/removing.h"
#include "mtbench/steps/row_loading.h"
#include "mtbench/tenant/tenant_session.h"

namespace mtbench {
namespace {

const auto kResetTimeFlag = kTimeFlag.WithDefault(std::chrono::seconds(3));

constexpr Metric kRowsOfTest{"rows_per_test", Unit::kCount, Better::kNeither, "rows of a test"};

constexpr FindingKind kLatencyOfResets{
    "latency_is", "Latency is",
    "that of one reset; the rate also counts a test that writes {rows} rows into {tables} tables"};
constexpr FindingKind kClean{"clean", "Checked",
                             "the schema is like a new one, with {tables} tables and {rows} rows"};
constexpr FindingKind kCountersStay{"counters_stay", "",
                                    "but its AUTO_INCREMENT counters go on from where they were",
                                    Severity::kCaveat};

constexpr auto kOneConnection =
    WarningKind("one_connection",
                "--mode reset has one connection; the other --threads only build the catalog");

using ResetSql = TestSchema::Statements;

// A trigger can reject a row, which then shows in the schema's contents.
void SendAll(TenantSession& session, const ResetSql& statements) {
  for (const std::string& sql : statements) session.RunUnless(ErrorKind::kRowRejected, sql);
}

// Tests and resets in turn, in the draft schema of one trial.
class TestRun {
 public:
  TestRun(Trial& trial, const Workbench& bench, Duration time)
      : trial_(trial),
        schema_(DescribedSpec(trial), trial.node().info()),
        draft_(bench.schema),
        time_(time),
        test_(schema_.Test(trial.setup().seed)) {
    session_.emplace(clients_->emplace_back(bench.server, Connection::Batching::kOff), bench.admin);
  }

  void Measure(ResetMethod method) {
    const ResetSql reset = schema_.Reset(method);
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
                        .observers = {std::make_shared<PeakMemory>(trial_.node().local())}});
    result.threads = 1;
    result.figures.Set(kRowsOfTest, rows);
    result.findings.insert(
        result.findings.begin(),
        {kLatencyOfResets, {{"rows", as::Count(rows)}, {"tables", as::Count(schema_.tables())}}});
    Judge(method, clean, result);
  }

 private:
  SchemaContents Read() { return SchemaContents::Read(trial_.node().admin(), draft_); }

  Duration Send(std::string title, const ResetSql& statements) {
    Activity all = Once("step", [&](Client& /*client*/) { SendAll(*session_, statements); });
    all.clients = clients_;
    return trial_.Prepare({.title = std::move(title), .lead = all}).elapsed;
  }

  // A whole number of them, so that the rate has as many tests in it as resets.
  Activity Rounds(const ResetSql& reset, uint64_t rounds) {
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
    Finding checked(kClean, {{"tables", as::Count(clean.tables)}, {"rows", as::Count(clean.rows)}});
    if (method == ResetMethod::kDelete && schema_.has_counters()) checked.With(kCountersStay);
    result.findings.push_back(checked);
  }

  Trial& trial_;
  TestSchema schema_;
  std::string draft_;
  Duration time_;
  ResetSql test_;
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

  void Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const override {
    CatalogRows(spec).ExplainUnfit(RowUse::kOne);
  }

  void Measure(Trial& trial) const override {
    if (trial.clients().size() > 1) trial.recorder().Warn(kOneConnection);
    ChooseLayout(trial);
    // In the draft, so that no run, however it ends, takes anything from the catalog.
    InScratchSchema(trial.catalog(), Login::kOfCatalog, [&](const Workbench& bench) {
      TestRun run(trial, bench, time_);
      for (const ResetMethod method :
           {ResetMethod::kRecreate, ResetMethod::kTruncate, ResetMethod::kDelete})
        run.Measure(method);
    });
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    const std::string draft = spec.DraftName();
    return {"DROP DATABASE " + draft, "TRUNCATE TABLE " + draft + ".{table}",
            "DELETE FROM " + draft + ".{table}"};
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
          .conclude_all = ConcludeResets};
}

}  // namespace mtbench
