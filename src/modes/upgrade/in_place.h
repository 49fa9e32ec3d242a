#pragma once

#include <string>
#include <vector>

#include "mtbench/server/node.h"

#include "modes/upgrade/stages.h"

namespace mtbench {

// The vendor's steps for an upgrade in place, in order. Borrows a node with a temporary sandbox.
class InPlaceUpgrade {
 public:
  InPlaceUpgrade(Node& node, ServerProgram newer, SandboxSettings settings)
      : node_(node),
        older_(node.dialect()),
        newer_(std::move(newer)),
        settings_(std::move(settings)) {}

  void ShutDown();
  pid_t Launch();
  void AwaitAnswer();
  bool needs_tool() const { return newer_.dialect.needs_upgrade_tool(); }
  std::vector<Stage> RunTool();

 private:
  Node& node_;
  Dialect older_;
  ServerProgram newer_;
  SandboxSettings settings_;
};

// Takes the user's options that `newer` does not know, and would not start with, out of `settings`.
// Gives their names.
std::vector<std::string> RemoveUnknownOptions(const ServerProgram& newer,
                                              SandboxSettings& settings);

}  // namespace mtbench
