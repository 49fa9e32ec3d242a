#pragma once

#include "mtbench/flags/arguments.h"
#include "mtbench/flags/value_types.h"
#include "mtbench/modes/replica_flags.h"
#include "mtbench/modes/time_flags.h"
#include "mtbench/steps/removing.h"
#include "mtbench/steps/row_access.h"
#include "mtbench/steps/timed_load.h"

namespace mtbench {

// The flags that several modes take, but not all, and the options that they make.

inline const auto kRateFlag =
    Flag("rate", takes::Real("N", 0.001, 1e9),
         "Operations a second in all, in an open loop; without it, as fast as possible")
        .AsList();
inline const auto kArrivalsFlag =
    Flag("arrivals", takes::OneOf("HOW", kArrivals),
         "At a rate: poisson, at random as from independent users; or even, with equal gaps")
        .WithDefault(Arrivals::kPoisson)
        .AsList();
// For the modes that ask what one statement costs, and not how a queue forms.
inline const auto kStatementArrivalsFlag = kArrivalsFlag.WithDefault(Arrivals::kEven);
inline const auto kConnectionsFlag =
    Flag("connections", takes::Count(1, 20'000),
         "Connections in all, shared out among the threads; without it, one each")
        .AsList();
inline const auto kBatchFlag =
    Flag("batch", takes::Count(1, 4096), "Statements per round trip").WithDefault(1);
TimedLoad ReadTimedLoad(const Arguments& arguments, const Flag<Arrivals>& arrivals);
// See Workload::Lacks.
std::string_view LackOf(const TimedLoad& load, std::string_view flag);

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
        .WithDefault(Popularity().zipf_exponent);
inline const auto kParetoShareFlag =
    Flag("pareto-share", takes::Real("PERCENT", 50, 99.9),
         "This share of the load goes to the other share of the tables or tenants")
        .WithDefault(Popularity().pareto_share * 100);
Popularity ReadPopularity(const Arguments& arguments);
std::string_view LackOf(const Popularity& popularity, std::string_view flag);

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
