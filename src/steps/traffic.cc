#include "steps/application.h"
#include "steps/transaction_runner.h"

namespace mtbench {
namespace {

constexpr std::string_view kReprepared = "Com_stmt_reprepare";

constexpr Metric kPrepares{"prepares_per_op", Unit::kNumber, Better::kLower, "prepares/op"};
constexpr Metric kReprepares{"reprepares", Unit::kCount, Better::kLower, "re-prepares"};
constexpr Metric kPreparedCache{"prepared_cache", Unit::kCount, Better::kNeither,
                                "statements kept by a connection"};

constexpr FindingKind kPrepared{
    "prepared", "Prepared",
    "{prepares} statements for each transaction; a connection keeps {capacity}\n"
    "the server prepared {again} again, and gave up {failures} times (error 1615)"};

// Reports how often statements were prepared: by the client (`prepared`), and again by the server.
std::shared_ptr<Observer> ObservePrepares(const SessionCounters& sessions,
                                          const std::function<uint64_t()>& prepared,
                                          size_t capacity) {
  const auto before = std::make_shared<std::pair<uint64_t, NamedValues>>();
  const auto report = [=](Result& result) {
    const double prepares = result.PerOperation(static_cast<double>(prepared() - before->first));
    const auto again = sessions.Read(kReprepared).RiseSince(before->second, kReprepared);
    const std::string code = std::to_string(kNeedsReprepare);
    const double failures = result.AllFigures().Find(metric::kErrorsByCode, code).value_or(0);
    result.figures.Set(kPrepares, prepares);
    result.figures.Set(kReprepares, again);
    result.figures.Set(kPreparedCache, capacity);
    result.figures.Set(metric::kErrorsByCode, failures, {code});
    result.Add(kPrepared("prepares"_a = as::Number(prepares), "capacity"_a = as::Count(capacity),
                         "again"_a = IfKnown(again, as::Count),
                         "failures"_a = as::Count(failures)));
  };
  return Observe({.start =
                      [=] {
                        *before = {prepared(), sessions.Read(kReprepared)};
                      },
                  .report = report});
}

constexpr auto kFewPrepared =
    WarningKind("few_prepared",
                "each connection keeps {room} prepared statements, not {wanted}; that would take a "
                "max_prepared_stmt_count of {enough}");

// How many statements each of the trial's connections can keep prepared, up to `wanted`. The
// server's limit is for all its clients, so the others keep half of what is free. Throws Refusal.
size_t RoomForPreparedStatements(Trial& trial, size_t wanted) {
  const uint64_t limit =
      trial.server().info().settings.Number("max_prepared_stmt_count").value_or(UINT32_MAX);
  const uint64_t taken =
      ReadGlobalStatus(trial.server().admin()).Number("Prepared_stmt_count").value_or(0);
  const size_t connections = trial.clients().size();
  const uint64_t room = (limit - std::min(limit, taken)) / 2 / connections;
  const uint64_t enough = taken + 2 * wanted * connections;
  if (room == 0)
    throw Refusal(
        "the server's max_prepared_stmt_count of {} leaves no room for {} connections; raise it to "
        "{}, or leave --prepared out",
        limit, connections, enough);
  if (room < wanted)
    trial.recorder().Warn(kFewPrepared("room"_a = std::to_string(room),
                                       "wanted"_a = std::to_string(wanted),
                                       "enough"_a = std::to_string(enough)));
  return std::min<uint64_t>(wanted, room);
}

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
constexpr auto kEmptyLookups =
    CaveatKind("empty_lookups", "Found nothing", "{share} of the statements that look for rows");
constexpr auto kFailedTransactions =
    CaveatKind("failed_transactions", "Failed",
               "{share} of the transactions, which are in no rate and no latency");
constexpr FindingKind kRetried{
    "retried", "Retried",
    "{count} times, after a deadlock, a lock that was not granted, or a schema change"};
constexpr FindingKind kResets{
    "session_resets", "Session resets",
    "{count}, after the transactions that may change their session; each kept its connection for "
    "{time}, outside the latency and within the rate\n"
    "a reset clears the session's counters, so the cache counters include other clients"};
constexpr auto kResetsPrepared =
    CaveatKind("session_resets_prepared", "",
               "it also ends the connection's prepared statements, which "
               "are prepared again within the latency");
constexpr auto kLoneKeys = CaveatKind(
    "lone_keys", "One key", "in each tenant, all transactions meet on one row of {tables}",
    "--tenant-rows gives them more");

constexpr auto kRejectedRuns =
    WarningKind("rejected_runs",
                "{runs} of the {all} runs of {name} were rejected by a key, a constraint or a "
                "trigger; they are in no rate and no latency");
constexpr auto kAbandonedRuns = WarningKind(
    "abandoned_runs",
    "{runs} of the {all} runs of {name} were {outcome}; they are in no rate and no latency");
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
  return kTransaction(
      "name"_a = row.name.phase,
      "share"_a = as::Share(whole.PerOperation(static_cast<double>(measured.operations))),
      "rate"_a = as::Rate(measured.PerSecond()), "p50"_a = percentile(0.5),
      "p99"_a = percentile(0.99),
      "rows"_a = IfKnown(row.figures.Find(kRowsReturned), as::Number, "-"),
      "changed"_a = IfKnown(row.figures.Find(kRowsChanged), as::Number, "-"));
}

void DoubtFailedRuns(const std::string& name, const TransactionTally& tally, Findings& doubts) {
  const auto doubt = [&](const FindingKind& kind, uint64_t runs,
                         std::optional<std::string> action) {
    if (runs == 0) return;
    doubts.push_back(kind("runs"_a = as::Count(runs),
                          "all"_a = as::Count(tally.runs + tally.failed()), "name"_a = name));
    if (action) doubts.back().facts.push_back({"outcome", std::move(*action)});
  };
  doubt(kRejectedRuns, tally.rejected, std::nullopt);
  doubt(kAbandonedRuns, tally.abandoned - tally.unrepeatable,
        "given up after many retries for a lock or a schema change");
  doubt(kAbandonedRuns, tally.unrepeatable,
        "not retried after a conflict over a lock, since a part may have been committed");
}

bool HasGeneratedRows(const TrafficPlan& plan) {
  const CatalogSpec& spec = plan.spec;
  return spec.rows > 0 || plan.mix.uses_generated_rows ||
         std::ranges::all_of(spec.definitions(),
                             [](const TableDefinition& each) { return each.table.rows.empty(); });
}

TrafficOutcome OutcomeOf(const TrafficPlan& plan, const TransactionTally& tally) {
  const auto share = [](uint64_t part, uint64_t whole) {
    return whole == 0 ? std::nullopt : std::optional(Ratio(part, whole));
  };
  return {share(tally.empty_lookups, tally.lookups),
          share(tally.failed(), tally.runs + tally.failed()), HasGeneratedRows(plan)};
}

void DescribeTally(const TrafficPlan& plan, const TransactionTally& all, Findings& findings) {
  const TrafficOutcome outcome = OutcomeOf(plan, all);
  if (outcome.empty_share > 0)
    findings.push_back(kEmptyLookups("share"_a = as::Share(*outcome.empty_share)));
  if (outcome.failed_share > 0)
    findings.push_back(kFailedTransactions("share"_a = as::Share(*outcome.failed_share)));
  if (all.retries > 0) findings.push_back(kRetried("count"_a = as::Count(all.retries)));
  if (all.resets == 0) return;
  findings.push_back(kResets("count"_a = as::Count(all.resets),
                             "time"_a = as::Micros(Ratio(Micros(all.reset_time), all.resets))));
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
      doubts.push_back(kFruitless("name"_a = plan.mix.names[transaction.kind],
                                  "line"_a = std::to_string(statement.line()),
                                  "file"_a = plan.mix.origin));
    }
  }
}

