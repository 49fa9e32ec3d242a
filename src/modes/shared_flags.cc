#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

const auto kReachFlag =
    Flag("reach", takes::OneOf("HOW", kReaches),
         "use: change schema on a pooled connection; connect: log in for each transaction")
        .WithDefault(Reach::kUse)
        .AsList();
const auto kPreparedFlag =
    Flag("prepared", takes::Nothing(), "Use server-side prepared statements");
const auto kPreparedCacheFlag =
    Flag("prepared-cache", takes::Count(1, 4096), "How many of them a connection keeps")
        .WithDefault(256)
        .AsList()
        .OnlyWith("--prepared", [](const Arguments& given) { return given.IsOn(kPreparedFlag); });

}  // namespace

Pacing ReadPacing(const Arguments& arguments, const Flag<Duration>& time,
                  const Flag<Arrivals>& arrivals) {
  const Duration warmup = std::min(arguments.Get(time), arguments.Get(kWarmupFlag));
  return {.time = arguments.Get(time),
          .warmup = arguments.Find(kWarmupFlag).value_or(warmup),
          .arrivals = arguments.Get(arrivals),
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

std::vector<const AnyFlag*> WithApplicationFlags(std::vector<const AnyFlag*> own) {
  own.insert(own.end(),
             {&kWorkloadFlag, &kWarmupFlag, &kConnectionsFlag, &kReachFlag, &kPreparedFlag,
              &kPreparedCacheFlag, &kDistributionFlag, &kZipfExponentFlag, &kParetoShareFlag});
  return own;
}

Application ReadApplication(const Arguments& arguments) {
  Application application{.reach = arguments.Find(kReachFlag),
                          .popularity = ReadPopularity(arguments)};
  if (const auto file = arguments.Find(kWorkloadFlag))
    application.script =
        std::make_shared<WorkloadScript>(ReadSqlFile(*file, "--workload file"), file->string());
  if (arguments.IsOn(kPreparedFlag)) application.prepared = arguments.Get(kPreparedCacheFlag);
  return application;
}

WalkOptions ReadWalkOptions(const Arguments& arguments) {
  return {.reconnect = arguments.IsOn(kReconnectFlag), .bystander = arguments.IsOn(kBystanderFlag)};
}

RemovalOptions ReadRemovalOptions(const Arguments& arguments) {
  return {ReadWalkOptions(arguments), arguments.Get(kDropByFlag)};
}

}  // namespace mtbench
