#include "mtbench/base/error.h"

#include <cerrno>
#include <system_error>

namespace mtbench {

std::string ErrnoText() { return std::generic_category().message(errno); }

}  // namespace mtbench
