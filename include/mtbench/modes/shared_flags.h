#pragma once

#include "mtbench/modes/mode.h"

namespace mtbench {

// The flags that several modes take, but not all, and the options that they make.

inline const auto kTimeFlag = Flag("time", takes::Time(),
                                   "How long to measure; for cache each point, for metadata each "
                                   "query, with --paired each side")
                                  .WithDefault(10s);
inline const auto kWarmupFlag =
    Flag("warmup", takes::Time({}),
         "Unmeasured load before that; no longer than --time, unless given")
        .WithDefault(2s);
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
// A mode's `own`, and then those of ReadWorkload and ReadPacing that have one default.
std::vector<const AnyFlag*> WithWorkloadFlags(std::vector<const AnyFlag*> own);
Workload ReadWorkload(const Arguments& arguments);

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

// For the modes that say what their work would take on a larger catalog.

inline const auto kProjectToFlag =
    Flag("project-to", takes::Count(1, kMostTables), "Project the time for a catalog of this size")
        .WithDefault(1'000'000);

inline constexpr Metric kProjectedTables{"projected_tables", Unit::kCount, Better::kNeither,
                                         "tables of the projection"};
inline constexpr Metric kProjectedSeconds{"projected_seconds", Unit::kSeconds, Better::kLower,
                                          "projected time"};

// Stands in a projection's place.
Finding NoProjection(std::string reason, std::string remedy);

// That finding, unless a measurement on `spec` supports a projection for so many `tables`.
std::optional<Finding> ObjectionToProjecting(const CatalogSpec& spec, double tables);

inline const auto kLinkSpeedFlag = Flag("link-speed", takes::Real("GBIT", 0.001, 10'000),
                                        "The link that a restore comes over, in Gbit/s")
                                       .WithDefault(2.5);
inline const auto kGoalFlag =
    Flag("recovery-goal", takes::TimeWithUnit(), "How long a restore may take").WithDefault(15min);

inline constexpr Metric kLargestTables{"largest_tables", Unit::kCount, Better::kHigher,
                                       "most tables within the goal"};
inline constexpr FindingKind kLargestInTenants{"largest_tenants", "",
                                               "which are {tenants} tenants"};

// How long a restore may take, from a copy of the files or from a dump.
struct RecoveryGoal {
  explicit RecoveryGoal(const Arguments& arguments)
      : time(arguments.Get(kGoalFlag)), link_gbit(arguments.Get(kLinkSpeedFlag)) {}

  double link_bytes_per_second() const { return link_gbit * 1e9 / 8; }
  // If those of `spec` take so many seconds, and more take longer in proportion.
  double MostTables(const CatalogSpec& spec, double seconds) const {
    return std::floor(static_cast<double>(spec.tables) * Seconds(time) / seconds);
  }

  Duration time;
  double link_gbit;
};

inline void AddInTenants(const CatalogSpec& spec, double tables, Finding& largest) {
  if (!spec.counts_tenants()) return;
  largest.With(
      kLargestInTenants("tenants"_a = as::RoughNumber(Ratio(tables, spec.tables_per_schema()))));
}

inline const auto kGoalErrorsFlag =
    Flag("goal-errors", takes::Percent(0),
         "How many transactions in 100 may be rejected or abandoned")
        .WithDefault(1);

// How much of its work a load must do, for an answer to rest on it. A transaction that is rejected
// and a lookup that finds nothing are both cheaper than the real thing.
struct WorkGoal {
  static WorkGoal Read(const Arguments& arguments) {
    return {arguments.Get(kGoalErrorsFlag) / 100, arguments.IsOn(flag::kForce)};
  }

  bool FailsTooOften(const TrafficOutcome& outcome) const {
    return outcome.failed_share > most_failed;
  }
  // In a customer's own rows, many lookups rightly find nothing.
  bool FindsTooLittle(const TrafficOutcome& outcome) const {
    return !allows_empty_lookups && outcome.has_generated_rows && outcome.empty_share > 0.5;
  }

  // Why there can be no answer, and what to do. Nothing if there can.
  std::optional<std::string> Objection(const TrafficOutcome& outcome) const;

  double most_failed = 0.01;
  bool allows_empty_lookups = false;
};

// Gives an answer's row the two shares, and says so if either is above zero.
void ReportOutcome(const TrafficOutcome& outcome, Result& row);

// Records a failed row with the two shares and the doubts of `basis`, and throws Failure.
[[noreturn]] void GiveNoAnswer(Topology& topology, const Result& basis, const Labels& labels,
                               const TrafficOutcome& outcome, const std::string& objection);

}  // namespace mtbench
