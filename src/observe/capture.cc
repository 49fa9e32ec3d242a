#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "mtbench/observe/profiling.h"

namespace mtbench {
namespace {

Strings CaptureArguments(pid_t pid, const std::optional<fs::path>& folder, Strings more) {
  Extend(more, {"--controlled", "--pid", std::to_string(pid)});
  if (folder) Extend(more, {"--out", fs::absolute(*folder)});
  return more;
}

constexpr Metric kSyncsByKind{"{}_syncs_per_op", kNumber, kLower, "{} syncs/op"};
constexpr FindingKind kSyncsTraced{"traced_syncs", "Traced syncs", "{syncs} per {unit}{by_kind}"};

}  // namespace

Capture::Capture(std::string_view tool, pid_t pid, const std::optional<fs::path>& folder,
                 const Strings& more_arguments)
    : tool_(tool), process_(ToolCommand(tool, CaptureArguments(pid, folder, more_arguments))) {
  if (!Await("ready", kPatienceForAnswer)) throw Complaint();
}

std::string Capture::Finish() {
  Await({}, kPatienceForTool);
  if (process_.Wait(kPatienceForTool) != 0) throw Complaint();
  return output_;
}

void Capture::Ask(std::string_view request, std::string_view answer) {
  process_.WriteLine(request);
  if (!Await(answer, kPatienceForAnswer)) throw Complaint();
}

bool Capture::Await(std::string_view answer, Duration patience) {
  for (const auto deadline = Clock::now() + patience; Clock::now() < deadline;) {
    ThrowIfInterrupted();
    const bool ended = process_.Wait({}).has_value();
    const std::optional<std::string> line = process_.ReadLine(100ms);
    if (line && !answer.empty() && *line == answer) return true;
    if (line) output_ += *line + "\n";
    if (!line && ended) break;
  }
  return false;
}

Failure Capture::Complaint() const {
  return Failure("the capture by tools/{} failed: {}", tool_,
                 output_.empty() ? "it gave no answer" : Trim(output_));
}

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
  const std::string output = Finish();
  const auto json = nlohmann::json::parse(output.substr(output.find('{')));
  syncs_ = {.by_kind = json.at("by_kind"),
            .total = json.at("total"),
            .awaited = json.at("awaited"),
            .awaited_us = json.at("awaited_us"),
            .busy_us = json.at("busy_us")};

  Strings kinds;
  for (const auto& [kind, count] : syncs_.by_kind) {
    result.figures.Set(kSyncsByKind, result.PerOperation(count), {kind});
    kinds.push_back(fmt::format("{} {}", kind, FormatNumber(result.PerOperation(count))));
  }
  result.figures.Set(kSyncsByKind, result.figures.Find(metric::kSyncs), {"counted"});
  result.figures.Set(metric::kSyncs, result.PerOperation(syncs_.total));
  result.Add(kSyncsTraced("syncs"_a = as::Number(result.PerOperation(syncs_.total)),
                          "unit"_a = result.unit,
                          "by_kind"_a = kinds.empty() ? "" : ": " + Join(kinds, ", ")));
}

}  // namespace mtbench
