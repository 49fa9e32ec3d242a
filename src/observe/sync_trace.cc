#include "mtbench/observe/sync_trace.h"

#include <fcntl.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include "mtbench/base/signals.h"

namespace mtbench {

std::optional<Duration> ProbeSyncLatency(const fs::path& folder) {
  constexpr int kMostSyncs = 500;
  constexpr std::chrono::seconds kLongest(1);
  const FileDescriptor scratch(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  const std::string block(4 * kKiB, 'x');
  Duration total{};
  int syncs = 0;
  for (; syncs < kMostSyncs && total < kLongest; ++syncs) {
    ThrowIfInterrupted();
    if (!scratch || !scratch.Write(block)) return std::nullopt;
    const auto before = Clock::now();
    if (fdatasync(scratch.get()) != 0) return std::nullopt;
    total += Clock::now() - before;
  }
  return total / syncs;
}

std::optional<std::string> SyncTrace::Obstacle() {
  try {
    return RunHelperTool("syncs", {"--check"});
  } catch (const Refusal& not_found) {
    return not_found.what();
  }
}

void SyncTrace::Report(Result& result) {
  const std::string output = capture_.Finish();
  const auto json = nlohmann::json::parse(output.substr(output.find('{')));
  syncs_ = {.by_kind = json.at("by_kind"),
            .total = json.at("total"),
            .awaited = json.at("awaited"),
            .awaited_us = json.at("awaited_us"),
            .busy_us = json.at("busy_us")};

  std::vector<std::string> kinds;
  for (const auto& [kind, count] : syncs_.by_kind) {
    result.counters[kind + "_syncs_per_op"] = result.PerOperation(count);
    kinds.push_back(fmt::format("{} {}", kind, FormatNumber(result.PerOperation(count))));
  }
  if (result.counters.contains("syncs_per_op"))
    result.counters["counted_syncs_per_op"] = result.counters["syncs_per_op"];
  result.counters["syncs_per_op"] = result.PerOperation(syncs_.total);
  result.findings.push_back(
      {"Traced syncs", fmt::format("{} per {}{}{}", FormatNumber(result.PerOperation(syncs_.total)),
                                   result.unit, kinds.empty() ? "" : ": ", Join(kinds, ", "))});
}

}  // namespace mtbench