// Gives each transaction of `whole` a row. `timed` has
// their tallies, and `untimed` those of all earlier phases.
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
  whole.AddFirst(table);
  DescribeTally(plan, Sum(timed), whole.findings);
  if (!plan.mix.lone_keys.empty())
    whole.Add(kLoneKeys("tables"_a = Join(plan.mix.lone_keys, ", ")));
}

// Gives `row` a doubt for each transaction that failed or found nothing. Throws if all failed.
void CheckTallies(const TrafficPlan& plan, const std::vector<TransactionTally>& timed,
                  Result& row) {
  for (size_t kind = 0; kind < timed.size(); ++kind)
    DoubtFailedRuns(plan.mix.names[kind], timed[kind], row.doubts);
  if (!plan.mix.origin.empty()) DoubtFruitlessStatements(plan, timed, row.doubts);
  if (const TransactionTally all = Sum(timed); all.runs == 0 && all.failed() > 0)
    throw Failure("no transaction succeeded; {}",
                  all.rejected > 0 ? "give what must be unique the value {unique}"
                                   : "look for other sessions that hold locks");
}

constexpr auto kMixLeavesOut =
    WarningKind("mix_leaves_out",
                "the default mix leaves out the tables that take no generated row:\n  {reason}");
constexpr auto kMixRejected = WarningKind(
    "mix_rejected",
    "going on without {count} statements of the default mix, such as this one: {reason}");

}  // namespace

