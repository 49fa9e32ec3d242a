#include "mtbench/observe/result.h"

namespace mtbench {

std::string Result::Label(std::string_view key) const {
  for (const auto& [name, value] : labels) {
    if (name == key) return value;
  }
  return "";
}

}  // namespace mtbench
