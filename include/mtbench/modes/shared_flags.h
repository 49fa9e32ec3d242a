#pragma once

#include "mtbench/flags/flags.h"
#include "mtbench/steps/load.h"
#include "mtbench/steps/removing.h"

namespace mtbench {

// The flags that several modes take, but not all, and the options that they make.

inline const auto kTimeFlag = Flag("time", takes::Time(),
                                   "How long to measure; for cache each point, for metadata each "
                                   "query, with --paired each side")
                                  .WithDefault(std::chrono::seconds(10));
inline const auto kWarmupFlag =
    Flag("warmup", takes::Time({}),
         "Unmeasured load before that; no longer than --time, unless given")
        .WithDefault(std::chrono::seconds(2));
inline const auto kRateFlag =
    Flag("rate", takes::Real("N", 0.001, 1e9),
         "Operations a second in all, in an open loop; without it, as fast as possible")
        .AsList();
inline const auto kArrivalsFlag =
    Flag("arrivals", takes::OneOf("HOW", kArrivals),
         "At a rate: poisson, at random as from independent users; or even, with equal gaps")
        .WithDefault(Arrivals::kPoisson)
        .AsList();

inline const auto kConnectionsFlag =
    Flag("connections", takes::Count(1, 20'000),
         "Connections in all, shared out among the threads; without it, one each")
        .AsList();
inline const auto kBatchFlag =
    Flag("batch", takes::Count(1, 4096), "Statements per round trip").WithDefault(1);
// From all those but --rate and --batch, with a mode's own defaults.
Pacing ReadPacing(const Arguments& arguments, const Flag<Duration>& time = kTimeFlag,
                  const Flag<Arrivals>& arrivals = kArrivalsFlag);

inline const auto kOpFlag =
    Flag("op", takes::OneOf("OP", kOps), "select or insert, of one row").WithDefault(Op::kSelect);
inline const auto kActiveFlag =
    Flag(
        "active", takes::Count(1, kMostTables),
        "How many tables to use (for traffic, tenants), or for cache to advise on; without it, all")
        .AsList();
inline const auto kPlacementFlag = Flag("placement", takes::OneOf("HOW", kPlacements),
                                        "Active tables spread over the schemas, or packed into few")
                                       .WithDefault(Placement::kSpread);
RowAccess ReadRowAccess(const Arguments& arguments);

inline const auto kDistributionFlag =
    Flag("distribution", takes::OneOf("NAME", kDistributions),
         "uniform, zipf, pareto, sequential, or local: each connection keeps to its own part")
        .WithDefault(Popularity().distribution)
        .AsList();
inline const auto kZipfExponentFlag =
    Flag("zipf-exponent", takes::Real("S", 0.01, 5),
         "The table or tenant of rank k is used in proportion to 1/k^S")
        .WithDefault(Popularity().zipf_exponent)
        .OnlyWith("--distribution zipf", [](const Arguments& given) {
          return given.Get(kDistributionFlag) == Distribution::kZipf;
        });
inline const auto kParetoShareFlag =
    Flag("pareto-share", takes::Real("PERCENT", 50, 99.9),
         "This share of the load goes to the other share of the tables or tenants")
        .WithDefault(Popularity().pareto_share * 100)
        .OnlyWith("--distribution pareto", [](const Arguments& given) {
          return given.Get(kDistributionFlag) == Distribution::kPareto;
        });
Popularity ReadPopularity(const Arguments& arguments);
inline const auto kWorkloadFlag = Flag("workload", takes::Path("FILE"),
                                       "Your transactions; without it, a mix on the tables' keys")
                                      .AsInput()
                                      .Once();
inline const auto kTenantRateFlag = Flag("tenant-rate", takes::Real("R", 1e-6, 1e6),
                                         "Transactions a second that a tenant brings, on average")
                                        .WithDefault(0.5)
                                        .AsList();
inline const auto kMemoryLimitFlag =
    Flag("memory-limit", takes::Bytes(kMiB), "The most resident memory that the server may have")
        .AsList();
// A mode's `own`, and then those of ReadApplication and ReadPacing that have one default.
std::vector<const AnyFlag*> WithApplicationFlags(std::vector<const AnyFlag*> own);
Application ReadApplication(const Arguments& arguments);

inline const auto kReplicaFlag =
    Flag("replica", takes::Nothing(), "Give the sandbox a replica, and measure its lag");
inline const auto kReplicaThreadsFlag =
    Flag("replica-threads", takes::Count(1, 1024),
         "The replica's applier threads; without it, the server's setting")
        .AsList()
        .OnlyWith("--replica", [](const Arguments& given) { return given.IsOn(kReplicaFlag); });
inline const auto kMeanwhileFlag =
    Flag("meanwhile", takes::Text("signup,migrate,scrape,backup"), "What goes on beside the load")
        .Repeated();
// That flag, and those of its migration.
std::vector<const AnyFlag*> OperationFlags();
// Throws UsageError, also if a transaction of `load` has the name of an operation's row.
Operations ReadOperations(const Arguments& arguments, const Load& load);
inline constexpr std::string_view kAlone = "alone";  // In the series, the load without operations.

inline const auto kReconnectFlag =
    Flag("reconnect", takes::Nothing(), "Open a new connection for every statement");
inline const auto kBystanderFlag =
    Flag("bystander", takes::Nothing(),
         "Report what a light select on an unrelated table suffers meanwhile");
WalkOptions ReadWalkOptions(const Arguments& arguments);

inline const auto kDropByFlag = Flag("drop-by", takes::OneOf("UNIT", kDropUnits),
                                     "Drop table by table or schema by schema: table or schema")
                                    .WithDefault(DropBy::kTable);
RemovalOptions ReadRemovalOptions(const Arguments& arguments);

}  // namespace mtbench
