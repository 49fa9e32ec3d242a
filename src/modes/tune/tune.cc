#include <cmath>

#include "modes/all_modes.h"
#include "modes/tune/sandbox_arena.h"
#include "modes/tune/tuning_report.h"
#include "mtbench/base/control_group.h"
#include "mtbench/base/memory.h"
#include "mtbench/results/wording.h"

namespace mtbench {
namespace {

const auto kTuneBudgetFlag =
    Flag("tune-budget", takes::Time(), "How long to try settings, once the catalog is built")
        .WithDefault(std::chrono::minutes(8));
const auto kRoundTimeFlag = kTimeFlag.WithDefault(std::chrono::seconds(3));

uint64_t RoutinesOf(const CatalogSpec& spec) {
  if (!spec.has_tenants()) return 0;
  const auto is_routine = [](const TemplateObject& other) {
    return other.object.kind == ObjectKind::kProcedure ||
           other.object.kind == ObjectKind::kFunction;
  };
  return spec.schemas() *
         std::count_if(spec.design->others.begin(), spec.design->others.end(), is_routine);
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

class TuneServer : public TenantLoad {
 public:
  explicit TuneServer(const Arguments& arguments)
      : TenantLoad(Service::ReadUnpaced(arguments, kRoundTimeFlag)),
        budget_(arguments.Get(kTuneBudgetFlag)),
        memory_(arguments.Find(kMemoryLimitFlag)),
        work_(WorkGoal::Read(arguments)) {}

  Needs needs() const override {
    Needs needs = TenantLoad::needs();
    needs.writes = false;  // Only copies are written to.
    needs.trusts_census = false;
    needs.effort.time = budget_;
    return needs;
  }

  std::string Aim() const override {
    return fmt::format("settings that raise the rate, for up to {}{}", FormatDuration(budget_),
                       memory_ ? fmt::format(", within {} of memory", FormatBytes(*memory_)) : "");
  }

  std::string_view Lacks(std::string_view flag) const override {
    return flag == flag::kProfile.name ? "a mode that can be profiled, such as traffic"
                                       : TenantLoad::Lacks(flag);
  }

  void Check(const CatalogSpec& spec, const Prospect& prospect) const override {
    if (!prospect.sandbox) {
      throw Refusal(
          "--mode tune restarts servers, so it runs in a sandbox only; give your server's "
          "my.cnf as --server-config");
    }
    TenantLoad::Check(spec, prospect);
  }

  void Run(Trial& trial) const override {
    if (trial.setup().profiler)
      trial.Warn("--mode tune is not profiled; profile --mode traffic with its tuned.cnf");
    const SandboxSettings start = trial.node().sandbox()->settings();
    const TuningPlan plan{
        .demand = DemandOf(trial),
        .budget = budget_,
        .work = work_,
        .relaxation = service().application.writes() ? RelaxationOf(trial.node()) : Settings(),
        .on_attempt = [&](const Attempt& attempt) { trial.Note(Word(DescribeAttempt(attempt))); }};
    trial.Note(fmt::format("Trying settings for up to {} (--tune-budget), within {} of memory",
                           FormatDuration(budget_), FormatBytes(plan.demand.memory)));
    SandboxArena arena(trial, service(), budget_);
    const Tuning tuning = Tune(arena, plan);
    trial.Restart(start);

    const TrafficOutcome& outcome = BestOf(tuning).outcome;
    if (const auto objection = work_.Objection(outcome))
      GiveNoAnswer(trial, {}, outcome, *objection);
    ReportTuning(tuning, plan, trial.Record("", "transaction", BestOf(tuning).measured));
    for (const Action& action : AdviseOnTuning(tuning, plan)) trial.Advise(action);
    trial.Recommend(AsOptions(tuning.kept), WriteOptionFile(tuning, plan.demand));
  }

 private:
  Demand DemandOf(Trial& trial) const {
    const Node& node = trial.node();
    const SandboxSettings& sandbox = node.sandbox()->settings();
    const CatalogSpec& spec = trial.spec();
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
    return {.tables = spec.tables,
            .schemas = spec.schemas(),
            .routines = service().application.script ? RoutinesOf(spec) : 0,
            .data_bytes = on_disk - std::min(on_disk, redo),
            .connections = service().ConnectionsIn(trial),
            .cpus = sandbox.cpus.empty() ? cpus : std::min<uint64_t>(cpus, sandbox.cpus.size()),
            .descriptors =
                node.local().DescriptorCeiling().value_or(CacheLimits(node.info()).descriptors),
            .memory = MemoryToSpend(trial),
            .redo_bytes = redo};
  }

  // Two servers run at once, in place of the one that is there now.
  uint64_t MemoryToSpend(Trial& trial) const {
    const uint64_t available =
        AvailableMemoryBytes() + trial.node().local().ResidentBytes().value_or(0);
    const uint64_t most = available * 2 / 5;
    if (memory_ > most) {
      trial.Warn(fmt::format(
          "two servers run at once, so on this machine each gets {} and not all of --memory-limit",
          FormatBytes(most)));
    }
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
          .flags = Service::FlagsAfter(
              {&kGoalErrorsFlag, &kMemoryLimitFlag, &kTuneBudgetFlag, &kRoundTimeFlag}),
          .make = Make<TuneServer>,
          .conclude_row = ConcludeTuning};
}

}  // namespace mtbench
