#include "mtbench/observe/capture.h"

#include "mtbench/base/helper_tool.h"
#include "mtbench/base/signals.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

std::vector<std::string> CaptureArguments(pid_t pid, const std::optional<fs::path>& folder,
                                          std::vector<std::string> more) {
  more.insert(more.end(), {"--controlled", "--pid", std::to_string(pid)});
  if (folder) more.insert(more.end(), {"--out", fs::absolute(*folder)});
  return more;
}

}  // namespace

Capture::Capture(std::string_view tool, pid_t pid, const std::optional<fs::path>& folder,
                 const std::vector<std::string>& more_arguments)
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
