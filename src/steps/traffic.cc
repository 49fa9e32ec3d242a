#include "mtbench/base/record_codec.h"
#include "steps/transaction_runner.h"

namespace mtbench {

// What another rank's runners have counted in a phase.
struct TrafficCounts {
  Tallies transactions;
  std::string statements;
  uint64_t prepared = 0;
};

void Fields(TrafficCounts& counts, const Field& field) {
  field("transactions", counts.transactions);
  field("statements", counts.statements);
  field("prepared", counts.prepared);
}

namespace {

constexpr std::string_view kReprepared = "Com_stmt_reprepare";

constexpr Metric kPrepares{"prepares_per_op", kNumber, kLower, "prepares/op"};
constexpr Metric kReprepares{"reprepares", kCount, kLower, "re-prepares"};
constexpr Metric kPreparedCache{"prepared_cache", kCount, kNeither,
                                "statements kept by a connection"};

constexpr FindingKind kPrepared{
    "prepared", "Prepared",
    "{prepares} statements for each transaction; a connection keeps {capacity}\n"
    "the server prepared {again} again, and gave up {failures} times (error 1615)"};

// Reports how often statements were prepared: by the client (`prepared`), and again by the server.
std::shared_ptr<Observer> ObservePrepares(const SessionCounters& sessions,
                                          const std::function<uint64_t()>& prepared,
                                          size_t capacity) {
  const auto before = std::make_shared<NamedValues>();
  const auto report = [=](Result& result) {
    const double prepares = result.PerOperation(static_cast<double>(prepared()));
    const auto again = sessions.Read(kReprepared).RiseSince(*before, kReprepared);
    const std::string code = std::to_string(kNeedsReprepare);
    const double failures = result.AllFigures().Find(metric::kErrorsByCode, code).value_or(0);
    result.figures.Set(kPrepares, prepares);
    result.figures.Set(kReprepares, again);
    result.figures.Set(kPreparedCache, capacity);
    result.figures.Set(metric::kErrorsByCode, failures, {code});
    result.Add(kPrepared("prepares"_a = as::Number(prepares), "capacity"_a = capacity,
                         "again"_a = IfKnown(again, as::Count),
                         "failures"_a = as::Count(failures)));
  };
  return Observe({.start = [=] { *before = sessions.Read(kReprepared); }, .report = report});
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
  const uint64_t taken = ReadGlobalStatus(trial.server().admin())["Prepared_stmt_count"];
  const size_t connections = trial.workers();
  const uint64_t room = Less(limit, taken) / 2 / connections;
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

constexpr Metric kRowsReturned{"rows_returned_per_op", kNumber, kNeither, "rows returned/op"};
constexpr Metric kRowsChanged{"rows_changed_per_op", kNumber, kNeither, "rows changed/op"};
constexpr Metric kRejected{"rejected", kCount, kLower, "rejected runs"};
constexpr Metric kAbandoned{"abandoned", kCount, kLower, "runs given up"};
constexpr Metric kSessionResets{"session_resets", kCount, kNeither, "session resets"};
constexpr Metric kTenantsOfClass{"tenants", kCount, kNeither, "active tenants"};
constexpr Metric kUntimedRuns{"untimed_iterations", kCount, kNeither, "runs before the timing"};

constexpr FindingKind kTransactions{
    "transactions", "Transactions",
    "name            share   per s      p50      p99  rows  changed"};
constexpr FindingKind kClasses{"classes", "Classes",
                               "name            share   per s      p50      p99  rows  changed"};
constexpr FindingKind kTransaction{
    "transaction", "", "{name:<14} {share:>6} {rate:>7} {p50:>8} {p99:>8} {rows:>5} {changed:>8}"};
constexpr auto kEmptyLookups =
    CaveatKind("empty_lookups", "Found nothing", "{share} of the statements that look for rows");
constexpr auto kMissedLookups = CaveatKind(
    "empty_lookups", "Found nothing", "{share} of the lookups that found rows in production",
    "the dump lacks rows that were there during the log, or a mask hides them");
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
constexpr auto kResetsPrepared = CaveatKind("session_resets_prepared", "",
                                            "it also ends the connection's prepared statements, "
                                            "which are prepared again within the latency");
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
  result.figures.Set(kAbandoned, timed.abandoned + timed.cut_off);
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

Finding LineOf(const std::string& name, const Measurement& whole, size_t kind,
               const TransactionTally& tally) {
  const Histogram& latency = whole.latency_by_kind[kind];
  const auto percentile = [&](double share) -> Fact::Value {
    if (latency.count() == 0) return "-";
    return as::Time(latency.Percentile(share));
  };
  Result rows;
  SetTally(tally, {}, rows);
  return kTransaction("name"_a = name,
                      "share"_a = as::Share(Ratio(latency.count(), whole.operations)),
                      "rate"_a = as::Rate(Ratio(latency.count(), Seconds(whole.elapsed))),
                      "p50"_a = percentile(0.5), "p99"_a = percentile(0.99),
                      "rows"_a = IfKnown(rows.figures.Find(kRowsReturned), as::Number, "-"),
                      "changed"_a = IfKnown(rows.figures.Find(kRowsChanged), as::Number, "-"));
}

void DoubtFailedRuns(const std::string& name, const TransactionTally& tally, Findings& doubts) {
  const auto doubt = [&](const FindingKind& kind, uint64_t runs, const auto&... more) {
    if (runs > 0)
      doubts.push_back(
          kind("runs"_a = runs, "all"_a = tally.runs + tally.failed(), "name"_a = name, more...));
  };
  doubt(kRejectedRuns, tally.rejected);
  doubt(kAbandonedRuns, tally.abandoned - tally.unrepeatable,
        "outcome"_a = "given up after many retries for a lock or a schema change");
  doubt(kAbandonedRuns, tally.unrepeatable,
        "outcome"_a =
            "not retried after a conflict over a lock, since a part may have been committed");
}

TrafficOutcome OutcomeOf(const TrafficPlan& plan, const TransactionTally& tally) {
  const auto share = [](uint64_t part, uint64_t whole) {
    return whole == 0 ? std::nullopt : std::optional(Ratio(part, whole));
  };
  TrafficOutcome outcome{share(tally.empty_lookups, tally.lookups),
                         share(tally.failed(), tally.runs + tally.failed()),
                         plan.has_generated_rows()};
  if (plan.log != nullptr && plan.log->has_rows())
    outcome.missed_share = share(tally.fruitless_here, tally.fruitful_in_log);
  return outcome;
}

void DescribeTally(const TrafficPlan& plan, const TransactionTally& all, Findings& findings) {
  const TrafficOutcome outcome = OutcomeOf(plan, all);
  if (outcome.empty_share > 0 && plan.log == nullptr)
    findings.push_back(kEmptyLookups("share"_a = as::Share(*outcome.empty_share)));
  // Some rows come and go between a log and its dump.
  if (outcome.missed_share > 0.05 && plan.log != nullptr && plan.log->has_rows())
    findings.push_back(kMissedLookups("share"_a = as::Share(*outcome.missed_share)));
  if (outcome.failed_share > 0)
    findings.push_back(kFailedTransactions("share"_a = as::Share(*outcome.failed_share)));
  if (all.retries > 0) findings.push_back(kRetried("count"_a = all.retries));
  if (all.resets == 0) return;
  findings.push_back(kResets("count"_a = all.resets,
                             "time"_a = as::Micros(Ratio(Micros(all.reset_time), all.resets))));
  if (plan.prepared > 0) findings.back().With(kResetsPrepared);
}

// In a mix, a statement need find rows in only one of the classes.
void DoubtFruitlessStatements(const TrafficPlan& plan, const Tallies& tallies, Findings& doubts) {
  std::map<std::pair<size_t, size_t>, bool> has_found;  // By line and kind.
  for (size_t place = 0; place < plan.mix.transactions.size(); ++place) {
    const MixTransaction& transaction = plan.mix.transactions[place];
    size_t number = plan.first_statement[place];
    for (const MixStatement& statement : transaction.statements) {
      if (statement.is_lookup() && tallies[plan.TallyOf(transaction)].runs > 0)
        has_found[{statement.line(), transaction.kind}] |= plan.has_found_row[number];
      ++number;
    }
  }
  for (const auto& [statement, found] : has_found) {
    if (!found)
      doubts.push_back(kFruitless("name"_a = plan.mix.names[statement.second],
                                  "line"_a = std::to_string(statement.first),
                                  "file"_a = plan.mix.origin));
  }
}

constexpr auto kMixLeavesOut =
    WarningKind("mix_leaves_out",
                "the default mix leaves out the tables that take no generated row:\n  {reason}");
constexpr auto kMixRejected = WarningKind(
    "mix_rejected",
    "going on without {count} statements of the default mix, such as this one: {reason}");

class Traffic : public Sender {
 public:
  Traffic(Trial& trial, const Workload& workload)
      : trial_(trial), workload_(workload), plan_(trial, workload) {
    if (plan_.gate.tenant() == 0 && active() == 1 && !workload.is_for_singled_out)
      throw Refusal("the one active tenant is singled out, so no other can feel that; use more");
    trial.LogIn(workload.login());

    const bool is_point_select = !workload.is_users() && !trial.spec().counts_tenants();
    plan_.reach = is_point_select ? workload.reach : workload.reach.value_or(Reach::kUse);
    if (workload.tryout) {
      plan_.Adopt(*workload.tryout);
    } else if (workload.prepared) {
      const CatalogSpec& spec = trial.spec();
      const uint64_t distinct =
          plan_.statements() * (spec.counts_tenants() ? spec.schemas() : spec.tables);
      plan_.prepared =
          RoomForPreparedStatements(trial, std::min<uint64_t>(*workload.prepared, distinct));
    }
    for (Client& client : trial.clients()) {
      ThrowIfInterrupted();
      runners_.emplace_back(client, plan_);
    }
    if (workload.tryout) return;
    if (!plan_.mix.left_out.empty())
      trial.recorder().Warn(kMixLeavesOut("reason"_a = Join(plan_.mix.left_out, "\n  ")));
    if (std::ranges::any_of(plan_.effects, std::mem_fn(&Effects::deletes))) NoteRowsMayGo(trial);
    plan_.log != nullptr ? CheckAgainstLog() : TryEach();
  }

  std::optional<double> OwnRate() const override { return workload_.RateOf(plan_.spec, active()); }

  std::shared_ptr<const CacheCounters> ObserveCaches(Phase& phase) override {
    const bool keep_counters = plan_.reach != Reach::kConnect && !plan_.ResetsAny();
    const auto sessions = SessionsOf(trial_, phase, keep_counters);
    Connection& admin = trial_.server().admin();
    const auto counters = std::make_shared<CacheCounters>(admin, trial_.clients(), sessions);
    phase.observers.push_back(counters);
    if (workload_.is_users())
      phase.observers.push_back(ObserveExaminedRows(trial_.server(), trial_.clients(), sessions));

    if (plan_.prepared == 0) return counters;
    phase.observers.push_back(ObservePrepares(
        SessionCounters(admin, trial_.clients(), sessions),
        [this] { return prepared() + elsewhere_.prepared; }, plan_.prepared));
    return counters;
  }

  void Check(Result& row) override {
    Outcome().SetIn(row.figures);  // After a failover, no observer has reported.
    const Tallies timed = Latest();
    for (size_t kind = 0; kind < plan_.mix.names.size(); ++kind)
      DoubtFailedRuns(plan_.mix.names[kind], OfKind(timed, kind), row.doubts);
    if (workload_.script) DoubtFruitlessStatements(plan_, timed, row.doubts);
    if (fidelity_) Extend(row.doubts, fidelity_->doubts);
    const TransactionTally all = Sum(timed);
    if (all.runs > 0 || all.failed() == 0) return;
    std::string_view remedy = "look for other sessions that hold locks";
    if (all.rejected > 0)
      remedy = fidelity_ ? "see what is listed under Fidelity"
                         : "give what must be unique the value {unique}";
    if (fidelity_) Extend(trial_.recorder().report.findings, fidelity_->findings);
    throw Failure("no transaction succeeded; {}", remedy);
  }

  void Itemise(Result& whole) override {
    const Tallies timed = Latest();
    for (size_t kind = 0; kind < plan_.mix.names.size(); ++kind)
      RecordPart(plan_.mix.names[kind], whole, kind, OfKind(timed, kind), OfKind(earlier_, kind));
    for (const auto& [number, tenants] : ActiveClasses()) {
      const std::string& name = plan_.spec.classes()[number].name;
      RecordPart("class:" + ReplaceAll(name, "/", "_"), whole, KindOfClass(number),
                 OfClass(timed, number), OfClass(earlier_, number))
          .figures.Set(kTenantsOfClass, tenants);
    }
    SetTally(Sum(timed), Sum(earlier_), whole);
    BreakDown(whole.measurement).ShowIn(whole);
    if (fidelity_) Extend(whole.findings, fidelity_->findings);
    DescribeTally(plan_, Sum(timed), whole.findings);
    if (!plan_.mix.lone_keys.empty())
      whole.Add(kLoneKeys("tables"_a = Join(plan_.mix.lone_keys, ", ")));
  }

  Breakdown BreakDown(const Measurement& whole) const override {
    const Tallies timed = Latest();
    Breakdown breakdown{.tables = {kTransactions}};
    for (size_t kind = 0; kind < plan_.mix.names.size(); ++kind)
      breakdown.tables.back().With(LineOf(plan_.mix.names[kind], whole, kind, OfKind(timed, kind)));
    for (const auto& [number, tenants] : ActiveClasses()) {
      if (breakdown.classes.empty()) breakdown.tables.emplace_back(kClasses);
      const std::string& name = plan_.spec.classes()[number].name;
      breakdown.classes.push_back({name, tenants, whole.latency_by_kind[KindOfClass(number)]});
      breakdown.tables.back().With(
          LineOf(name, whole, KindOfClass(number), OfClass(timed, number)));
    }
    AddStatements(plan_, breakdown);
    return breakdown;
  }

  TrafficOutcome Outcome() const override {
    TrafficOutcome outcome = OutcomeOf(plan_, Sum(Latest()));
    outcome.fidelity = fidelity_;
    return outcome;
  }

 private:
  Phase MakePhase(uint64_t stream) override {
    const uint64_t tenants = active();
    const auto make_step = [this](Client& /*client*/, size_t worker) -> Step {
      return [&runner = runners_[worker]] { return runner.Step(); };
    };
    return {.title = "Serving " + FormatCountOf(tenants, "tenant"),
            .lead = {.unit = "transaction",
                     .make_step = make_step,
                     .kinds = plan_.kinds(),
                     .login = workload_.login()},
            .fills_disk = workload_.writes(),
            .observers = Staging(tenants, stream)};
  }

  uint64_t active() const { return workload_.active.value_or(trial_.spec().schemas()); }
  // In the latest phase, by this rank.
  uint64_t prepared() const {
    return SumOf(runners_, &TransactionRunner::prepared) - prepared_before_;
  }

  void PassOn(Load& load) const override { std::get<Workload>(load.work).tryout = plan_.tryout(); }

  std::string Tally() const override {
    return EncodeRecord(TrafficCounts{Latest(), plan_.EncodeTallies(), prepared()});
  }

  void AddTally(std::string_view bytes) override {
    const auto other = DecodeRecord<TrafficCounts>(bytes);
    for (size_t i = 0; i < earlier_.size(); ++i)
      elsewhere_.transactions[i] += other.transactions.at(i);
    elsewhere_.prepared += other.prepared;
    plan_.AddTallies(other.statements);
  }

  TransactionTally OfKind(const Tallies& tallies, size_t kind) const {
    TransactionTally sum;
    for (size_t at = kind; at < tallies.size(); at += plan_.mix.names.size()) sum += tallies[at];
    return sum;
  }

  TransactionTally OfClass(const Tallies& tallies, size_t tenant_class) const {
    const size_t names = plan_.mix.names.size();
    return SumOf(std::span(tallies).subspan(tenant_class * names, names), std::identity());
  }

  // The row of one kind of step.
  Result& RecordPart(const std::string& name, const Result& whole, size_t kind,
                     const TransactionTally& timed, const TransactionTally& untimed) {
    Result& row = trial_.topology().Record(name, whole.unit, PartOf(whole.measurement, kind));
    row.summarised = false;
    row.judged_by = whole.judged_by;
    row.errors.retries = timed.retries;
    if (timed.runs == 0 && timed.failed() > 0)
      row.error = fmt::format("no run of {} succeeded within --time", name);
    OutcomeOf(plan_, timed).SetIn(row.figures);
    SetTally(timed, untimed, row);
    return row;
  }

  // The tenants of each class that has any, by its number. Nothing unless the mix has several.
  std::map<size_t, uint64_t> ActiveClasses() const {
    const std::vector<uint64_t> tenants = plan_.spec.CountClasses(active());
    std::map<size_t, uint64_t> classes;
    for (size_t i = 0; i < tenants.size(); ++i) {
      if (tenants[i] > 0 && tenants.size() > 1) classes[i] = tenants[i];
    }
    return classes;
  }

  size_t KindOfClass(size_t tenant_class) const { return plan_.mix.names.size() + tenant_class; }

  // Of the latest phase.
  Tallies Latest() const {
    Tallies sums = elsewhere_.transactions;
    for (const TransactionRunner& runner : runners_) {
      for (size_t kind = 0; kind < sums.size(); ++kind) sums[kind] += runner.tallies()[kind];
    }
    return sums;
  }

  // What sets the runners up for one phase.
  Observers Staging(uint64_t tenants, uint64_t stream) {
    const auto begin = [this, tenants, seeds = Random(trial_.setup().seed, stream)]() mutable {
      const Tallies latest = Latest();
      for (size_t kind = 0; kind < latest.size(); ++kind) earlier_[kind] += latest[kind];
      plan_.ClearTallies();
      elsewhere_ = {Tallies(earlier_.size())};
      prepared_before_ += prepared();

      // With the values of an earlier run, it would insert the same rows again.
      const uint64_t values = seeds.Next() + (workload_.writes() ? plan_.indexes->Next() : 0);
      const uint64_t visits = seeds.Next();
      const uint64_t choices = seeds.Next();
      for (size_t own = 0; own < runners_.size(); ++own) {
        const size_t i = trial_.share().NumberOf(own);
        runners_[own].Begin({workload_.popularity, tenants, i, trial_.workers(), {visits, i}},
                            {choices, i}, {values, i});
      }
    };
    const auto report = [this](Result& row) { Outcome().SetIn(row.figures); };
    const std::shared_ptr<Observer> stage = Observe({.start = begin, .report = report});
    return workload_.writes() ? Observers{plan_.indexes, stage} : Observers{stage};
  }

  // Outside the timing, on the first worker.
  void GoThrough(const std::string& title, const Step& step) {
    const auto make_step = [&](Client& /*client*/, size_t worker) {
      return worker == 0 ? step : [] { return kFinished; };
    };
    trial_.Prepare({.title = title,
                    .lead = {.unit = "transaction",
                             .operations = plan_.mix.transactions.size(),
                             .make_step = make_step,
                             .login = workload_.login()},
                    .observers = Staging(1, 0)});
  }

  std::unique_ptr<Inspector> MakeInspector() {
    return std::make_unique<Inspector>(trial_.server(), trial_.clients().front().connection(),
                                       plan_.mix, *plan_.checks);
  }

  void CheckAgainstLog() {
    const std::vector<uint64_t> tenants = plan_.spec.CountClasses(active());
    if (std::ranges::none_of(plan_.mix.transactions,
                             [&](auto& each) { return tenants[each.tenant_class] > 0; }))
      throw Refusal(
          "{} has nothing that can run in the first {}; use more, or another --tenant-mix",
          plan_.mix.origin, FormatCountOf(active(), "tenant"));
    if (const auto only = plan_.gate.tenant();
        only && workload_.is_for_singled_out &&
        plan_.mix.activity[plan_.spec.numbering().ClassOf(*only)] == 0)
      throw Refusal("{} has nothing that can run in {}; leave its class out with --tenant-mix",
                    plan_.mix.origin, plan_.spec.SchemaName(*only));
    for (size_t i = 0; i < tenants.size(); ++i) {
      if (tenants[i] > 0 && plan_.mix.activity[i] == 0 &&
          workload_.popularity.distribution == Distribution::kLocal)
        throw Refusal(
            "class {} is idle, and with --distribution local a connection could have no other; "
            "leave it out with --tenant-mix",
            plan_.spec.classes()[i].name);
    }
    const std::unique_ptr<Inspector> inspector = MakeInspector();
    GoThrough("Checking the twin against the log", [&, place = size_t{0}]() mutable {
      const size_t first = std::exchange(place, runners_.front().Show(place, *inspector));
      return StepResult{.succeeded = static_cast<uint32_t>(place - first),
                        .finished = place == plan_.mix.transactions.size()};
    });
    for (const MixTransaction& each : plan_.mix.transactions)
      plan_.checks->shown_classes.insert(each.tenant_class);
    plan_.LeaveOutHopeless();
    fidelity_ = MeasureFidelity(plan_, active());
  }

  void TryEach() {
    TrafficMix& mix = plan_.mix;
    Strings mistakes;
    const auto inspector = workload_.script ? MakeInspector() : nullptr;
    const auto try_next = [&, place = size_t{0}]() mutable {
      TransactionRunner& runner = runners_.front();
      auto found = runner.Try(place, inspector.get());
      // Some triggers fail only once the server has them in its cache.
      if (found.empty() && mix.origin.empty() && trial_.spec().counts_tenants())
        found = runner.Try(place, nullptr);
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
    GoThrough("Trying the transactions", try_next);
    if (mistakes.empty()) return;
    if (!mix.origin.empty()) throw Refusal("{}", Join(mistakes, "\n"));
    if (mistakes.size() == mix.transactions.size())
      throw Refusal("the server rejects the default mix; give a --workload. {}", mistakes.front());
    trial_.recorder().Warn(
        kMixRejected("count"_a = mistakes.size(), "reason"_a = mistakes.front()));

    plan_.Weigh();
  }

  Trial& trial_;
  Workload workload_;
  TrafficPlan plan_;
  std::deque<TransactionRunner> runners_;
  std::optional<Fidelity> fidelity_;
  Tallies earlier_ = Tallies(plan_.spec.classes().size() *
                             plan_.mix.names.size());  // Of the phases before the latest.
  TrafficCounts elsewhere_{earlier_};                  // Of the other ranks, in the latest.
  uint64_t prepared_before_ = 0;
};

}  // namespace

void TrafficOutcome::SetIn(Figures& figures) const {
  figures.Set(metric::kEmptyShare, empty_share);
  figures.Set(metric::kFailedShare, failed_share);
  if (fidelity) fidelity->SetIn(figures);
}

std::unique_ptr<Sender> OpenTraffic(Trial& trial, const Workload& workload) {
  return std::make_unique<Traffic>(trial, workload);
}

}  // namespace mtbench
