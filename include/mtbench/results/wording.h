#pragma once

#include <string>
#include <string_view>

#include "mtbench/results/finding.h"

namespace mtbench {

// The one place where a finding becomes words: its sentence and its action, then its details.
std::string Word(const Finding& finding);
std::string WordAction(const Finding& finding);  // Empty if it has none.

// To stand right after a figure.
inline std::string_view BusyMark(bool machine_busy) {
  return machine_busy ? " (busy machine)" : "";
}

}  // namespace mtbench
