#include "modes/upgrade/in_place.h"

#include <algorithm>

#include "mtbench/server/tool_login.h"

namespace mtbench {

void InPlaceUpgrade::ShutDown() {
  // A slow one leaves nothing in logs and buffers whose format the new program may not read.
  node_.admin().Execute("SET GLOBAL innodb_fast_shutdown=0");
  if (!node_.sandbox()->Stop())
    throw Failure("the old server's shutdown failed, or made no progress within --timeout");
}

pid_t InPlaceUpgrade::Launch() {
  Sandbox& sandbox = *node_.sandbox();
  sandbox.Reconfigure(settings_);
  sandbox.ReplaceProgram(newer_);
  return sandbox.Launch();
}

void InPlaceUpgrade::AwaitAnswer() {
  node_.sandbox()->AwaitAnswer();
  node_.Reconnect();
}

std::vector<Stage> InPlaceUpgrade::RunTool() {
  // For the same version it would do nothing, and there would be nothing to rehearse.
  std::vector<std::string> options;
  if (older_ == newer_.dialect) options.emplace_back("force");
  const ToolLogin login(node_.endpoint());
  Command command = login.For(newer_.FindTool(Tool::kUpgrade), newer_.dialect, options);
  command.environment.push_back(node_.sandbox()->TemporaryFolderVariable());
  ToolStages stages;
  RunPatiently(command, "the upgrade tool failed", node_.sandbox()->LimitForTool(),
               [&](const std::string& line) { stages.Read(line, Clock::now()); });
  return stages.Finish(Clock::now());
}

std::vector<std::string> RemoveUnknownOptions(const ServerVocabulary& newer,
                                              SandboxSettings& settings) {
  std::vector<std::string> names;
  const auto judge = [&](const std::string& written) {
    const std::string name = ReplaceAll(ToLower(written), "-", "_");
    if (!name.starts_with("loose_") && !newer.Find(name) && std::ranges::count(names, name) == 0)
      names.push_back(name);
  };
  for (const auto& [group, name] : settings.config_lines) {
    if (newer.Reads(group)) judge(name);
  }
  for (const ServerOption& option : settings.options) judge(option.name());

  const auto is_unknown = [&](const ServerOption& option) {
    return !option.name().starts_with("loose_") && !newer.Find(option.name());
  };
  std::erase_if(settings.config_options, is_unknown);
  std::erase_if(settings.options, is_unknown);
  return names;
}

}  // namespace mtbench
