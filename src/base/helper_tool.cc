#include "mtbench/base/helper_tool.h"

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

// `installed` is relative to the program, and `in_source` to the source tree.
fs::path FindShipped(const fs::path& installed, const fs::path& in_source) {
  const fs::path here = fs::canonical("/proc/self/exe").parent_path();
  for (const fs::path& file :
       {here / installed, here / ".." / in_source, MTBENCH_SOURCE / in_source}) {
    if (IsReadable(file)) return file.lexically_normal();
  }
  throw Refusal(
      "cannot find {} or {}; run mtbench from its checkout, or install it with "
      "`cmake --install`",
      in_source.string(), installed.string());
}

}  // namespace

fs::path FindExample(std::string_view name) {
  return FindShipped(fs::path("../share/mtbench/tenants") / name, fs::path("bench/tenants") / name);
}

Command ToolCommand(std::string_view name, const std::vector<std::string>& arguments) {
  const fs::path tool = FindShipped(fmt::format("mtbench-{}", name), fs::path("tools") / name);
  Command command{.arguments = {tool}, .end_signal = SIGTERM};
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