void TrafficOutcome::SetIn(Figures& figures) const {
  figures.Set(metric::kEmptyShare, empty_share);
  figures.Set(metric::kFailedShare, failed_share);
}

struct Traffic::State {
  State(Trial& trial, Workload its_workload)
      : workload(std::move(its_workload)),
        plan(trial, MixOf(workload, trial)),
        earlier(plan.mix.names.size()) {}

  // Of the latest phase, by kind.
  std::vector<TransactionTally> Tallies() const {
    std::vector<TransactionTally> sums(earlier.size());
    for (const TransactionRunner& runner : runners) {
      for (size_t kind = 0; kind < sums.size(); ++kind) sums[kind] += runner.tallies()[kind];
    }
    return sums;
  }

  TrafficOutcome Outcome() const { return OutcomeOf(plan, Sum(Tallies())); }

  uint64_t Prepared() const {
    uint64_t sum = 0;
    for (const TransactionRunner& runner : runners) sum += runner.prepared();
    return sum;
  }

  Workload workload;
  TrafficPlan plan;
  std::deque<TransactionRunner> runners;
  std::vector<TransactionTally> earlier;  // Of the phases before the latest.
};

// Sets the runners up for one phase.
class Traffic::Stage : public Observer {
 public:
  Stage(State& state, uint64_t tenants, uint64_t seed, uint64_t stream)
      : state_(state), tenants_(tenants), seeds_(seed, stream), writes_(state.workload.writes()) {}

  void Start() override {
    const std::vector<TransactionTally> latest = state_.Tallies();
    for (size_t kind = 0; kind < latest.size(); ++kind) state_.earlier[kind] += latest[kind];
    for (std::atomic<bool>& has_found : state_.plan.has_found_row) has_found = false;
    if (writes_) indexes().Start();
    // With the values of an earlier run, it would insert the same rows again.
    const uint64_t values = seeds_.Next() + (writes_ ? indexes().Next() : 0);
    const uint64_t tenants = seeds_.Next();
    const uint64_t choices = seeds_.Next();
    const size_t workers = state_.runners.size();
    for (size_t i = 0; i < workers; ++i)
      state_.runners[i].Begin({state_.workload.popularity, tenants_, i, workers, {tenants, i}},
                              {choices, i}, {values, i});
  }

  void Sample(const Snapshot& so_far, Figures& line) override {
    if (writes_) indexes().Sample(so_far, line);
  }

  void Stop() override {
    if (writes_) indexes().Stop();
  }

  void Report(Result& result) override { state_.Outcome().SetIn(result.figures); }

 private:
  FreshIndexes& indexes() { return state_.plan.indexes; }

  State& state_;
  uint64_t tenants_;
  Random seeds_;
  bool writes_;
};

Traffic::Traffic(Trial& trial, const Workload& workload)
    : trial_(trial), state_(std::make_unique<State>(trial, workload)) {
  trial.LogIn(workload.login());
  TrafficPlan& plan = state_->plan;
  const bool is_point_select = !workload.script && !trial.spec().counts_tenants();
  plan.reach = is_point_select ? workload.reach : workload.reach.value_or(Reach::kUse);
  if (workload.prepared) {
    const CatalogSpec& spec = trial.spec();
    const uint64_t distinct =
        plan.statements() * (spec.counts_tenants() ? spec.schemas() : spec.tables);
    plan.prepared =
        RoomForPreparedStatements(trial, std::min<uint64_t>(*workload.prepared, distinct));
  }
  for (Client& client : trial.clients()) {
    ThrowIfInterrupted();
    state_->runners.emplace_back(client, plan);
  }
  if (!plan.mix.left_out.empty())
    trial.recorder().Warn(kMixLeavesOut("reason"_a = Join(plan.mix.left_out, "\n  ")));
  if (std::ranges::any_of(plan.effects, std::mem_fn(&Effects::deletes))) NoteRowsMayGo(trial);
  TryEach();
}

