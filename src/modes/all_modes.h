#pragma once

#include <memory>

#include "mtbench/modes/mode.h"

namespace mtbench {

// Each is defined in the file or the folder of its name, or else in load.cc.
Mode CreateMode();
Mode DropMode();
Mode LifecycleMode();
Mode FsyncMode();
Mode AccessMode();
Mode TrafficMode();
Mode CapacityMode();
Mode TuneMode();
Mode CacheMode();
Mode PingMode();
Mode MetadataMode();
Mode AlterMode();
Mode GrowthMode();
Mode RecoveryMode();
Mode BackupMode();
Mode UpgradeMode();
Mode ResetMode();

template <typename Implementation>
std::unique_ptr<Strategy> Make(const Arguments& arguments) {
  return std::make_unique<Implementation>(arguments);
}

}  // namespace mtbench
