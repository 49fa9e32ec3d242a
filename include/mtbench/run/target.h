#pragma once

#include <memory>
#include <optional>
#include <string>

#include "mtbench/cli/plan.h"
#include "mtbench/report/console.h"
#include "mtbench/run/sandbox_plan.h"

namespace mtbench {

// The server that cases run on: the user's own, or a sandbox that lives as long as this object.
class Target {
 public:
  // `extra_options` go to a sandbox before the user's own.
  Target(const Plan& plan, const Case& test, const std::vector<std::string>& extra_options,
         Console& console);

  const Endpoint& endpoint() const { return sandbox_ ? sandbox_->endpoint() : *own_server_; }
  Sandbox* sandbox() { return sandbox_.get(); }
  Layout auto_layout() const { return auto_layout_; }

 private:
  std::optional<Endpoint> own_server_;
  std::unique_ptr<Sandbox> sandbox_;
  Layout auto_layout_ = Layout::kFile;
};

}  // namespace mtbench