Traffic::~Traffic() = default;

void Traffic::TryEach() {
  TrafficMix& mix = state_->plan.mix;
  Strings mistakes;
  const auto try_next = [&, place = size_t{0}]() mutable {
    TransactionRunner& runner = state_->runners.front();
    auto found = runner.Try(place);
    // Some triggers fail only once the server has them in its cache.
    if (found.empty() && mix.origin.empty() && trial_.spec().counts_tenants())
      found = runner.Try(place);
    for (const auto& [line, error] : found) {
      if (!mix.origin.empty()) {
        mistakes.push_back(fmt::format("{} rejects line {} of {}: {}",
                                       trial_.server().info().dialect.Name(), line, mix.origin,
                                       error.what()));
        continue;
      }
      if (error.kind() == ErrorKind::kMissing) throw ServerError(error);
      mix.transactions[place].weight = 0;
      mistakes.emplace_back(error.what());
    }
    return StepResult{.succeeded = 1, .finished = ++place == mix.transactions.size()};
  };
  const auto make_step = [&](Client& /*client*/, size_t worker) {
    return worker == 0 ? Step(try_next) : [] { return kFinished; };
  };
  trial_.Prepare({.title = "Trying the transactions",
                  .lead = {.unit = "transaction",
                           .operations = mix.transactions.size(),
                           .make_step = make_step,
                           .login = state_->workload.login()},
                  .observers = {std::make_shared<Stage>(*state_, 1, trial_.setup().seed, 0)}});
  if (mistakes.empty()) return;
  if (!mix.origin.empty()) throw Refusal("{}", Join(mistakes, "\n"));
  if (mistakes.size() == mix.transactions.size())
    throw Refusal("the server rejects the default mix; give a --workload. {}", mistakes.front());
  trial_.recorder().Warn(
      kMixRejected("count"_a = as::Count(mistakes.size()), "reason"_a = mistakes.front()));

  state_->plan.Weigh();
}

Phase Traffic::Over(uint64_t stream) {
  State& state = *state_;
  const uint64_t tenants = state.workload.active.value_or(trial_.spec().schemas());
  const auto make_step = [&state](Client& /*client*/, size_t worker) -> Step {
    return [&runner = state.runners[worker]] { return runner.Step(); };
  };
  return {.title = "Serving " + FormatCountOf(tenants, "tenant"),
          .lead = {.unit = "transaction",
                   .make_step = make_step,
                   .kinds = state.plan.mix.names.size(),
                   .login = state.workload.login()},
          .fills_disk = state.workload.writes(),
          .observers = {std::make_shared<Stage>(state, tenants, trial_.setup().seed, stream)}};
}

std::shared_ptr<const CacheCounters> Traffic::ObserveCaches(Phase& phase) {
  using enum SessionCounters::Sessions;
  const bool loses_counters = state_->plan.reach == Reach::kConnect || state_->plan.ResetsAny();
  const auto sessions = loses_counters ? kComeAndGo : kLast;
  Connection& admin = trial_.server().admin();
  const auto counters = std::make_shared<CacheCounters>(admin, trial_.clients(), sessions);
  phase.observers.push_back(counters);

  if (state_->plan.prepared == 0) return counters;
  phase.observers.push_back(ObservePrepares(
      SessionCounters(admin, trial_.clients(), sessions), [this] { return state_->Prepared(); },
      state_->plan.prepared));
  return counters;
}

TrafficOutcome Traffic::Outcome() const { return state_->Outcome(); }

void Traffic::Check(Result& row) { CheckTallies(state_->plan, state_->Tallies(), row); }

void Traffic::Itemise(Result& whole) {
  RecordTransactionRows(trial_, state_->plan, state_->Tallies(), state_->earlier, whole);
}

}  // namespace mtbench
