#pragma once

#include <memory>

#include "mtbench/modes/mode.h"

namespace mtbench {

// Each is defined in the file of its name.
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
std::unique_ptr<Workload> Make(const Arguments& arguments) {
  return std::make_unique<Implementation>(arguments);
}

}  // namespace mtbench
