#include "mtbench/workloads/mode.h"

namespace mtbench {

// Each is defined in the file of its name, which a unity build may put before this one.
// NOLINTBEGIN(readability-redundant-declaration)
Mode CreateMode();
Mode DropMode();
Mode LifecycleMode();
Mode FsyncMode();
Mode AccessMode();
Mode CacheMode();
Mode PingMode();
Mode MetadataMode();
Mode AlterMode();
Mode GrowthMode();
Mode RecoveryMode();
// NOLINTEND(readability-redundant-declaration)

const std::vector<Mode>& Modes() {
  static const std::vector<Mode> kModes = {
      CreateMode(), DropMode(),     LifecycleMode(), FsyncMode(),  AccessMode(),  CacheMode(),
      PingMode(),   MetadataMode(), AlterMode(),     GrowthMode(), RecoveryMode()};
  return kModes;
}

}  // namespace mtbench
