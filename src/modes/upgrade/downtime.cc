#include "modes/upgrade/downtime.h"

#include <algorithm>

#include "modes/projection.h"
#include "mtbench/engine/engine.h"
#include "mtbench/observe/peak_memory.h"
#include "mtbench/results/scaling.h"
#include "mtbench/trial/verifying.h"

namespace mtbench {
namespace {

constexpr Metric kStageTime{"stage_{}_us", Unit::kMicros, Better::kLower, "stage: {}"};

constexpr FindingKind kStages{"stages", "Stages", ""};
constexpr FindingKind kPartOfDowntime{"part", "", "{time:>11}  {title}"};
constexpr FindingKind kStageOfPart{"stage", "", "{time:>15}  {title}"};
constexpr FindingKind kProjectedDowntime{
    "projection", "Projected",
    "{time} for {tables} tables like these, if each adds as much as here (an extrapolation)"};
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

void ProjectDowntime(Duration empty, const CatalogSpec& spec, uint64_t wanted, Result& downtime) {
  if (const auto objection = ObjectionToProjecting(spec, wanted))
    return downtime.findings.push_back(*objection);
  // Two upgrades of one empty server can differ by a quarter.
  const Duration of_tables = downtime.measurement.elapsed - empty;
  if (of_tables < empty / 2) {
    return downtime.findings.push_back(NoProjection(
        "the tables added too little to an empty server's downtime to tell it from noise",
        "use more tables"));
  }
  const double seconds = Seconds(empty) + Seconds(of_tables) * Ratio(wanted, spec.tables);
  downtime.figures.Set(kProjectedTables, wanted);
  downtime.figures.Set(kProjectedSeconds, seconds);
  downtime.findings.push_back(
      {kProjectedDowntime, {{"time", as::RoughSeconds(seconds)}, {"tables", as::Count(wanted)}}});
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
