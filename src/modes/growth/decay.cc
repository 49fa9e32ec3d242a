#include "modes/growth/decay.h"

#include <algorithm>

namespace mtbench {
namespace {

constexpr Metric kRateKept{"rate_kept", Unit::kShare, Better::kHigher, "share of the early rate"};
constexpr Metric kFellAt{"fell_at_bytes", Unit::kBytes, Better::kHigher, "data when the rate fell"};

constexpr FindingKind kDecay{"decay", "Decay",
                             "{kept} of the early rate of {early} rows/s remained"};
constexpr FindingKind kFall{"fall", "", "it stayed below {share} from {size} on"};
constexpr FindingKind kDataFitted{
    "decay_unknown", "Decay",
    "this run proves nothing about it: the data never outgrew the buffer pool", Severity::kCaveat};
constexpr FindingKind kOverTooSoon{
    "decay_unknown", "Decay", "this run proves nothing about it: it was over within a few seconds",
    Severity::kCaveat};
constexpr FindingKind kRatePastPool{
    "rate_past_pool", "", "Past the buffer pool, {kept} of the early insert rate remained."};
constexpr FindingKind kGrowthPace{
    "growth_pace", "", "Rows went in at {rate} a second; the run was too small to show decay."};

}  // namespace

void ReportDecay(const std::vector<GrowthPoint>& points, double pool_bytes, Result& result) {
  const size_t last = points.size() - 1;
  if (points[last].bytes <= pool_bytes || last < 4) {
    result.findings.emplace_back(points[last].bytes <= pool_bytes ? kDataFitted : kOverTooSoon);
    return;
  }
  const auto rate_between = [&](size_t from, size_t to) {
    return Ratio(points[to].rows - points[from].rows, points[to].seconds - points[from].seconds);
  };
  // Early is while the data fitted into the pool; late is the last fifth of the time.
  const size_t window = std::max<size_t>(2, last / 5);
  size_t early_end = 1;
  while (early_end < last - window && points[early_end + 1].bytes <= pool_bytes) ++early_end;
  const double early = rate_between(0, early_end);
  const double kept = Ratio(rate_between(last - window, last), early);
  result.figures.Set(kRateKept, kept);

  Finding& decay = result.findings.emplace_back(
      Finding(kDecay, {{"kept", as::Share(kept)}, {"early", as::Rate(early)}}));
  if (constexpr double kFallen = 0.75; kept < kFallen) {
    size_t fell = last - window;
    while (fell > 1 && rate_between(fell - 1, fell + 1) < kFallen * early) --fell;
    result.figures.Set(kFellAt, points[fell].bytes);
    decay.With({kFall, {{"share", as::Share(kFallen)}, {"size", as::Bytes(points[fell].bytes)}}});
  }
}

void ConcludeDecay(const Row& row, Conclusions& conclusions) {
  if (const auto kept = row.Typical(kRateKept)) {
    conclusions.AddHeadline(row, {kRatePastPool, {{"kept", as::Share(*kept)}}}, kRateKept);
  } else {
    conclusions.AddPace(row, kGrowthPace);
  }
}

}  // namespace mtbench
