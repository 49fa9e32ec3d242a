#include "cli/pairing_flags.h"

#include "mtbench/modes/mode.h"
#include "mtbench/modes/time_flags.h"

#include "cli/common_flags.h"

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
  const auto set = [&](const AnyFlag& flag, Duration time) {
    arguments.Set(flag, {fmt::format("{}ms", std::llround(Micros(time) / 1000))});
  };
  set(kTimeFlag, pairing.RoundTime());
  if (!arguments.Has(kWarmupFlag)) set(kWarmupFlag, pairing.RoundTime() / 2);
  return arguments;
}

void CheckPairs(const Options& options) {
  for (const Case& test : options.cases) {
    if (!test.needs.takes_turns) {
      throw UsageError(
          "--paired works with access, ping, create, drop, alter, and traffic without --meanwhile; "
          "for anything else, use --benchmark_repetitions");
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
