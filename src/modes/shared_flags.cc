#include "modes/shared_flags.h"

namespace mtbench {

TimedLoad ReadTimedLoad(const Arguments& arguments, const Flag<Arrivals>& arrivals) {
  const Duration time = arguments.Get(kTimeFlag);
  return {
      .time = time,
      .warmup = arguments.Find(kWarmupFlag).value_or(std::min(time, arguments.Get(kWarmupFlag))),
      .rate = arguments.Find(kRateFlag),
      .arrivals = arguments.Get(arrivals),
      .batch = arguments.Get(kBatchFlag),
      .connections = arguments.Find(kConnectionsFlag)};
}

std::string_view LackOf(const TimedLoad& load, std::string_view flag) {
  return flag == kArrivalsFlag.name && !load.rate ? "--rate" : "";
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

std::string_view LackOf(const Popularity& popularity, std::string_view flag) {
  if (flag == kZipfExponentFlag.name && popularity.distribution != Distribution::kZipf)
    return "--distribution zipf";
  if (flag == kParetoShareFlag.name && popularity.distribution != Distribution::kPareto)
    return "--distribution pareto";
  return "";
}

WalkOptions ReadWalkOptions(const Arguments& arguments) {
  return {.reconnect = arguments.IsOn(kReconnectFlag), .bystander = arguments.IsOn(kBystanderFlag)};
}

RemovalOptions ReadRemovalOptions(const Arguments& arguments) {
  return {ReadWalkOptions(arguments), arguments.Get(kDropByFlag)};
}

}  // namespace mtbench
