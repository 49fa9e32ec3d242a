#include "mtbench/observe/helper_tool.h"

#include <unistd.h>

#include "mtbench/base/signals.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

// Unwinding a long capture with DWARF takes minutes.
constexpr std::chrono::minutes kPatience(30);
// For a tool to start or to obey, on a loaded machine. The tools give up on a stuck bpftrace or
// perf after 10 s.
constexpr std::chrono::seconds kPatienceForAnswer(60);

Command ToolCommand(std::string_view name, const std::vector<std::string>& arguments) {
  Command command{.arguments = {FindHelperTool(name)}, .end_signal = SIGTERM};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

std::vector<std::string> CaptureArguments(pid_t pid, const std::optional<fs::path>& folder,
                                          std::vector<std::string> more) {
  more.insert(more.end(), {"--controlled", "--pid", std::to_string(pid)});
  if (folder) more.insert(more.end(), {"--out", fs::absolute(*folder)});
  return more;
}

}  // namespace

fs::path FindHelperTool(std::string_view name) {
  const fs::path here = fs::canonical("/proc/self/exe").parent_path();
  for (const fs::path& tool : {here / fmt::format("mtbench-{}", name), here / ".." / "tools" / name,
                               fs::path(MTBENCH_SOURCE_TOOLS) / name}) {
    if (access(tool.c_str(), X_OK) == 0) return tool;
  }
  throw Refusal(
      "cannot find tools/{0} or mtbench-{0}; run mtbench from its checkout, or install it with "
      "`cmake --install`",
      name);
}

std::optional<std::string> RunHelperTool(std::string_view name,
                                         const std::vector<std::string>& arguments) {
  const bool only_checks = arguments.front().starts_with("--check");
  const Completed completed =
      RunToEnd(ToolCommand(name, arguments), only_checks ? kPatienceForAnswer : kPatience);
  if (completed.succeeded) return std::nullopt;
  if (Trim(completed.output).empty()) return fmt::format("tools/{} gave no answer", name);
  return std::string(Trim(completed.output));
}

Capture::Capture(std::string_view tool, pid_t pid, const std::optional<fs::path>& folder,
                 const std::vector<std::string>& more_arguments)
    : tool_(tool), process_(ToolCommand(tool, CaptureArguments(pid, folder, more_arguments))) {
  if (!Await("ready", kPatienceForAnswer)) throw Complaint();
}

std::string Capture::Finish() {
  Await({}, kPatience);
  if (process_.Wait(kPatience) != 0) throw Complaint();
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
    const std::optional<std::string> line = process_.ReadLine(std::chrono::milliseconds(100));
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

}  // namespace mtbench
