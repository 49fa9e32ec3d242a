#pragma once

#include <string>
#include <vector>

#include "modes/upgrade/stages.h"
#include "mtbench/server/node.h"
#include "mtbench/server/server_vocabulary.h"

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

// Takes the options that a newer server does not know out of `settings`. Gives the names of those
// that would keep it from starting, among them lines of --server-config that no sandbox gets.
std::vector<std::string> RemoveUnknownOptions(const ServerVocabulary& newer,
                                              SandboxSettings& settings);

}  // namespace mtbench
