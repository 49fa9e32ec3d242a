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

void WarnOfFailedRuns(Trial& trial, const std::string& name, const TransactionTally& tally) {
  const uint64_t all = tally.runs + tally.failed();
  const auto warn = [&](uint64_t runs, std::string_view fate) {
    if (runs == 0) return;
    trial.Warn(fmt::format("{} of the {} runs of {} were {}; they are in no rate and no latency",
                           FormatCount(runs), FormatCount(all), name, fate));
  };
  warn(tally.rejected, "rejected by a key, a constraint or a trigger");
  warn(tally.abandoned - tally.unrepeatable,
       "given up after many retries for a lock or a schema change");
  warn(tally.unrepeatable,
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

void WarnOfFruitlessStatements(Trial& trial, const TrafficPlan& plan,
                               const std::vector<TransactionTally>& tallies) {
  for (size_t place = 0; place < plan.mix.transactions.size(); ++place) {
    const MixTransaction& transaction = plan.mix.transactions[place];
    size_t number = plan.first_statement[place];
    for (const MixStatement& statement : transaction.statements) {
      const bool has_found = plan.has_found_row[number++];
      if (has_found || !statement.is_lookup() || tallies[transaction.kind].runs == 0) continue;
      trial.Warn(fmt::format(
          "{} never found a row at line {} of {} while it was timed, so it may be faster than in "
          "life; choose rows with {{key:TABLE}}, and raise --tenant-rows if it uses them up",
          plan.mix.names[transaction.kind], statement.line(), plan.mix.origin));
    }
  }
}

bool HasGeneratedRows(const TrafficPlan& plan) {
  const CatalogSpec& spec = plan.spec;
  return spec.rows > 0 || plan.mix.uses_generated_rows || !spec.has_tenants() ||
         std::all_of(spec.design->tables.begin(), spec.design->tables.end(),
                     [](const TemplateTable& table) { return table.rows.empty(); });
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
    Result& row = trial.Record(name, whole.unit, PartOf(whole.measurement, kind));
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

void CheckTallies(Trial& trial, const TrafficPlan& plan,
                  const std::vector<TransactionTally>& timed) {
  for (size_t kind = 0; kind < timed.size(); ++kind)
    WarnOfFailedRuns(trial, plan.mix.names[kind], timed[kind]);
  if (!plan.mix.origin.empty()) WarnOfFruitlessStatements(trial, plan, timed);
  if (const TransactionTally all = Sum(timed); all.runs == 0 && all.failed() > 0) {
    throw Failure("no transaction succeeded; {}",
                  all.rejected > 0 ? "give what must be unique the value {unique}"
                                   : "look for other sessions that hold locks");
  }
}

}  // namespace mtbench
