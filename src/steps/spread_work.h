#pragma once

#include "mtbench/steps/lifecycle.h"
#include "mtbench/steps/load.h"

namespace mtbench {

// The kinds of work that ranks share. Each is plain data, from which every rank makes its phase by
// the same function.

struct CreationWork {
  Phase ShareOf(Trial& trial) const;

  IndexSet missing;      // Tables.
  IndexSet own_schemas;  // As for ScriptRunner.
  bool reconnect = false;
};

struct RemovalWork {
  Phase ShareOf(Trial& trial) const;

  RemovalOptions options;
  IndexSet items;  // Tables or schemas, as the options say.
};

using SpreadWork = std::variant<CreationWork, RemovalWork, Load>;

// Nothing if the trial has only one rank.
std::optional<Spread> SpreadOf(const Trial& trial, const SpreadWork& work);

}  // namespace mtbench
