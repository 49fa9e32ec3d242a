#include "modes/capacity/answer.h"
#include "modes/capacity/climb.h"

namespace mtbench {
namespace {

const Flag kGoalP99Flag("goal-p99", takes::List(takes::TimeWithUnit(std::chrono::microseconds(1))),
                        20ms,
                        "What 99 transactions in 100 must not exceed; with a slow log, at least "
                        "twice what they took there");
const Flag kCapacityBudgetFlag(
    "capacity-budget", takes::Time(),
    "End within this time, with a rougher answer if need be; without it, search to the end");
const auto kClimbBudgetFlag = kTuneBudgetFlag.OnlyWith(
    "--climb", [](const Arguments& given) { return given.IsOn(kClimbFlag); });
const auto kProbeTimeFlag = kTimeFlag.WithDefault(5s);

// The next of 1, 2, 5, 10 and so on, in milliseconds.
Duration RoundUp(Duration time) {
  for (Duration decade = 1ms;; decade *= 10) {
    for (const int digit : {1, 2, 5}) {
      if (digit * decade >= time) return digit * decade;
    }
  }
}

class FindCapacity : public Strategy {
 public:
  explicit FindCapacity(const Arguments& arguments)
      : Strategy(ReadApplication(arguments, kProbeTimeFlag)),
        goal_{arguments.Get(kGoalP99Flag), arguments.Get(kTenantRateFlag),
              arguments.Find(kMemoryLimitFlag), WorkGoal::Read(arguments)},
        basis_{.today = arguments.AttachedTo<TodaysFleet>(kTenantsTodayFlag),
               .has_logged_rate =
                   !arguments.Has(kTenantRateFlag) && workload().log && workload().log->seconds > 0,
               .has_given_rate = arguments.Has(kTenantRateFlag)},
        takes_logged_p99_(!arguments.Has(kGoalP99Flag) && workload().log &&
                          workload().log->has_rows()),
        climbs_(arguments.IsOn(kClimbFlag)),
        budget_(arguments.Find(kCapacityBudgetFlag)),
        climb_budget_(climbs_ ? arguments.Find(kClimbBudgetFlag) : std::nullopt) {
    if (arguments.Has(kTenantsTodayFlag)) basis_.today.tenants = arguments.Find(kTenantsTodayFlag);
  }

  Needs needs() const override {
    constexpr int kUsualProbes = 40;
    return {.restarts = climbs_,
            .spare_connections = 1,  // For the process list.
            .effort = {budget_.value_or(kUsualProbes * load().value().pacing.length())}};
  }

  StrategyTraits traits() const override { return {.is_search = true, .finds_size = true}; }
  std::string Aim() const override {
    Goal goal = goal_;
    if (basis_.has_logged_rate) goal.tenant_rate = 0;
    if (takes_logged_p99_) goal.p99 = {};
    return fmt::format("the most tenants with {}{}", goal.InWords(),
                       climbs_ ? "; and settings with which more fit" : "");
  }

  void Prepare(Trial& trial) const override {
    RefuseWhatCannotBeSeen(trial);
    BuildCatalog(trial);
  }

  void Run(Topology& topology) const override {
    Trial(topology).PrepareCatalog();
    const Basis basis = BasisOn(topology);
    const Goal goal = GoalFor(topology.setup().spec, basis);
    const Settings& tuned = topology.setup().tuned_settings;
    topology.recorder().Note("Searching for the most tenants with " + goal.InWords());
    CapacitySearch search(topology, load().value(), goal, TermsFor(tuned));

    if (climbs_) {
      const Staircase staircase = Climb(search);
      search.Finish();
      RecordStaircase(topology, staircase, basis);
    } else if (tuned.empty()) {
      RecordAnswers(topology, {search.Search({}, 0)}, basis);
    } else {
      const Answer before = search.Search({}, 0);
      const Answer after = search.Search(tuned, before.tenants());
      search.Finish();
      RecordAnswers(topology, {before, after}, basis);
      topology.recorder().Conclude(CompareAnswers(before, after));
    }
  }

 private:
  const Workload& workload() const { return std::get<Workload>(load().value().work); }

  Basis BasisOn(const Topology& topology) const {
    Basis basis = basis_;
    Server& server = topology.primary();
    basis.here = ServerMachine::Measure(server.dialect(), [&](const auto& read) {
      std::this_thread::sleep_for(30ms);
      read(server.admin());
    });
    if (const Sandbox* sandbox = server.sandbox()) basis.here.cpus = CpusOf(sandbox->settings());
    if (takes_logged_p99_) basis.logged_p99 = workload().LoggedP99(topology.setup().spec);
    return basis;
  }

