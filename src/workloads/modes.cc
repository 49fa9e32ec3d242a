#include "mtbench/workloads/mode.h"

namespace mtbench {

// Each is defined in the file of its name.
Mode CreateMode(), DropMode(), LifecycleMode(), FsyncMode(), AccessMode(), CacheMode(), PingMode(),
    MetadataMode(), AlterMode(), GrowthMode(), RecoveryMode();

const std::vector<Mode>& Modes() {
  static const std::vector<Mode> kModes = {
      CreateMode(), DropMode(),     LifecycleMode(), FsyncMode(),  AccessMode(),   CacheMode(),
      PingMode(),   MetadataMode(), AlterMode(),     GrowthMode(), RecoveryMode(),
  };
  return kModes;
}

}  // namespace mtbench
