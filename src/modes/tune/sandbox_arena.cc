#include "modes/tune/sandbox_arena.h"

#include "mtbench/steps/warm_up.h"

namespace mtbench {
namespace {

// A first look and one confirmed change take seven warm-ups, and as many copies and starts.
constexpr int kWarmUpsInBudget = 16;

class OverMemory : public std::exception {};

// A pool takes its memory only as it fills, which on the user's server it will.
uint64_t MemoryOf(Node& node, uint64_t start_pool_pages) {
  const CacheLimits limits(node.info());
  const uint64_t added = limits.pool_pages - std::min(limits.pool_pages, start_pool_pages);
  const uint64_t free =
      ReadGlobalStatus(node.admin()).Number("Innodb_buffer_pool_pages_free").value_or(0);
  return node.local().ResidentBytes().value_or(0) + std::min(added, free) * limits.page_bytes;
}

}  // namespace

std::vector<std::string> AsOptions(const Settings& settings) {
  std::vector<std::string> options;
  options.reserve(settings.size());
  for (const auto& [name, value] : settings) {
    const bool is_size = value >= kMiB && value % kMiB == 0 && name.starts_with("innodb_");
    options.push_back(is_size ? fmt::format("{}={}M", name, value / kMiB)
                              : fmt::format("{}={}", name, value));
  }
  return options;
}

SandboxArena::SandboxArena(Topology& topology, const Load& load, Duration budget)
    : topology_(topology),
      load_(load),
      longest_warm_up_(budget / kWarmUpsInBudget),
      start_(topology.primary().sandbox()->settings()),
      start_pool_pages_(CacheLimits(topology.primary().info()).pool_pages),
      turns_(topology.setup().seed) {}

Showing SandboxArena::Look() { return Run({}, std::nullopt, nullptr); }

std::optional<Bout> SandboxArena::Play(const Settings& base, const Settings& other, size_t round,
                                       std::optional<uint64_t> memory) {
  ++rounds_;
  std::array<std::optional<Showing>, 2> sides;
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
  Bout bout{{sides[0].value(), sides[1].value()}};
  const Measurement& first = bout.sides[0].measured;
  const Measurement& second = bout.sides[1].measured;
  if (memory && bout.sides[1].memory > *memory) return std::nullopt;
  const double by_counts =
      blocks.pairs() > 0 ? NoiseOfCounts(first, second) : NoiseWithoutSlices(first, second);
  bout.ratio = {Ratio(second.PerSecond(), first.PerSecond()),
                blocks.Noise(&Snapshot::PerSecond).value_or(by_counts)};
  return bout;
}

Showing SandboxArena::Run(const Settings& changes, std::optional<uint64_t> memory,
                          Scheduler* scheduler) {
  SandboxSettings settings = start_;
  settings.options.Add(AsOptions(changes));
  TrialReport unused;
  const Recorder recorder{topology_.recorder().name, topology_.recorder().listener, unused,
                          /*keeps_series=*/false};
  std::optional<Showing> showing;
  topology_.RunOnCopy(settings, recorder, scheduler,
                      [&](Topology& copy) { showing = Measure(copy, memory); });
  return showing.value();
}

Showing SandboxArena::Measure(Topology& copy, std::optional<uint64_t> memory) const {
  Trial trial(copy);
  trial.GetReady();
  const Pacing& load = load_.pacing;
  trial.AddClientsUpTo(load.connections.value_or(0));
  Traffic traffic(trial, std::get<Application>(load_.work));
  const Warmth warmth =
      WarmUp(trial, traffic.Over(2 * rounds_), {load.warmup, longest_warm_up_, memory});

  if (memory && MemoryOf(trial.node(), start_pool_pages_) > *memory) throw OverMemory();

  Phase phase = traffic.Over(2 * rounds_ + 1);
  phase.lead.schedule = load.For(load.time, trial.setup().arrival_seed);
  const auto counters = traffic.ObserveCaches(phase);
  Result& row = trial.Measure(phase);
  traffic.Check(row);
  const Measurement& measured = row.measurement;
  if (measured.operations == 0) throw Failure("no transaction ended within --time; make it longer");
  return {.server = trial.node().info(),
          .measured = measured,
          .outcome = traffic.Outcome(),
          .memory = MemoryOf(trial.node(), start_pool_pages_),
          .is_steady = warmth.is_steady,
          .caches = counters->RatesOver(measured.operations),
          .redo_bytes_per_second =
              Ratio(counters->RiseOf("Innodb_os_log_written"), Seconds(measured.elapsed)),
          .new_threads = Ratio(counters->RiseOf("Threads_created"), measured.operations),
          .row = row};
}

}  // namespace mtbench
