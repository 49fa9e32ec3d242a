#include "modes/capacity/capacity.h"

#include "modes/cache/cache.h"

namespace mtbench {
namespace {

const Flag kGoalP99Flag("goal-p99", takes::List(takes::TimeWithUnit(std::chrono::microseconds(1))),
                        20ms, "What 99 transactions in 100 must not exceed");
const Flag kCapacityBudgetFlag(
    "capacity-budget", takes::Time(),
    "Settle for a rougher answer after about this long; without it, search to the end");
const auto kProbeTimeFlag = kTimeFlag.WithDefault(5s);

constexpr uint64_t kTablesToBeginWith = 1000;

uint64_t TenantsThatStayCached(const Topology& topology) {
  constexpr uint64_t kFewTables = 100;
  const uint64_t tables =
      std::min(kFewTables, CacheLimits(topology.primary().info()).open_tables / 2);
  return std::max<uint64_t>(1, topology.setup().spec.SchemaOf(tables));
}

class FindCapacity : public Strategy {
 public:
  explicit FindCapacity(const Arguments& arguments)
      : Strategy(ReadApplication(arguments, kProbeTimeFlag)),
        goal_{arguments.Get(kGoalP99Flag), arguments.Get(kTenantRateFlag),
              arguments.Find(kMemoryLimitFlag), WorkGoal::Read(arguments)},
        takes_logged_rate_(!arguments.Has(kTenantRateFlag) && workload().log &&
                           workload().log->seconds > 0),
        budget_(arguments.Find(kCapacityBudgetFlag)) {}

  Needs needs() const override {
    constexpr int kUsualProbes = 20;
    return {.spare_connections = 1,  // For the process list.
            .effort = {budget_.value_or(kUsualProbes * load().value().pacing.length())}};
  }

  StrategyTraits traits() const override { return {.is_search = true, .finds_size = true}; }
  std::string Aim() const override {
    Goal goal = goal_;
    if (takes_logged_rate_) goal.tenant_rate = 0;
    return "the most tenants with " + DescribeGoal(goal);
  }

  void Prepare(Trial& trial) const override {
    RefuseWhatCannotBeSeen(trial);
    BuildCatalog(trial);
  }

  void Run(Topology& topology) const override {
    Trial(topology).PrepareCatalog();
    const Recorder& recorder = topology.recorder();
    recorder.Note("Searching for the most tenants with " +
                  DescribeGoal(GoalFor(topology.setup().spec)));
    Grower grower(topology);
    const Settings& tuned = topology.setup().tuned_settings;
    if (tuned.empty()) {
      Search(topology, grower, {}, TimeBudget(budget_), 1);
      return;
    }

    const TimeBudget in_all(budget_);
    const Answer before =
        Search(topology, grower, {{"settings", "start"}}, in_all.Part(1.0 / 3), 1);
    const SandboxSettings start = topology.primary().sandbox()->settings();
    SandboxSettings settings = start;
    for (const auto& [name, value] : tuned) settings.options.emplace_back(name, value);
    recorder.Note("Searching again, with the tuned settings");
    topology.Restart(settings);
    recorder.Conclude(CompareAnswers(
        before, Search(topology, grower, {{"settings", "tuned"}}, in_all, before.tenants())));
    topology.Restart(start);
  }

 private:
  const Workload& workload() const { return std::get<Workload>(load().value().work); }

  // A log's rate is the mean over one round of the mix.
  Goal GoalFor(const CatalogSpec& spec) const {
    Goal goal = goal_;
    const uint64_t tenants = spec.numbering().cycle_schemas();
    if (takes_logged_rate_)
      goal.tenant_rate = Ratio(workload().RateOf(spec, tenants).value(), tenants);
    return goal;
  }

  void RefuseWhatCannotBeSeen(Trial& trial) const {
    const LocalServer& local = trial.server().local();
    if (!local.data_folder && !trial.setup().most_tables)
      throw Refusal(
          "the server's disk cannot be seen from here, so the search could fill it; give the most "
          "that it may make as --tenants");
    if (goal_.memory && !local.ResidentBytes())
      throw Refusal(
          "the server's memory cannot be seen from here; run mtbench on its machine, or leave "
          "--memory-limit out");
  }

