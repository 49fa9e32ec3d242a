#include <algorithm>

#include "modes/all_modes.h"
#include "modes/cache/limits.h"
#include "modes/capacity/answer.h"
#include "modes/capacity/grower.h"
#include "modes/capacity/prober.h"

namespace mtbench {
namespace {

const auto kGoalP99Flag = Flag("goal-p99", takes::TimeWithUnit(std::chrono::microseconds(1)),
                               "What 99 transactions in 100 must not exceed")
                              .WithDefault(std::chrono::milliseconds(20))
                              .AsList();
const auto kTenantRateFlag = Flag("tenant-rate", takes::Real("R", 1e-6, 1e6),
                                  "Transactions a second that a tenant brings, on average")
                                 .WithDefault(0.5)
                                 .AsList();
const auto kCapacityBudgetFlag =
    Flag("capacity-budget", takes::Time(),
         "Settle for a rougher answer after about this long; without it, search to the end");
const auto kProbeTimeFlag = kTimeFlag.WithDefault(std::chrono::seconds(5));

constexpr uint64_t kTablesToBeginWith = 1000;

uint64_t TenantsThatStayCached(Trial& trial) {
  constexpr uint64_t kFewTables = 100;
  const uint64_t tables = std::min(kFewTables, CacheLimits(trial.node().info()).open_tables / 2);
  return std::max<uint64_t>(1, tables / trial.spec().tables_per_schema);
}

class FindCapacity : public TenantLoad {
 public:
  explicit FindCapacity(const Arguments& arguments)
      : TenantLoad(Service::ReadUnpaced(arguments, kProbeTimeFlag).WithChores(arguments)),
        goal_{arguments.Get(kGoalP99Flag), arguments.Get(kTenantRateFlag),
              arguments.Find(kMemoryLimitFlag), WorkGoal::Read(arguments)},
        budget_(arguments.Find(kCapacityBudgetFlag)) {}

  Needs needs() const override {
    Needs needs = TenantLoad::needs();
    needs.finds_size = true;
    needs.trusts_census = false;
    ++needs.spare_connections;  // For the process list.
    constexpr int kUsualProbes = 20;
    needs.effort.time = budget_.value_or(kUsualProbes * service().load.length());
    return needs;
  }

  std::string Aim() const override { return "the most tenants with " + DescribeGoal(goal_); }

  void Check(const CatalogSpec& spec, const Prospect& prospect) const override {
    if (!prospect.sandbox && service().meanwhile.needs().changes_for_good()) {
      throw Refusal(
          "each probe needs tenants that have not had your change yet, so it runs on a copy of a "
          "sandbox; on your own server, use --alter add-index or add-column");
    }
    TenantLoad::Check(spec, prospect);
  }

  void Furnish(Trial& trial) const override {
    RefuseWhatCannotBeSeen(trial);
    service().application.Furnish(trial);
  }

  void Run(Trial& trial) const override {
    trial.Note("Searching for " + Aim());
    Grower grower(trial, service());
    const std::vector<std::string>& tuned = trial.setup().tuned_options;
    if (tuned.empty()) {
      Search(trial, grower, {}, Allowance(budget_), 1);
      return;
    }
    const Allowance in_all(budget_);
    const Answer before = Search(trial, grower, {{"settings", "start"}}, in_all.Part(1.0 / 3), 1);
    const SandboxSettings start = trial.node().sandbox()->settings();
    SandboxSettings settings = start;
    settings.options.insert(settings.options.end(), tuned.begin(), tuned.end());
    trial.Note("Searching again, with the tuned settings");
    trial.Restart(settings);
    trial.Conclude(CompareAnswers(
        before, Search(trial, grower, {{"settings", "tuned"}}, in_all, before.tenants())));
    trial.Restart(start);
  }

 private:
  void RefuseWhatCannotBeSeen(Trial& trial) const {
    const LocalServer& local = trial.node().local();
    if (!local.data_folder && !trial.setup().most_tables) {
      throw Refusal(
          "the server's disk cannot be seen from here, so the search could fill it; give "
          "the most that it may make as --tenants");
    }
    if (goal_.memory && !local.ResidentBytes()) {
      throw Refusal(
          "the server's memory cannot be seen from here; run mtbench on its machine, or "
          "leave --memory-limit out");
    }
  }

