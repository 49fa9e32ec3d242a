#include "modes/upgrade/downtime.h"

#include <algorithm>

#include "mtbench/engine/engine.h"
#include "mtbench/observe/peak_memory.h"
#include "mtbench/results/scaling.h"
#include "mtbench/steps/verifying.h"

#include "modes/projection.h"

namespace mtbench {
namespace {

constexpr Metric kStageTime{"stage_{}_us", Unit::kMicros, Better::kLower, "stage: {}"};
constexpr Metric kProjectedBound{"projected_most_seconds", Unit::kSeconds, Better::kLower,
                                 "bound of the projected time"};

constexpr FindingKind kStages{"stages", "Stages", ""};
constexpr FindingKind kPartOfDowntime{"part", "", "{time:>11}  {title}"};
constexpr FindingKind kStageOfPart{"stage", "", "{time:>15}  {title}"};
constexpr FindingKind kProjectedDowntime{
    "projection", "Projected",
    "{time} for {tables} tables like these, if each adds as much as here (an extrapolation)"};
constexpr FindingKind kDowntimeBound{"projection", "Projected",
                                     "under {time} for {tables} tables like these (a loose "
                                     "extrapolation: these few took little more "
                                     "than none)",
                                     Severity::kCaveat, "use more tables"};
constexpr FindingKind kDowntime{"downtime", "",
                                "The upgrade of {tables} tables took the server down for {time}."};

}  // namespace

Measurement SumOf(const std::vector<DowntimePart>& parts) {
  Measurement all;
  for (const DowntimePart& part : parts) all.Append(part.row->measurement);
  Measurement sum = TimeOnce([] {}, all.elapsed);
  sum.machine = all.machine;
  return sum;
}

void DescribeParts(const std::vector<DowntimePart>& parts, Result& downtime) {
  Finding stages = kStages;
  std::optional<double> peak;
  for (const auto& [title, row, its_stages] : parts) {
    stages.With(
        {kPartOfDowntime, {{"time", as::Time(row->measurement.elapsed)}, {"title", title}}});
    for (const Stage& stage : its_stages) {
      downtime.figures.Set(kStageTime, Micros(stage.time), {stage.key, stage.title});
      stages.With({kStageOfPart, {{"time", as::Time(stage.time)}, {"title", stage.title}}});
    }
    // The first part is the old server's.
    if (row != parts.front().row) peak = std::max(peak, row->figures.Find(metric::kPeakMemory));
  }
  downtime.findings.push_back(stages);
  PeakMemory::ReportPeak(peak, downtime);
}

DowntimeProjection ProjectDowntime(Duration empty, Duration with_tables, uint64_t tables,
                                   uint64_t wanted) {
  // How far two upgrades of one empty server may differ.
  const double noise = 0.25 * Seconds(empty);
  const double of_tables = std::max(0.0, Seconds(with_tables - empty));
  const bool is_bound = of_tables < 2 * noise;
  return {Seconds(empty) + (of_tables + (is_bound ? noise : 0)) * Ratio(wanted, tables), is_bound};
}

void DescribeProjection(const DowntimeProjection& projection, uint64_t wanted, Result& downtime) {
  downtime.figures.Set(kProjectedTables, wanted);
  downtime.figures.Set(projection.is_bound ? kProjectedBound : kProjectedSeconds,
                       projection.seconds);
  downtime.findings.push_back(
      {projection.is_bound ? kDowntimeBound : kProjectedDowntime,
       {{"time", as::RoughSeconds(projection.seconds)}, {"tables", as::Count(wanted)}}});
}

void ConcludeUpgrades(const std::vector<const Row*>& rows, Conclusions& conclusions) {
  for (const Row* row : rows) {
    if (const auto tables = row->Typical(metric::kVerifiedTables)) {
      conclusions.AddHeadline(*row,
                              {kDowntime,
                               {{"tables", as::Count(*tables)},
                                {"time", as::Micros(row->Typical(metric::kWallTime).value())}}},
                              metric::kWallTime);
    }
  }
  ConcludeScaling(rows, metric::kWallTime, conclusions);
}

}  // namespace mtbench
