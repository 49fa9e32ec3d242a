#pragma once

#include "mtbench/modes/mode.h"

namespace mtbench {

// The flags that several modes take, but not all, and the options that they make.

inline const Flag kTimeFlag(
    "time", takes::Time(), 10s,
    "How long to measure; for cache each point, for metadata each query, with --paired each side");
inline const Flag kWarmupFlag("warmup", takes::Time({}), 2s,
                              "Unmeasured load before that; no longer than --time, unless given");
inline const Flag kRateFlag("rate", takes::List(takes::Real("N", 0.001, 1e9)),
                            "Operations a second in all, in an open loop; without it, those of a "
                            "log, or else as fast as possible");
inline const Flag kArrivalsFlag(
    "arrivals", takes::List(takes::OneOf("HOW", kArrivals)), Arrivals::kPoisson,
    "At a rate: poisson, at random as from independent users; or even, with equal gaps");

inline constexpr size_t kMostWorkers = 20'000;
inline const Flag kConnectionsFlag("connections", takes::List(takes::Count(1, kMostWorkers)),
                                   "Connections in all, shared out among the threads; without it, "
                                   "those of a log, or else one each");
inline const Flag kViaFlag(
    "via",
    ValueType<Address>{"ADDRESS", "HOST:PORT, [IPV6]:PORT, or the path of a socket",
                       Address::Parse},
    "Send the load through this proxy, at HOST:PORT or a socket; all else goes to the server");
inline const Flag kBatchFlag("batch", takes::Count(1, 4096), 1, "Statements per round trip");
// From all those but --rate and --batch, with a mode's own defaults.
Pacing ReadPacing(const Arguments& arguments, const Flag<Duration>& time = kTimeFlag,
                  const Flag<Arrivals>& arrivals = kArrivalsFlag);

inline const Flag kOpFlag("op", takes::OneOf("OP", kOps), Op::kSelect,
                          "select or insert, of one row");
inline const Flag kActiveFlag(
    "active", takes::List(takes::Count(1, kMostTables)),
    "How many tables to use (for traffic, tenants), or for cache to advise on; without it, all");
inline const Flag kPlacementFlag("placement", takes::OneOf("HOW", kPlacements), Placement::kSpread,
                                 "Active tables spread over the schemas, or packed into few");
RowAccess ReadRowAccess(const Arguments& arguments);

inline const Flag kDistributionFlag(
    "distribution", takes::List(takes::OneOf("NAME", kDistributions)), Popularity().distribution,
    "uniform, zipf, pareto, sequential, or local: each connection keeps to its own part");
inline const auto kZipfExponentFlag =
    Flag("zipf-exponent", takes::Real("S", 0.01, 5), Popularity().zipf_exponent,
         "The table or tenant of rank k is used in proportion to 1/k^S")
        .OnlyWith("--distribution zipf", [](const Arguments& given) {
          return given.Get(kDistributionFlag) == Distribution::kZipf;
        });
inline const auto kParetoShareFlag =
    Flag("pareto-share", takes::Real("PERCENT", 50, 99.9), Popularity().pareto_share * 100,
         "This share of the load goes to the other share of the tables or tenants")
        .OnlyWith("--distribution pareto", [](const Arguments& given) {
          return given.Get(kDistributionFlag) == Distribution::kPareto;
        });
Popularity ReadPopularity(const Arguments& arguments);
inline const Flag kWorkloadFlag("workload", takes::InputFile(Arity::kRepeated),
                                "Your transactions, or a slow or general log (repeat it for "
                                "rotated files); without it, a mix on the tables' keys");
inline const Flag kTenantRateFlag(
    "tenant-rate", takes::List(takes::Real("R", 1e-6, 1e6)), 0.5,
    "Transactions a second that a tenant brings, on average; a log has its own");
inline const Flag kTenantsTodayFlag("tenants-today", takes::Count(1, kMostTables),
                                    "How many tenants you have, for the headroom; a twin knows");
// What a twin knows of its production. It is attached to that flag.
struct TodaysFleet {
  std::optional<uint64_t> tenants;
  std::optional<ServerMachine> machine;
};
inline const Flag kClimbFlag(
    "climb", takes::Nothing(),
    "Try the cure for each limit, and keep those that let more tenants fit");
inline const Flag kMemoryLimitFlag("memory-limit", takes::List(takes::Bytes(kMiB)),
                                   "The most resident memory that the server may have");
// A mode's `own`, and then those of ReadApplication that have one default.
FlagList WithWorkloadFlags(FlagList own);
// The files of --workload must be attached to it, as a Workload with just its script or its log.
Load ReadApplication(const Arguments& arguments, const Flag<Duration>& time = kTimeFlag);

inline const Flag kReplicaFlag("replica", takes::Nothing(),
                               "Give the sandbox a replica, and measure its lag");
inline const auto kReplicaThreadsFlag =
    Flag("replica-threads", takes::List(takes::Count(1, 1024)),
         "The replica's applier threads; without it, the server's setting")
        .OnlyWith("--replica", [](const Arguments& given) { return given.IsOn(kReplicaFlag); });
inline const Flag kMeanwhileFlag(
    "meanwhile", takes::Repeated(takes::Text("WHAT,...")),
    "What goes on beside the load: signup, migrate, scrape, backup, move or neighbour");
// That flag, and those of its operations.
FlagList OperationFlags();
// Throws UsageError, also if a transaction of `load` has the name of an operation's row.
Operations ReadOperations(const Arguments& arguments, const Load& load);
inline constexpr std::string_view kAlone = "alone";  // In the series, the load without operations.

inline const Flag kReconnectFlag("reconnect", takes::Nothing(),
                                 "Open a new connection for every statement");
inline const Flag kBystanderFlag(
    "bystander", takes::Nothing(),
    "Report what a light select on an unrelated table suffers meanwhile");
WalkOptions ReadWalkOptions(const Arguments& arguments);

inline const Flag kDropByFlag("drop-by", takes::OneOf("UNIT", kDropUnits), DropBy::kTable,
                              "Drop table by table or schema by schema: table or schema");
RemovalOptions ReadRemovalOptions(const Arguments& arguments);

// For the modes that say what their work would take on a larger catalog.

inline const Flag kProjectToFlag("project-to", takes::Count(1, kMostTables), 1'000'000,
                                 "Project the time for a catalog of this size");

inline constexpr Metric kProjectedTables{"projected_tables", kCount, kNeither,
                                         "tables of the projection"};
inline constexpr Metric kProjectedSeconds{"projected_seconds", kSeconds, kLower, "projected time"};

// Stands in a projection's place.
Finding NoProjection(std::string_view reason, std::string_view remedy);

// That finding, unless a measurement on `spec` supports a projection for so many `tables`.
std::optional<Finding> ObjectionToProjecting(const CatalogSpec& spec, double tables);

inline const Flag kLinkSpeedFlag("link-speed", takes::Real("GBIT", 0.001, 10'000), 2.5,
                                 "The link that a restore comes over, in Gbit/s");
inline const Flag kGoalFlag("recovery-goal", takes::TimeWithUnit(), 15min,
                            "How long a restore may take");

inline constexpr Metric kLargestTables{"largest_tables", kCount, kHigher,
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

inline const Flag kGoalErrorsFlag("goal-errors", takes::Percent(0), 1,
                                  "How many transactions in 100 may be rejected or abandoned");

// How much of its work a load must do, for an answer to rest on it. A transaction that is rejected
// and a lookup that finds nothing are both cheaper than the real thing.
struct WorkGoal {
  static WorkGoal Read(const Arguments& arguments) {
    return {arguments.Get(kGoalErrorsFlag) / 100, arguments.IsOn(flag::kForce)};
  }

  bool FailsTooOften(const TrafficOutcome& outcome) const {
    return outcome.failed_share > most_failed;
  }
  // At any size and pace.
  bool IsUnlikeLife(const TrafficOutcome& outcome) const {
    return !is_forced &&
           (FindsTooLittle(outcome) || (outcome.fidelity && outcome.fidelity->objection));
  }
  // In a customer's own rows, many lookups rightly find nothing.
  static bool FindsTooLittle(const TrafficOutcome& outcome) {
    return outcome.has_generated_rows && outcome.missed_share > 0.5;
  }

  // Why there can be no answer, and what to do. Nothing if there can.
  std::optional<std::string> Objection(const TrafficOutcome& outcome) const;

  double most_failed = 0.01;
  bool is_forced = false;
};

inline constexpr Metric kHasGeneratedRows{"generated_rows", kFlag, kNeither, "on generated rows"};

// Gives an answer's row the two shares, and says so if either is above zero, or if the rows were
// generated.
void ReportOutcome(const TrafficOutcome& outcome, Result& row);

// Records a failed row with the two shares and the doubts of `basis`, and throws Failure.
[[noreturn]] void GiveNoAnswer(Topology& topology, const Result& basis, const Labels& labels,
                               const TrafficOutcome& outcome, const std::string& objection);

}  // namespace mtbench
