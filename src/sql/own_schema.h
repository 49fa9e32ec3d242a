#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/sql/script.h"

namespace mtbench {

// The name that a script has for its own schema.
struct OwnSchema {
  // The schema that its first object goes into. If it does not say, the first one that it
  // qualifies the name of one of its own objects with. Empty if there is none either.
  static OwnSchema Of(const std::vector<ScriptStatement>& script);

  bool Is(std::string_view other) const;

  std::string name;
  bool is_guessed = false;  // No USE or CREATE DATABASE names it.
};

}  // namespace mtbench
