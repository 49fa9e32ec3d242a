#include "cli/pairing_flags.h"

#include "cli/common_flags.h"
#include "mtbench/modes/mode.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {

std::optional<Pairing> ReadPairing(const Arguments& arguments) {
  if (!arguments.IsOn(flag::kPaired)) {
    if (arguments.Has(flag::kPrecision))
      throw UsageError("--precision has no effect without --paired; add that, or leave it out");
    return std::nullopt;
  }
  return Pairing{.precision = arguments.Get(flag::kPrecision) / 100,
                 .time = arguments.Get(kTimeFlag),
                 .cuts_work_short = arguments.Has(kTimeFlag)};
}

Arguments ForOneRound(Arguments arguments, const Pairing& pairing) {
  arguments.Erase(kTimeFlag);
  arguments.Add({{kTimeFlag, pairing.RoundTime()}, {kWarmupFlag, pairing.RoundTime() / 2}});

  return arguments;
}

void CheckPairs(const Options& options) {
  for (const Case& test : options.cases) {
    if (test.traits.is_search) {
      throw UsageError(
          "--mode {} is a search, whose steps differ from side to side, so --paired cannot match "
          "them; use "
          "--benchmark_repetitions",
          test.mode);
    }

    if (test.sandbox.folder) {
      throw UsageError(
          "one --sandbox folder holds one server's data, and --paired needs two; use "
          "--sandbox-parent");
    }
  }
  if (options.settings.own_server) {
    throw UsageError(
        "--paired starts a server for each side, again and again, so it cannot use yours; give the "
        "sandboxes your settings with --server-config, or use --benchmark_repetitions");
  }
}

void KeepWorkersApart(const Arguments& arguments, Options& options) {
  const CpuList all = AllowedCpus();
  if (arguments.Has(flag::kPin) || arguments.Has(flag::kServerCpus) || all.size() < 2) return;
  const auto border = all.begin() + std::max<ptrdiff_t>(1, std::ssize(all) / 4);
  for (Case& test : options.cases) {
    if (FindMode(test.mode)->Takes(kTimeFlag) == nullptr) continue;
    options.settings.worker_cpus = {all.begin(), border};
    test.sandbox.cpus = {border, all.end()};
  }
}

}  // namespace mtbench