  Answer Search(Trial& trial, Grower& grower, const Labels& labels, const Allowance& time,
                uint64_t least_to_try) const {
    Prober prober(trial, service(), goal_, labels);
    LimitSearch search(
        std::max<uint64_t>({1, least_to_try, kTablesToBeginWith / trial.spec().tables_per_schema}));
    Answer answer{goal_};
    while (const auto probe = search.Next(std::min(grower.Most(), grower.MostWithin(time)))) {
      answer.is_unconfirmed = time.is_over() && search.most_passed() > 0;
      if (answer.is_unconfirmed) break;
      grower.GrowTo(probe->size);
      const Reading& reading = answer.probes.emplace_back(prober.Take(*probe));
      if (goal_.work.FindsTooLittle(reading.outcome)) EndWithoutAnswer(trial, labels, reading);
      trial.Note(DescribeProbe(reading, goal_));
      search.Add(*probe, Judge(reading, goal_), GuessLimit(reading, goal_));
    }

    for (const Reading& reading : answer.probes) {
      const bool passes = Passes(Judge(reading, goal_));
      if (passes && reading.tenants == search.most_passed()) answer.passed = reading;
      if (!passes && reading.tenants == search.least_failed()) answer.failed = reading;
    }
    // Only if no size passed. Then it is the workload that fails, and not the server.
    if (goal_.work.FailsTooOften(answer.shown().outcome))
      EndWithoutAnswer(trial, labels, answer.shown());
    for (const std::string& warning : WarningsOf(answer)) trial.Warn(warning);
    answer.is_at_bound = answer.tenants() == grower.bound();
    answer.is_out_of_time = budget_ && answer.tenants() < grower.Most();
    answer.data_bytes = grower.BytesWith(answer.tenants());
    if (answer.failed) answer.cause = Diagnose(trial, prober, *answer.failed, answer.probes);

    ReportAnswer(answer, trial.Record("", "transaction", answer.shown().measured, labels));
    if (const auto action = AdviseOnCapacity(answer, FindLabel(labels, "settings") == "tuned"))
      trial.Advise(*action);
    return answer;
  }

  [[noreturn]] void EndWithoutAnswer(Trial& trial, const Labels& labels,
                                     const Reading& reading) const {
    for (const std::string& warning : WarningsOf({.goal = goal_, .failed = reading}))
      trial.Warn(warning);
    GiveNoAnswer(trial, labels, reading.outcome, goal_.work.Objection(reading.outcome).value());
  }

  Cause Diagnose(Trial& trial, Prober& prober, const Reading& failed,
                 std::vector<Reading>& probes) const {
    trial.Note("Looking for what gives out at " + FormatCountOf(failed.tenants, "tenant"));
    const uint64_t few = TenantsThatStayCached(trial);
    Controls controls{.watch_alone =
                          [&](StateCounts& states) {
                            return probes.emplace_back(prober.Watch(failed.tenants, states));
                          },
                      .few = few};
    if (failed.tenants > few) {
      controls.concentrate = [&] {
        return probes.emplace_back(prober.Concentrate(failed.tenants, few));
      };
    }
    return FindCause(failed,
                     {.goal = goal_,
                      .connections = service().ConnectionsIn(trial),
                      .chores = Join(service().meanwhile.names(), ", "),
                      .can_restart = trial.node().sandbox() != nullptr},
                     controls);
  }

  Goal goal_;
  std::optional<Duration> budget_;
};

}  // namespace

Mode CapacityMode() {
  return {.name = "capacity",
          .summary = "Find the most tenants, up to --tenants, whose traffic meets a goal",
          .flags = Meanwhile::FlagsAfter(Service::FlagsAfter(
              {&kGoalP99Flag, &kGoalErrorsFlag, &kTenantRateFlag, &kArrivalsFlag, &kMemoryLimitFlag,
               &kCapacityBudgetFlag, &kProbeTimeFlag})),
          .make = Make<FindCapacity>,
          .conclude_row = ConcludeCapacity};
}

}  // namespace mtbench
