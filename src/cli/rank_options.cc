#include "cli/common_flags.h"
#include "cli/options.h"

namespace mtbench {
namespace {

// On any other machine, that would be another server or none.
bool IsOfThisMachine(const std::string& host) {
  return host.empty() || IsOneOf(host, {"localhost", "::1"}) || host.starts_with("127.");
}

void RefuseServerOutOfReach(const Ranks& ranks, const std::optional<Endpoint>& server) {
  if (server && !IsOfThisMachine(server->host)) return;
  for (size_t rank = 1; rank < ranks.size(); ++rank) {
    if (!ranks.ShareMachine(0, rank))
      throw UsageError(
          "{} cannot reach {}, which is only on {}; give --host an address that all can",
          ranks.Describe(rank), server ? server->Describe() : "a sandbox", ranks.HostOf(0));
  }
}

void ShareOutWorkers(const Arguments& arguments, size_t ranks, Case& test, Strings& warnings) {
  const std::optional<size_t> connections = test.asked_connections();
  if (connections.value_or(ranks) < ranks)
    throw UsageError("the load has {}, and each of the {} ranks needs one; raise --connections",
                     FormatCountOf(*connections, "connection"), ranks);
  test.ranks = ranks;
  if (!arguments.Has(flag::kThreads)) {
    test.threads = std::min(test.threads * ranks, connections.value_or(SIZE_MAX));
  } else if (test.threads < ranks) {
    test.threads = ranks;
    warnings.push_back(fmt::format(
        "--threads is raised to {}, since it counts those of all ranks, and each needs one",
        ranks));
  }
}

std::string ListModesOnRanks() {
  Strings names;
  for (const Mode& mode : Modes()) {
    if (mode.runs_on_ranks) names.emplace_back(mode.name);
  }
  return Join(names, ", ");
}

}  // namespace

void FitToRanks(const CommandLine& line, const Ranks& ranks, Options& options) {
  if (options.settings.pairing)
    throw UsageError("--paired takes turns on one machine; start it without mpirun");
  RefuseServerOutOfReach(ranks, options.settings.own_server);
  Strings alone;
  for (Case& test : options.cases) {
    if (FindMode(test.mode)->runs_on_ranks && !test.needs.one_rank) {
      ShareOutWorkers(line.arguments, ranks.size(), test, options.warnings);
    } else {
      AddOnce(alone, test.mode + (test.operations.empty() ? "" : " with its --meanwhile"));
    }
  }
  if (!Includes(options.cases, ranks.size(), &Case::ranks))
    throw UsageError("--mode {} runs on one machine; start it without mpirun. Ranks can share {}",
                     Join(alone, ", "), ListModesOnRanks());
  if (!alone.empty())
    options.warnings.push_back(fmt::format("rank 0 runs {} by itself", Join(alone, ", ")));
  if (line.has_typed_password)
    options.warnings.emplace_back(
        "the password has left the ranks' command lines, but that of the launcher still shows it; "
        "put it into an option file on the machine of rank 0");
}

}  // namespace mtbench
