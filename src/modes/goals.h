#pragma once

#include <cmath>

#include "mtbench/flags/flags.h"
#include "mtbench/steps/traffic.h"

namespace mtbench {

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
    Flag("recovery-goal", takes::TimeWithUnit(), "How long a restore may take")
        .WithDefault(std::chrono::minutes(15));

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
      {kLargestInTenants, {{"tenants", as::RoughNumber(Ratio(tables, spec.tables_per_schema()))}}});
}

inline const auto kGoalErrorsFlag =
    Flag("goal-errors", takes::Percent(0),
         "How many transactions in 100 may be rejected or abandoned")
        .WithDefault(1);

// How much of its work a load must do, for an answer to rest on it. A transaction that is rejected
// and a lookup that finds nothing are both cheaper than the real thing.
struct WorkGoal {
  static WorkGoal Read(const Arguments& arguments);

  bool FailsTooOften(const TrafficOutcome& outcome) const {
    return outcome.failed_share > most_failed;
  }
  bool FindsTooLittle(const TrafficOutcome& outcome) const;
  // Why there can be no answer, and what to do. Nothing if there can.
  std::optional<std::string> Objection(const TrafficOutcome& outcome) const;

  double most_failed = 0.01;
  bool allows_empty_lookups = false;
};

// Gives an answer's row the two shares, and says so if either is above zero.
void ReportOutcome(const TrafficOutcome& outcome, Result& row);

// Records the answer's row as failed, with the two shares, the doubts of `basis`, and no answer.
// Throws Failure.
[[noreturn]] void GiveNoAnswer(Topology& topology, const Result& basis, const Labels& labels,
                               const TrafficOutcome& outcome, const std::string& objection);

}  // namespace mtbench
