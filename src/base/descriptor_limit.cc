#include "mtbench/base/descriptor_limit.h"

#include <sys/resource.h>

#include "mtbench/base/error.h"

namespace mtbench {

void MakeRoomForSockets(size_t sockets) {
  constexpr size_t kForAllElse = 32;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t needed = sockets + kForAllElse;
  if (limit.rlim_cur >= needed) return;
  if (const rlimit raised{limit.rlim_max, limit.rlim_max};
      limit.rlim_max < needed || setrlimit(RLIMIT_NOFILE, &raised) != 0) {
    throw Refusal(
        "the connections need {0} file descriptors, and this process may have {1}; raise the hard "
        "limit (ulimit -Hn {0} as root, LimitNOFILE, limits.conf), or use fewer",
        needed, limit.rlim_max);
  }
}

}  // namespace mtbench