  // A log's rate is the mean over one round of the mix.
  Goal GoalFor(const CatalogSpec& spec, const Basis& basis) const {
    Goal goal = goal_;
    const uint64_t tenants = spec.numbering().cycle_schemas();
    if (basis.has_logged_rate)
      goal.tenant_rate = Ratio(workload().RateOf(spec, tenants).value(), tenants);
    if (basis.logged_p99) goal.p99 = std::max(goal.p99, RoundUp(2 * *basis.logged_p99));
    return goal;
  }

  SearchTerms TermsFor(const Settings& tuned) const {
    SearchTerms terms{.budget = budget_, .climb_budget = climb_budget_, .settles = !climbs_};
    if (!climbs_ && tuned.empty()) return terms;
    terms.first_share = climbs_ ? 1.0 / 3 : 1.0 / 2;
    terms.first_labels = {{"settings", "start"}};
    terms.other_labels = [this](size_t number) {
      return Labels{{"settings", climbs_ ? fmt::format("try-{}", number) : "tuned"}};
    };
    return terms;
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

  // One, or those with the first settings and with tuned ones.
  static void RecordAnswers(Topology& topology, const std::vector<Answer>& answers,
                            const Basis& basis) {
    Result* row = nullptr;
    for (const Answer& answer : answers) {
      const bool is_first = row == nullptr;
      Labels labels;
      if (answers.size() > 1) labels = {{"settings", is_first ? "start" : "tuned"}};
      row = &topology.RecordAnswer(*answer.shown().row, labels);
      if (answer.failed) row->InheritDoubts(*answer.failed->row);
      ReportAnswer(answer, basis, *row);
      ReportOutcome(answer.shown().outcome, *row);
      if (is_first) row->trust.insert(row->trust.begin(), DefineFit(answer.goal, basis));
    }
    const Answer& last = answers.back();
    last.shown().breakdown.ShowIn(*row);
    Extend(row->trust, DescribeBasis(last, basis));
    for (const Action& action : AdviseOnCapacity(last, basis, answers.size() > 1))
      topology.recorder().Advise(action);
    topology.recorder().report.follow_ups = FindFollowUps(last, answers.size() > 1);
  }

  static void RecordStaircase(Topology& topology, const Staircase& staircase, const Basis& basis) {
    const Recorder& recorder = topology.recorder();
    const Staircase::Step& top = staircase.steps.back();
    if (const auto action = AdviseOnSettings(staircase, basis.today.tenants))
      recorder.Advise(*action);
    std::vector<Answer> answers = {staircase.steps.front().answer};
    if (top.proof) answers.push_back(top.answer);
    RecordAnswers(topology, answers, basis);

    Result& gain = topology.RecordAnswer(*top.answer.shown().row);
    gain.name.mode = TuneMode().name;
    ReportGain(staircase, gain);
    Extend(recorder.report.findings, DescribeStaircase(staircase));
    recorder.report.tuned_settings = top.settings;
    recorder.report.option_file = WriteOptionFile(staircase, topology.primary().dialect());
  }

  Goal goal_;    // As the flags have it.
  Basis basis_;  // The same.
  bool takes_logged_p99_;
  bool climbs_;
  std::optional<Duration> budget_;
  std::optional<Duration> climb_budget_;
};

}  // namespace

Mode CapacityMode() {
  return {.name = "capacity",
          .summary = "Find the most tenants, up to --tenants, whose traffic meets a goal",
          .flags = WithWorkloadFlags({&kGoalP99Flag, &kGoalErrorsFlag, &kTenantRateFlag,
                                      &kTenantsTodayFlag, &kArrivalsFlag, &kMemoryLimitFlag,
                                      &kClimbFlag, &kCapacityBudgetFlag, &kClimbBudgetFlag,
                                      &kProbeTimeFlag, &kViaFlag}),
          .company = Company::kReplicaAndOperations,
          .runs_on_ranks = true,
          .in_checkup = {{kTimeFlag, 2s}, {kCapacityBudgetFlag, 510s}},
          .make = Make<FindCapacity>,
          .conclude_row = ConcludeCapacity};
}

}  // namespace mtbench
