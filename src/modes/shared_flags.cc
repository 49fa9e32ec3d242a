#include "modes/shared_flags.h"

namespace mtbench {

TimedLoad ReadTimedLoad(const Arguments& arguments) {
  const Duration time = arguments.Get(kTimeFlag);
  return {
      .time = time,
      .warmup = arguments.Find(kWarmupFlag).value_or(std::min(time, arguments.Get(kWarmupFlag))),
      .rate = arguments.Find(kRateFlag),
      .batch = arguments.Get(kBatchFlag),
      .connections = arguments.Find(kConnectionsFlag)};
}

RowAccess ReadRowAccess(const Arguments& arguments) {
  return {.op = arguments.Get(kOpFlag),
          .placement = arguments.Get(kPlacementFlag),
          .active = arguments.Find(kActiveFlag)};
}

Popularity ReadPopularity(const Arguments& arguments) {
  return {.distribution = arguments.Get(kDistributionFlag),
          .zipf_exponent = arguments.Get(kZipfExponentFlag),
          .pareto_share = arguments.Get(kParetoShareFlag) / 100};
}

WalkOptions ReadWalkOptions(const Arguments& arguments) {
  return {.reconnect = arguments.IsOn(kReconnectFlag), .bystander = arguments.IsOn(kBystanderFlag)};
}

RemovalOptions ReadRemovalOptions(const Arguments& arguments) {
  return {ReadWalkOptions(arguments), arguments.Get(kDropByFlag)};
}

}  // namespace mtbench
