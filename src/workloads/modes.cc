#include "mtbench/workloads/mode.h"

namespace mtbench {

// Each is defined in the file of its name.
Mode CreateMode(), DropMode(), LifecycleMode(), AccessMode(), CacheMode(), PingMode();

const std::vector<Mode>& Modes() {
  static const std::vector<Mode> kModes = {
      CreateMode(), DropMode(), LifecycleMode(), AccessMode(), CacheMode(), PingMode(),
  };
  return kModes;
}

}  // namespace mtbench
