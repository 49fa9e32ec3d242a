#include "mtbench/modes/mode.h"

#include "modes/operations.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

std::vector<Mode> WithCompany(std::vector<Mode> modes) {
  for (Mode& mode : modes) {
    if (mode.company == Company::kNone) continue;
    Extend(mode.flags, {&kReplicaFlag, &kReplicaThreadsFlag});
    if (mode.company == Company::kReplicaAndOperations) Extend(mode.flags, OperationFlags());
  }
  return modes;
}

}  // namespace

const AnyFlag* Mode::Takes(const AnyFlag& flag) const {
  const auto* own = FirstWith(flags, &AnyFlag::name, flag.name);
  return own == nullptr ? nullptr : *own;
}

const std::vector<Mode>& Modes() {
  static const std::vector<Mode> kModes = WithCompany(
      {CreateMode(), DropMode(), LifecycleMode(), FsyncMode(), AccessMode(), TrafficMode(),
       CapacityMode(), TuneMode(), CacheMode(), PingMode(), MetadataMode(), AlterMode(),
       GrowthMode(), RecoveryMode(), BackupMode(), UpgradeMode(), MoveMode(), ResetMode()});
  return kModes;
}

const Mode* FindMode(std::string_view name) {
  return FirstWith(Modes(), &Mode::name, ToLower(name));
}

Conclusions Conclude(const Rows& rows) {
  Conclusions conclusions;
  std::map<const Mode*, std::vector<const Row*>> by_mode;
  for (const Row& row : rows) {
    const Mode& mode = *FindMode(row.name().mode);
    by_mode[&mode].push_back(&row);
    ConcludeProblems(row, conclusions);
    ConcludePair(row, conclusions);
    if (!mode.paced.empty() && row.is_measured() && row.name().phase.empty())
      conclusions.AddPace(row, mode.paced);
    if (mode.conclude_row != nullptr && row.is_measured()) mode.conclude_row(row, conclusions);
    ConcludeImpact(row, conclusions);
    ConcludeMove(row, conclusions);
    ConcludeTimeSplit(row, conclusions);
    ConcludeLockWaits(row, conclusions);
  }
  for (const auto& [mode, its_rows] : by_mode) {
    if (mode->conclude_all != nullptr) mode->conclude_all(its_rows, conclusions);
    if (mode->scales != nullptr) ConcludeScaling(its_rows, *mode->scales, conclusions);
  }
  ConcludeReplicas(rows, conclusions);
  ConcludeChoices(rows, conclusions);
  return conclusions;
}

}  // namespace mtbench