  Answer Search(Topology& topology, Grower& grower, const Labels& labels, const TimeBudget& time,
                uint64_t least_to_try) const {
    const Goal goal = GoalFor(topology.setup().spec);
    Prober prober(topology, load().value(), goal, labels);
    LimitSearch search(
        std::max<uint64_t>({1, least_to_try, topology.setup().spec.SchemaOf(kTablesToBeginWith)}));
    Answer answer{goal};
    while (const auto probe = search.Next(std::min(grower.Most(), grower.MostWithin(time)))) {
      answer.is_unconfirmed = time.is_over() && search.most_passed() > 0;
      if (answer.is_unconfirmed) break;
      grower.GrowTo(probe->size);
      const Reading& reading = answer.probes.emplace_back(prober.Take(*probe));
      if (goal_.work.IsUnlikeLife(reading.outcome)) EndWithoutAnswer(topology, labels, reading);
      topology.recorder().Note(DescribeProbe(reading, goal));
      search.Add(*probe, Judge(reading, goal), GuessLimit(reading, goal));
    }

    for (const Reading& reading : answer.probes) {
      const bool passes = Passes(Judge(reading, goal));
      if (passes && reading.tenants == search.most_passed()) answer.passed = reading;
      if (!passes && reading.tenants == search.least_failed()) answer.failed = reading;
    }
    // Only if no size passed. Then it is the workload that fails, and not the server.
    if (goal_.work.FailsTooOften(answer.shown().outcome))
      EndWithoutAnswer(topology, labels, answer.shown());

    answer.is_at_bound = answer.tenants() == grower.bound();
    answer.is_out_of_time = budget_ && answer.tenants() < grower.Most();
    answer.data_bytes = grower.BytesWith(answer.tenants());
    if (answer.failed) answer.cause = Diagnose(topology, prober, *answer.failed, answer.probes);

    Result& row = topology.RecordAnswer(*answer.shown().row, labels);
    if (answer.failed) row.InheritDoubts(*answer.failed->row);
    ReportAnswer(answer, row);
    if (const auto action = AdviseOnCapacity(answer, FindLabel(labels, "settings") == "tuned"))
      topology.recorder().Advise(*action);
    return answer;
  }

  [[noreturn]] void EndWithoutAnswer(Topology& topology, const Labels& labels,
                                     const Reading& reading) const {
    GiveNoAnswer(topology, *reading.row, labels, reading.outcome,
                 goal_.work.Objection(reading.outcome).value());
  }

  Cause Diagnose(const Topology& topology, Prober& prober, const Reading& failed,
                 std::vector<Reading>& probes) const {
    topology.recorder().Note("Looking for what gives out at " +
                             FormatCountOf(failed.tenants, "tenant"));
    const uint64_t few = TenantsThatStayCached(topology);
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
                     {.goal = GoalFor(topology.setup().spec),
                      .connections = load().value().pacing.connections.value_or(
                          topology.recorder().name.threads),
                      .operations = Join(NamesOf(topology.setup().operations), ", "),
                      .can_restart = topology.primary().can_restart()},
                     controls);
  }

  Goal goal_;  // As the flags have it.
  bool takes_logged_rate_;
  std::optional<Duration> budget_;
};

}  // namespace

Mode CapacityMode() {
  return {
      .name = "capacity",
      .summary = "Find the most tenants, up to --tenants, whose traffic meets a goal",
      .flags = WithWorkloadFlags({&kGoalP99Flag, &kGoalErrorsFlag, &kTenantRateFlag, &kArrivalsFlag,
                                  &kMemoryLimitFlag, &kCapacityBudgetFlag, &kProbeTimeFlag}),
      .company = Company::kReplicaAndOperations,
      .in_checkup = {{kTimeFlag, 2s}, {kCapacityBudgetFlag, 180s}},
      .make = Make<FindCapacity>,
      .conclude_row = ConcludeCapacity};
}

}  // namespace mtbench
