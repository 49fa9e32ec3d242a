#include "modes/tune/tune.h"

#include "modes/cache/cache.h"
#include "mtbench/experiment/pair_scheduler.h"

namespace mtbench {
namespace {

// A first look and one confirmed change take seven warm-ups, and as many copies and starts.
constexpr int kWarmUpsInBudget = 16;

class OverMemory : public std::exception {};

// Tries settings on throwaway copies of a topology, whose primary stays stopped until it is
// restarted. Borrows what it is given.
class SandboxTestbed : public Testbed {
 public:
  SandboxTestbed(Topology& topology, const Load& load, Duration budget)
      : topology_(topology),
        load_(load.ForSearch()),
        longest_warm_up_(budget / kWarmUpsInBudget),
        start_(topology.primary().sandbox()->settings()) {}
  Observation Look() override { return Run({}, std::nullopt, nullptr); }
  std::optional<PairedRound> Play(const Settings& base, const Settings& other, size_t round,
                                  std::optional<uint64_t> memory) override {
    ++rounds_;
    std::array<std::optional<Observation>, 2> sides;
    const auto run = [&](size_t side, Scheduler& scheduler) {
      sides.at(side) =
          side == 0 ? Run(base, std::nullopt, &scheduler) : Run(other, memory, &scheduler);
    };
    PairBlocks blocks;
    try {
      blocks = turns_.Meet(run, 1 - round % 2).at("");
    } catch (const OverMemory&) {
      return std::nullopt;
    }
    PairedRound played{{sides[0].value(), sides[1].value()}};
    const Measurement& first = played.sides[0].measured;
    const Measurement& second = played.sides[1].measured;
    if (memory && played.sides[1].memory > *memory) return std::nullopt;
    const double by_counts =
        blocks.pairs() > 0 ? NoiseOfCounts(first, second) : NoiseWithoutSlices(first, second);
    played.ratio = {Ratio(second.PerSecond(), first.PerSecond()),
                    blocks.Noise(&Snapshot::PerSecond).value_or(by_counts)};
    return played;
  }

  Duration Spent() const override { return Clock::now() - began_; }

 private:
  Observation Run(const Settings& changes, std::optional<uint64_t> memory, Scheduler* scheduler) {
    SandboxSettings settings = start_;
    settings.options.Add(AsOptions(changes));
    TrialReport unused;
    const Recorder recorder{topology_.recorder().name, topology_.recorder().listener, unused,
                            /*keeps_series=*/false};
    std::optional<Observation> seen;
    topology_.RunOnCopy(settings, recorder, scheduler,
                        [&](Topology& copy) { seen = Measure(copy, memory); });
    return seen.value();
  }

  Observation Measure(Topology& copy, std::optional<uint64_t> memory) const {
    Trial trial(copy);
    trial.GetReady();
    const Pacing& load = load_.pacing;
    const std::unique_ptr<Sender> traffic = load_.Open(trial);
    const WarmUpResult warm_up =
        WarmUp(trial, traffic->Over(2 * rounds_), {load.warmup, longest_warm_up_, memory});

    if (memory && MemoryOf(trial.server(), start_pool_pages_) > *memory) throw OverMemory();

    Phase phase = traffic->Over(2 * rounds_ + 1);
    phase.lead.schedule = load.For(load.time, trial.setup().arrival_seed);
    const auto counters = traffic->ObserveCaches(phase);
    Result& row = trial.Measure(phase);
    traffic->Check(row);
    const Measurement& measured = row.measurement;
    if (measured.operations == 0)
      throw Failure("no transaction ended within --time; make it longer");
    Observation seen = Observation::Of(trial.server(), measured, *counters, start_pool_pages_);
    seen.outcome = traffic->Outcome();
    seen.is_steady = warm_up.is_steady;
    seen.row = row;
    return seen;
  }

