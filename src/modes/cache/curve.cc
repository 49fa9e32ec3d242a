#include "modes/cache/curve.h"

#include <cmath>

namespace mtbench {
namespace {

constexpr FindingKind kCurve{"curve", "Curve",
                             "   active    per s      mean  misses   defs  pages  (per operation)"};
constexpr FindingKind kCurvePoint{
    "point", "", "{active:>9} {rate:>8} {mean:>9} {misses:>7} {definitions:>6} {pages:>6}  {bar}"};
}  // namespace

// While the pool has room, a page is read only because this is its first use.
bool CachePoint::EvictsPages(const CacheLimits& limits) const {
  return rates.page_reads >= kCliff && limits.PoolIsFull(rates.free_pages);
}

// InnoDB counts no reopenings. It needs a file only for I/O, so a full list costs only with I/O.
bool CachePoint::ReopensFiles(const CacheLimits& limits) const {
  const double io = rates.page_reads.value_or(0) + rates.page_writes.value_or(0);
  return active > limits.innodb_open_files && limits.FileListIsFull(rates.open_files) &&
         io >= kCliff;
}

Finding DrawCurve(const CacheCurve& curve) {
  constexpr double kBarWidth = 24;
  double fastest = 0;
  for (const CachePoint& point : curve) fastest = std::max(fastest, point.per_second);

  Finding table = kCurve;
  for (const CachePoint& point : curve) {
    const std::string bar(std::lround(std::ceil(kBarWidth * Ratio(point.per_second, fastest))),
                          '#');
    Finding line(kCurvePoint,
                 {{"active", as::Count(point.active)},
                  {"rate", as::Rate(point.per_second)},
                  {"mean", as::Micros(point.mean_us)},
                  {"misses", IfKnown(point.rates.misses, as::Number, "-")},
                  {"definitions", IfKnown(point.rates.definition_loads, as::Number, "-")},
                  {"pages", IfKnown(point.rates.page_reads, as::Number, "-")},
                  {"bar", bar}});
    table.With(line.MarkedIf(point.machine_busy));
  }
  return table;
}

}  // namespace mtbench
