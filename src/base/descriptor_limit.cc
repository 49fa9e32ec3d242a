#include "mtbench/base/descriptor_limit.h"

#include <sys/resource.h>

#include <algorithm>

#include "mtbench/base/error.h"

namespace mtbench {

size_t RaiseDescriptorLimit(size_t wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{std::clamp<rlim_t>(wanted, limit.rlim_cur, limit.rlim_max), limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

void MakeRoomForSockets(size_t sockets) {
  constexpr size_t kForAllElse = 32;
  const size_t needed = sockets + kForAllElse;
  if (const size_t allowed = RaiseDescriptorLimit(std::max(needed, kAmpleDescriptors));
      allowed < needed) {
    throw Refusal(
        "the connections need {0} file descriptors, and this process may have {1}; raise the hard "
        "limit (ulimit -Hn {0} as root, LimitNOFILE, limits.conf), or use fewer",
        needed, allowed);
  }
}

}  // namespace mtbench