  Topology& topology_;
  Load load_;
  Duration longest_warm_up_;
  SandboxSettings start_;
  uint64_t start_pool_pages_ = CacheLimits(topology_.primary().info()).pool_pages;
  PairScheduler turns_{topology_.setup().seed};
  uint64_t rounds_ = 0;
  Clock::time_point began_ = Clock::now();
};

const auto kRoundsBudgetFlag = kTuneBudgetFlag.WithDefault(8min);
const auto kRoundTimeFlag = kTimeFlag.WithDefault(3s);

const auto kTuneProfileFlag =
    flag::kProfile.OnlyWith("a mode that can be profiled, such as traffic",
                            [](const Arguments& /*given*/) { return false; });

constexpr auto kNotProfiled = WarningKind("not_profiled", "--mode tune is not profiled",
                                          "profile --mode traffic with its tuned.cnf");
constexpr auto kLessMemory = WarningKind(
    "less_memory",
    "two servers run at once, so on this machine each gets {memory} and not all of --memory-limit");

Settings RelaxationOf(const Server& server) {
  const NamedValues& settings = server.info().settings;
  Settings relaxation;
  if (server.suppresses_syncs()) return relaxation;
  if (settings.Number("innodb_flush_log_at_trx_commit") == 1)
    relaxation["innodb_flush_log_at_trx_commit"] = 2;
  if (settings.IsOn("log_bin") && settings.Number("sync_binlog") == 1)
    relaxation["sync_binlog"] = 0;
  return relaxation;
}

class TuneServer : public Strategy {
 public:
  explicit TuneServer(const Arguments& arguments)
      : Strategy(ReadApplication(arguments, kRoundTimeFlag)),
        budget_(arguments.Get(kRoundsBudgetFlag)),
        memory_(arguments.Find(kMemoryLimitFlag)),
        work_(WorkGoal::Read(arguments)) {}

  Needs needs() const override { return {.restarts = true, .effort = {budget_}}; }
  StrategyTraits traits() const override { return {.is_search = true, .works_on_copies = true}; }

  std::string Aim() const override {
    return fmt::format("settings that raise the rate, for up to {}{}", FormatDuration(budget_),
                       memory_ ? fmt::format(", within {} of memory", FormatBytes(*memory_)) : "");
  }

  void Run(Topology& topology) const override {
    Trial(topology).PrepareCatalog();
    if (topology.setup().profiler) topology.recorder().Warn(kNotProfiled);

    const SandboxSettings start = topology.primary().sandbox()->settings();
    const TuningPlan plan{.demand = DemandOf(topology),
                          .budget = budget_,
                          .work = work_,
                          .relaxation = sendable().needs().effect != Effect::kNone
                                            ? RelaxationOf(topology.primary())
                                            : Settings(),
                          .on_attempt = [&](const Attempt& attempt) {
                            topology.recorder().Note(Word(DescribeAttempt(attempt)));
                          }};
    topology.recorder().Note(
        fmt::format("Trying settings for up to {} (--tune-budget), within {} of memory",
                    FormatDuration(budget_), FormatBytes(plan.demand.memory)));
    SandboxTestbed testbed(topology, load().value(), budget_);
    const Tuning tuning = Tune(testbed, plan);
    topology.Restart(start);

    const Observation& best = BestOf(tuning);
    if (const auto objection = work_.Objection(best.outcome))
      GiveNoAnswer(topology, best.row, {}, best.outcome, *objection);
    Result basis = best.row;
    basis.measurement = best.measured;
    ReportTuning(tuning, plan, topology.RecordAnswer(basis));

    for (const Action& action : AdviseOnTuning(tuning, plan)) topology.recorder().Advise(action);
    topology.recorder().report.tuned_settings = tuning.kept;
    topology.recorder().report.option_file = WriteOptionFile(tuning, plan.demand);
  }

 private:
  Demand DemandOf(const Topology& topology) const {
    const Server& server = topology.primary();
    const uint64_t on_disk = AllocatedBytes(server.sandbox()->data_folder()).value_or(0);
    const uint64_t usable = FileSystem(server.sandbox()->folder()).Usable().bytes;
    if (2 * on_disk > usable)
      throw Failure(
          "tuning works on two copies of the data, of {} each, and the disk has {} to spare; use "
          "fewer --tenants, or a --sandbox-parent with more room",
          FormatBytes(on_disk), FormatBytes(usable));
    Demand demand = Demand::Of(topology, load().value(), topology.setup().spec.schemas());
    demand.data_bytes = Less(on_disk, demand.redo_bytes);
    demand.memory = MemoryToSpend(topology, demand.memory);
    return demand;
  }

  // Two topologies run at once, in place of the one that is there now.
  uint64_t MemoryToSpend(const Topology& topology, uint64_t available) const {
    const uint64_t most = available * 2 / 5;
    if (memory_ > most) topology.recorder().Warn(kLessMemory("memory"_a = as::Bytes(most)));

    return std::min(most, memory_.value_or(most));
  }

  Duration budget_;
  std::optional<uint64_t> memory_;
  WorkGoal work_;
};

}  // namespace

Mode TuneMode() {
  return {.name = "tune",
          .summary = "Try settings under the tenants' traffic, and write those that help",
          .flags = WithWorkloadFlags(
              {&kGoalErrorsFlag, &kMemoryLimitFlag, &kRoundsBudgetFlag, &kRoundTimeFlag}),
          .conditional = {&kTuneProfileFlag},
          .company = Company::kReplicaAndOperations,
          .make = Make<TuneServer>,
          .conclude_row = ConcludeTuning};
}

}  // namespace mtbench
