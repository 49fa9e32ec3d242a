#include "mtbench/base/helper_tool.h"

#include <unistd.h>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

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

}  // namespace

Command ToolCommand(std::string_view name, const std::vector<std::string>& arguments) {
  Command command{.arguments = {FindHelperTool(name)}, .end_signal = SIGTERM};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

std::optional<std::string> RunHelperTool(std::string_view name,
                                         const std::vector<std::string>& arguments) {
  const bool only_checks = arguments.front().starts_with("--check");
  const Completed completed =
      RunToEnd(ToolCommand(name, arguments), only_checks ? kPatienceForAnswer : kPatienceForTool);
  if (completed.succeeded) return std::nullopt;
  if (Trim(completed.output).empty()) return fmt::format("tools/{} gave no answer", name);
  return std::string(Trim(completed.output));
}

}  // namespace mtbench
