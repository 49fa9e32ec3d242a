#pragma once

#include <cmath>

#include "mtbench/catalog/spec.h"
#include "mtbench/flags/arguments.h"
#include "mtbench/flags/value_types.h"
#include "mtbench/results/finding.h"

namespace mtbench {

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

}  // namespace mtbench
