#include "steps/transaction_rows.h"

#include <algorithm>

namespace mtbench {
namespace {

constexpr Metric kRowsReturned{"rows_returned_per_op", Unit::kNumber, Better::kNeither,
                               "rows returned/op"};
constexpr Metric kRowsChanged{"rows_changed_per_op", Unit::kNumber, Better::kNeither,
                              "rows changed/op"};
constexpr Metric kRejected{"rejected", Unit::kCount, Better::kLower, "rejected runs"};
constexpr Metric kAbandoned{"abandoned", Unit::kCount, Better::kLower, "runs given up"};
constexpr Metric kSessionResets{"session_resets", Unit::kCount, Better::kNeither, "session resets"};
constexpr Metric kUntimedRuns{"untimed_iterations", Unit::kCount, Better::kNeither,
                              "runs before the timing"};

constexpr FindingKind kTransactions{
    "transactions", "Transactions",
    "name            share   per s      p50      p99  rows  changed"};
constexpr FindingKind kTransaction{
    "transaction", "", "{name:<14} {share:>6} {rate:>7} {p50:>8} {p99:>8} {rows:>5} {changed:>8}"};
constexpr FindingKind kEmptyLookups{"empty_lookups", "Found nothing",
                                    "{share} of the statements that look for rows",
                                    Severity::kCaveat};
constexpr FindingKind kFailedTransactions{
    "failed_transactions", "Failed",
    "{share} of the transactions, which are in no rate and no latency", Severity::kCaveat};
constexpr FindingKind kRetried{
    "retried", "Retried",
    "{count} times, after a deadlock, a lock that was not granted, or a schema change"};
constexpr FindingKind kResets{
    "session_resets", "Session resets",
    "{count}, after the transactions that may change their session; each kept its connection for "
    "{time}, outside the latency and within the rate\n"
    "a reset clears the session's counters, so the cache counters include other clients"};
constexpr FindingKind kResetsPrepared{"session_resets_prepared", "",
                                      "it also ends the connection's prepared statements, which "
                                      "are prepared again within the latency",
                                      Severity::kCaveat};
constexpr FindingKind kLoneKeys{"lone_keys", "One key",
                                "in each tenant, all transactions meet on one row of {tables}",
                                Severity::kCaveat, "--tenant-rows gives them more"};

constexpr auto kRejectedRuns =
    WarningKind("rejected_runs",
                "{runs} of the {all} runs of {name} were rejected by a key, a constraint or a "
                "trigger; they are in no rate and no latency");
constexpr auto kAbandonedRuns = WarningKind(
    "abandoned_runs",
    "{runs} of the {all} runs of {name} were {fate}; they are in no rate and no latency");
constexpr auto kFruitless =
    WarningKind("never_found_a_row",
                "{name} never found a row at line {line} of {file} while it was timed, so it may "
                "be faster than in life",
                "choose rows with {{key:TABLE}}, and raise --tenant-rows if it uses them up");

void SetTally(const TransactionTally& timed, const TransactionTally& untimed, Result& result) {
  result.figures.Set(kRejected, timed.rejected);
  result.figures.Set(kAbandoned, timed.abandoned);
  if (timed.resets > 0) result.figures.Set(kSessionResets, timed.resets);
  result.figures.Set(kUntimedRuns, untimed.runs);
  if (timed.runs == 0) return;
  result.figures.Set(kRowsReturned, Ratio(timed.rows_returned, timed.runs));
  if (timed.calls == 0) result.figures.Set(kRowsChanged, Ratio(timed.rows_changed, timed.runs));
}

// CPU time cannot be told apart, so each transaction has the mix's for one operation.
Measurement PartOf(const Measurement& whole, size_t kind) {
  const Histogram& latency = whole.latency_by_kind[kind];
  const double share = Ratio(latency.count(), whole.operations);
  Measurement part{{whole.elapsed, latency.count(), latency}};
  part.cpu = FromSeconds(Seconds(whole.cpu) * share);
  part.machine = whole.machine;
  part.machine.server = FromSeconds(Seconds(whole.machine.server) * share);
  return part;
}

Finding LineOf(const Result& row, const Result& whole) {
  const Measurement& measured = row.measurement;
  const auto percentile = [&](double share) -> Fact::Value {
    if (measured.operations == 0) return "-";
    return as::Time(measured.latency.Percentile(share));
  };
  return {kTransaction,
          {{"name", row.name.phase},
           {"share", as::Share(whole.PerOperation(static_cast<double>(measured.operations)))},
           {"rate", as::Rate(measured.PerSecond())},
           {"p50", percentile(0.5)},
           {"p99", percentile(0.99)},
           {"rows", IfKnown(row.figures.Find(kRowsReturned), as::Number, "-")},
           {"changed", IfKnown(row.figures.Find(kRowsChanged), as::Number, "-")}}};
}

void DoubtFailedRuns(const std::string& name, const TransactionTally& tally, Findings& doubts) {
  const auto doubt = [&](const FindingKind& kind, uint64_t runs, std::optional<std::string> fate) {
    if (runs == 0) return;
    doubts.push_back({kind,
                      {{"runs", as::Count(runs)},
                       {"all", as::Count(tally.runs + tally.failed())},
                       {"name", name}}});
    if (fate) doubts.back().facts.push_back({"fate", std::move(*fate)});
  };
  doubt(kRejectedRuns, tally.rejected, std::nullopt);
  doubt(kAbandonedRuns, tally.abandoned - tally.unrepeatable,
        "given up after many retries for a lock or a schema change");
  doubt(kAbandonedRuns, tally.unrepeatable,
        "not retried after a conflict over a lock, since a part may have been committed");
}

void DescribeTally(const TrafficPlan& plan, const TransactionTally& all, Findings& findings) {
  const TrafficOutcome outcome = OutcomeOf(plan, all);
  if (outcome.empty_share > 0)
    findings.push_back({kEmptyLookups, {{"share", as::Share(*outcome.empty_share)}}});
  if (outcome.failed_share > 0)
    findings.push_back({kFailedTransactions, {{"share", as::Share(*outcome.failed_share)}}});
  if (all.retries > 0) findings.push_back({kRetried, {{"count", as::Count(all.retries)}}});
  if (all.resets == 0) return;
  findings.push_back({kResets,
                      {{"count", as::Count(all.resets)},
                       {"time", as::Micros(Ratio(Micros(all.reset_time), all.resets))}}});
  if (plan.prepared > 0) findings.back().With(kResetsPrepared);
}

void DoubtFruitlessStatements(const TrafficPlan& plan, const std::vector<TransactionTally>& tallies,
                              Findings& doubts) {
  for (size_t place = 0; place < plan.mix.transactions.size(); ++place) {
    const MixTransaction& transaction = plan.mix.transactions[place];
    size_t number = plan.first_statement[place];
    for (const MixStatement& statement : transaction.statements) {
      const bool has_found = plan.has_found_row[number++];
      if (has_found || !statement.is_lookup() || tallies[transaction.kind].runs == 0) continue;
      doubts.push_back({kFruitless,
                        {{"name", plan.mix.names[transaction.kind]},
                         {"line", std::to_string(statement.line())},
                         {"file", plan.mix.origin}}});
    }
  }
}

bool HasGeneratedRows(const TrafficPlan& plan) {
  const CatalogSpec& spec = plan.spec;
  return spec.rows > 0 || plan.mix.uses_generated_rows ||
         std::ranges::all_of(spec.definitions(),
                             [](const TableDefinition& each) { return each.table.rows.empty(); });
}

}  // namespace

void TrafficOutcome::SetIn(Figures& figures) const {
  figures.Set(metric::kEmptyShare, empty_share);
  figures.Set(metric::kFailedShare, failed_share);
}

TrafficOutcome OutcomeOf(const TrafficPlan& plan, const TransactionTally& tally) {
  const auto share = [](uint64_t part, uint64_t whole) {
    return whole == 0 ? std::nullopt : std::optional(Ratio(part, whole));
  };
  return {share(tally.empty_lookups, tally.lookups),
          share(tally.failed(), tally.runs + tally.failed()), HasGeneratedRows(plan)};
}

void RecordTransactionRows(Trial& trial, const TrafficPlan& plan,
                           const std::vector<TransactionTally>& timed,
                           const std::vector<TransactionTally>& untimed, Result& whole) {
  Finding table(kTransactions);
  for (size_t kind = 0; kind < timed.size(); ++kind) {
    const std::string& name = plan.mix.names[kind];
    Result& row = trial.topology().Record(name, whole.unit, PartOf(whole.measurement, kind));
    row.summarised = false;
    row.judged_by = whole.judged_by;
    row.errors.retries = timed[kind].retries;
    if (timed[kind].runs == 0 && timed[kind].failed() > 0)
      row.error = fmt::format("no run of {} succeeded within --time", name);
    OutcomeOf(plan, timed[kind]).SetIn(row.figures);
    SetTally(timed[kind], untimed[kind], row);
    table.With(LineOf(row, whole));
  }
  SetTally(Sum(timed), Sum(untimed), whole);
  whole.findings.insert(whole.findings.begin(), table);
  DescribeTally(plan, Sum(timed), whole.findings);
  if (!plan.mix.lone_keys.empty())
    whole.findings.push_back({kLoneKeys, {{"tables", Join(plan.mix.lone_keys, ", ")}}});
}

void CheckTallies(const TrafficPlan& plan, const std::vector<TransactionTally>& timed,
                  Result& row) {
  for (size_t kind = 0; kind < timed.size(); ++kind)
    DoubtFailedRuns(plan.mix.names[kind], timed[kind], row.doubts);
  if (!plan.mix.origin.empty()) DoubtFruitlessStatements(plan, timed, row.doubts);
  if (const TransactionTally all = Sum(timed); all.runs == 0 && all.failed() > 0) {
    throw Failure("no transaction succeeded; {}",
                  all.rejected > 0 ? "give what must be unique the value {unique}"
                                   : "look for other sessions that hold locks");
  }
}

}  // namespace mtbench
