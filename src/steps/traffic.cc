#include "mtbench/steps/traffic.h"

#include <algorithm>
#include <deque>

#include "mtbench/base/signals.h"
#include "steps/application.h"
#include "steps/prepared_counters.h"
#include "steps/transaction_rows.h"

namespace mtbench {

namespace {

constexpr auto kMixLeavesOut =
    WarningKind("mix_leaves_out",
                "the default mix leaves out the tables that take no generated row:\n  {reason}");
constexpr auto kMixRejected = WarningKind(
    "mix_rejected",
    "going on without {count} statements of the default mix, such as this one: {reason}");

}  // namespace

struct Traffic::State {
  State(Trial& trial, Application its_application)
      : application(std::move(its_application)),
        plan(trial, MixOf(application, trial)),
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

  Application application;
  TrafficPlan plan;
  std::deque<TransactionRunner> runners;
  std::vector<TransactionTally> earlier;  // Of the phases before the latest.
};

// Sets the runners up for one phase.
class Traffic::Stage : public Observer {
 public:
  Stage(State& state, uint64_t tenants, uint64_t seed, uint64_t stream)
      : state_(state),
        tenants_(tenants),
        seeds_(seed, stream),
        writes_(state.application.writes()) {}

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
    for (size_t i = 0; i < workers; ++i) {
      state_.runners[i].Begin({state_.application.popularity, tenants_, i, workers, {tenants, i}},
                              {choices, i}, {values, i});
    }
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

Traffic::Traffic(Trial& trial, const Application& application)
    : trial_(trial), state_(std::make_unique<State>(trial, application)) {
  trial.LogIn(application.login());
  TrafficPlan& plan = state_->plan;
  const bool is_point_select = !application.script && !trial.spec().counts_tenants();
  plan.reach = is_point_select ? application.reach : application.reach.value_or(Reach::kUse);
  if (application.prepared) {
    const CatalogSpec& spec = trial.spec();
    const uint64_t distinct =
        plan.statements() * (spec.counts_tenants() ? spec.schemas() : spec.tables);
    plan.prepared =
        RoomForPreparedStatements(trial, std::min<uint64_t>(*application.prepared, distinct));
  }
  for (Client& client : trial.clients()) {
    ThrowIfInterrupted();
    state_->runners.emplace_back(client, plan);
  }
  if (!plan.mix.left_out.empty()) {
    trial.recorder().Warn(Because(kMixLeavesOut, Join(plan.mix.left_out, "\n  ")));
  }
  if (std::any_of(plan.effects.begin(), plan.effects.end(), std::mem_fn(&Effects::deletes)))
    NoteRowsMayGo(trial);
  TryEach();
}

Traffic::~Traffic() = default;

void Traffic::TryEach() {
  TrafficMix& mix = state_->plan.mix;
  std::vector<std::string> mistakes;
  const auto try_next = [&, place = size_t{0}]() mutable {
    TransactionRunner& runner = state_->runners.front();
    auto found = runner.Try(place);
    // Some triggers fail only once the server has them in its cache.
    if (found.empty() && mix.origin.empty() && trial_.spec().counts_tenants())
      found = runner.Try(place);
    for (const auto& [line, error] : found) {
      if (!mix.origin.empty()) {
        mistakes.push_back(fmt::format("{} rejects line {} of {}: {}",
                                       trial_.node().info().dialect.Name(), line, mix.origin,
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
                           .login = state_->application.login()},
                  .observers = {std::make_shared<Stage>(*state_, 1, trial_.setup().seed, 0)}});
  if (mistakes.empty()) return;
  if (!mix.origin.empty()) throw Refusal("{}", Join(mistakes, "\n"));
  if (mistakes.size() == mix.transactions.size())
    throw Refusal("the server rejects the default mix; give a --workload. {}", mistakes.front());
  trial_.recorder().Warn(
      {kMixRejected, {{"count", as::Count(mistakes.size())}, {"reason", mistakes.front()}}});

  state_->plan.Weigh();
}

Phase Traffic::Over(uint64_t stream) {
  State& state = *state_;
  const uint64_t tenants = state.application.active.value_or(trial_.spec().schemas());
  const auto make_step = [&state](Client& /*client*/, size_t worker) -> Step {
    return [&runner = state.runners[worker]] { return runner.Step(); };
  };
  return {.title = "Serving " + FormatCountOf(tenants, "tenant"),
          .lead = {.unit = "transaction",
                   .make_step = make_step,
                   .kinds = state.plan.mix.names.size(),
                   .login = state.application.login()},
          .fills_disk = state.application.writes(),
          .observers = {std::make_shared<Stage>(state, tenants, trial_.setup().seed, stream)}};
}

std::shared_ptr<const CacheCounters> Traffic::ObserveCaches(Phase& phase) {
  using enum SessionCounters::Sessions;
  const bool loses_counters = state_->plan.reach == Reach::kConnect || state_->plan.ResetsAny();
  const auto sessions = loses_counters ? kComeAndGo : kLast;
  Connection& admin = trial_.node().admin();
  const auto counters = std::make_shared<CacheCounters>(admin, trial_.clients(), sessions);
  phase.observers.push_back(counters);

  if (state_->plan.prepared == 0) return counters;
  phase.observers.push_back(std::make_shared<PreparedCounters>(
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
