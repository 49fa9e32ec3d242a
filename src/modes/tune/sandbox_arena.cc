#include "modes/tune/sandbox_arena.h"

#include "mtbench/steps/warm_up.h"
#include "mtbench/trial/trial_copy.h"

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

SandboxArena::SandboxArena(Trial& trial, const Service& service, Duration budget)
    : trial_(trial),
      service_(service),
      longest_warm_up_(budget / kWarmUpsInBudget),
      start_(trial.node().sandbox()->settings()),
      start_pool_pages_(CacheLimits(trial.node().info()).pool_pages),
      turns_(trial.seed()) {}

Showing SandboxArena::Look() { return Run({}, std::nullopt, {}); }

std::optional<Bout> SandboxArena::Play(const Settings& base, const Settings& other, size_t round,
                                       std::optional<uint64_t> memory) {
  ++rounds_;
  std::array<std::optional<Showing>, 2> sides;
  const auto run = [&](size_t side, const Conductor& conductor) {
    sides.at(side) = side == 0 ? Run(base, std::nullopt, conductor) : Run(other, memory, conductor);
  };
  PairBlocks blocks;
  try {
    blocks = turns_.Meet(run, 1 - round % 2);
  } catch (const OverMemory&) {
    return std::nullopt;
  }
  Bout bout{{sides[0].value(), sides[1].value()}};
  const Measurement& first = bout.sides[0].measured;
  const Measurement& second = bout.sides[1].measured;
  if (memory && bout.sides[1].memory > *memory) return std::nullopt;
  bout.ratio = {Ratio(second.PerSecond(), first.PerSecond()),
                blocks.Noise(&Snapshot::PerSecond).value_or(NoiseOfCounts(first, second))};
  return bout;
}

Showing SandboxArena::Run(const Settings& changes, std::optional<uint64_t> memory,
                          const Conductor& conductor) {
  SandboxSettings settings = start_;
  for (const std::string& option : AsOptions(changes)) settings.options.push_back(option);
  TrialCopy copy(trial_, settings);
  Trial& trial = copy.trial();
  const TimedLoad& load = service_.load;
  load.Connect(trial);
  Traffic traffic(trial, service_.application);

  const uint64_t tenants = trial.spec().schemas();
  const Warmth warmth =
      WarmUp(trial, traffic.Over(tenants, 2 * rounds_), {load.warmup, longest_warm_up_, memory});
  if (memory && MemoryOf(trial.node(), start_pool_pages_) > *memory) throw OverMemory();

  Phase phase = traffic.Over(tenants, 2 * rounds_ + 1);
  phase.lead.schedule = load.For(load.time, trial.arrival_seed());
  const auto counters = traffic.ObserveCaches(phase);
  const Measurement measured = trial.Prepare(phase, conductor);
  if (rounds_ == 0) traffic.CheckTransactions();
  if (measured.operations == 0) throw Failure("no transaction ended within --time; make it longer");
  return {.server = trial.node().info(),
          .measured = measured,
          .outcome = traffic.Outcome(),
          .memory = MemoryOf(trial.node(), start_pool_pages_),
          .is_steady = warmth.is_steady,
          .caches = counters->RatesOver(measured.operations),
          .redo_bytes_per_second =
              Ratio(counters->RiseOf("Innodb_os_log_written"), Seconds(measured.elapsed)),
          .new_threads = Ratio(counters->RiseOf("Threads_created"), measured.operations)};
}

}  // namespace mtbench
