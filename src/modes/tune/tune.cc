#include <cmath>

#include "modes/all_modes.h"
#include "modes/tune/sandbox_arena.h"
#include "modes/tune/tuning_report.h"
#include "mtbench/base/control_group.h"
#include "mtbench/base/memory.h"
#include "mtbench/modes/shared_flags.h"
#include "mtbench/results/wording.h"

namespace mtbench {
namespace {

const auto kTuneBudgetFlag =
    Flag("tune-budget", takes::Time(), "How long to try settings, once the catalog is built")
        .WithDefault(std::chrono::minutes(8));
const auto kRoundTimeFlag = kTimeFlag.WithDefault(std::chrono::seconds(3));

const auto kTuneProfileFlag =
    flag::kProfile.OnlyWith("a mode that can be profiled, such as traffic",
                            [](const Arguments& /*given*/) { return false; });

constexpr auto kNotProfiled = WarningKind("not_profiled", "--mode tune is not profiled",
                                          "profile --mode traffic with its tuned.cnf");
constexpr auto kLessMemory = WarningKind(
    "less_memory",
    "two servers run at once, so on this machine each gets {memory} and not all of --memory-limit");

uint64_t RoutinesOf(const CatalogSpec& spec) {
  const auto is_routine = [](const TemplateObject& other) {
    return other.object.kind == ObjectKind::kProcedure ||
           other.object.kind == ObjectKind::kFunction;
  };
  uint64_t routines = 0;
  for (uint64_t schema = 0; schema < spec.schemas(); ++schema)
    routines += std::ranges::count_if(spec.TemplateOf(schema).others, is_routine);
  return routines;
}

Settings RelaxationOf(const Node& node) {
  const NamedValues& settings = node.info().settings;
  Settings relaxation;
  if (node.suppresses_syncs()) return relaxation;
  if (settings.Number("innodb_flush_log_at_trx_commit") == 1)
    relaxation["innodb_flush_log_at_trx_commit"] = 2;
  if (settings.IsOn("log_bin") && settings.Number("sync_binlog") == 1)
    relaxation["sync_binlog"] = 0;
  return relaxation;
}

class TuneServer : public Strategy {
 public:
  explicit TuneServer(const Arguments& arguments)
      : Strategy(Load{ReadPacing(arguments, kRoundTimeFlag), ReadApplication(arguments)}),
        budget_(arguments.Get(kTuneBudgetFlag)),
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
    SandboxArena arena(topology, load().value(), budget_);
    const Tuning tuning = Tune(arena, plan);
    topology.Restart(start);

    const Showing& best = BestOf(tuning);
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
    const Node& node = topology.primary();
    const SandboxSettings& sandbox = node.sandbox()->settings();
    const CatalogSpec& spec = topology.setup().spec;
    const uint64_t on_disk = AllocatedBytes(node.sandbox()->data_folder()).value_or(0);
    const uint64_t usable = FileSystem(node.sandbox()->folder()).Usable().bytes;
    if (2 * on_disk > usable) {
      throw Failure(
          "tuning works on two copies of the data, of {} each, and the disk has {} to spare; "
          "use fewer --tenants, or a --sandbox-parent with more room",
          FormatBytes(on_disk), FormatBytes(usable));
    }
    const uint64_t redo = RedoBytes(sandbox, node.dialect());
    const auto cpus = static_cast<uint64_t>(std::ceil(UsableCpus()));
    return {
        .tables = spec.tables,
        .schemas = spec.schemas(),
        .routines = sendable().needs().users_sql ? RoutinesOf(spec) : 0,
        .data_bytes = on_disk - std::min(on_disk, redo),
        .connections = load().value().pacing.connections.value_or(topology.recorder().name.threads),
        .cpus = sandbox.cpus.empty() ? cpus : std::min<uint64_t>(cpus, sandbox.cpus.size()),
        .descriptors =
            node.local().DescriptorCeiling().value_or(CacheLimits(node.info()).descriptors),
        .memory = MemoryToSpend(topology),
        .redo_bytes = redo};
  }

  // Two topologies run at once, in place of the one that is there now.
  uint64_t MemoryToSpend(const Topology& topology) const {
    const uint64_t available =
        AvailableMemoryBytes() + topology.primary().local().ResidentBytes().value_or(0);
    const uint64_t most = available * 2 / 5 / topology.servers();
    if (memory_ > most) topology.recorder().Warn({kLessMemory, {{"memory", as::Bytes(most)}}});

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
          .flags = WithApplicationFlags(
              {&kGoalErrorsFlag, &kMemoryLimitFlag, &kTuneBudgetFlag, &kRoundTimeFlag}),
          .conditional = {&kTuneProfileFlag},
          .company = Company::kReplicaAndOperations,
          .in_checkup = {{kTimeFlag, std::chrono::milliseconds(1500)},
                         {kTuneBudgetFlag, std::chrono::seconds(240)}},
          .make = Make<TuneServer>,
          .conclude_row = ConcludeTuning};
}

}  // namespace mtbench
