#pragma once

#include "mtbench/steps/row_access.h"
#include "mtbench/steps/traffic.h"

namespace mtbench {

// Sends DO 1: the floor of client, transport and dispatch.
struct Ping {};

// What the workers send, and how. It is plain data, so that it can go to another machine.
struct Load {
  std::string Encode() const;
  static Load Decode(std::string_view bytes);  // Throws Failure.

  // What the planner asks, and what opens it.
  std::shared_ptr<const Sendable> AsPart() const;

  Pacing pacing;
  std::variant<Ping, RowAccess, Application> work;
};

}  // namespace mtbench
