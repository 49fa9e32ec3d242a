#include "mtbench/base/error.h"

#include <cerrno>
#include <system_error>

namespace mtbench {

bool ChangesNothing(const std::exception& error) {
  return dynamic_cast<const UsageError*>(&error) != nullptr ||
         dynamic_cast<const Refusal*>(&error) != nullptr;
}

std::string ErrnoText() { return std::generic_category().message(errno); }

}  // namespace mtbench
