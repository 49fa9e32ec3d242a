#include "modes/alter/projection.h"

namespace mtbench {
namespace {

constexpr Metric kProjectedTables{"projected_tables", Unit::kCount, Better::kNeither,
                                  "tables of the projection"};
constexpr Metric kProjectedSeconds{"projected_seconds", Unit::kSeconds, Better::kLower,
                                   "projected time"};

constexpr FindingKind kProjection{
    "projection", "Projected",
    "{time} for {tables} tables like these, if the rate held (an extrapolation)"};

}  // namespace

void Project(Result& result, uint64_t tables, double tables_per_second) {
  const double seconds = Ratio(tables, tables_per_second);
  result.figures.Set(kProjectedTables, tables);
  result.figures.Set(kProjectedSeconds, seconds);
  result.findings.push_back(
      {kProjection, {{"time", as::RoughSeconds(seconds)}, {"tables", as::Count(tables)}}});
}

}  // namespace mtbench
