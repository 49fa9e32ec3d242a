#include "modes/cache/curve.h"

#include <cmath>

namespace mtbench {
namespace {

constexpr FindingKind kCurve{"curve", "Curve",
                             "   active    per s      mean  misses   defs  pages  (per operation)"};
constexpr FindingKind kCurvePoint{
    "point", "", "{active:>9} {rate:>8} {mean:>9} {misses:>7} {definitions:>6} {pages:>6}  {bar}"};
constexpr FindingKind kCliffNear{"cliff", "Cliff",
                                 "{cache}, near {capacity} tables; per operation at {active}:"};
constexpr FindingKind kCliffBy{"cliff", "Cliff",
                               "{cache}, by {active} tables; per operation at {active}:"};
constexpr FindingKind kCounterRose{"evidence", "", "  {counter} {rate}{limit}"};
constexpr FindingKind kFilesReopened{"evidence", "",
                                     "  Innodb_num_open_files at {files} while pages are read or "
                                     "written (innodb_open_files={limit})"};

using WhichRate = CacheRates::Rate CacheRates::*;

Finding Evidence(const char* counter, CacheRates::Rate rate, const std::string& limit = "") {
  return {kCounterRose,
          {{"counter", counter},
           {"rate", as::Number(rate.value())},
           {"limit", limit.empty() ? "" : " (" + limit + ")"}}};
}

// The first point at which `rate` passes kCliff.
const CachePoint* FirstPast(const CacheCurve& curve, WhichRate rate) {
  const auto found = std::find_if(curve.begin(), curve.end(), [&](const CachePoint& point) {
    return point.rates.*rate >= kCliff;
  });
  return found == curve.end() ? nullptr : &*found;
}

uint64_t Held(const CachePoint& point, double missed) {
  return std::llround(static_cast<double>(point.active) * (1 - missed));
}

}  // namespace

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

Finding Cliff::Describe() const {
  return Finding(capacity ? kCliffNear : kCliffBy, {{"cache", std::string(cache.title)},
                                                    {"capacity", IfKnown(capacity, as::Count)},
                                                    {"active", as::Count(first_point)}})
      .With(evidence);
}

std::vector<Cliff> FindCliffs(const CacheCurve& curve, const CacheLimits& limits) {
  std::vector<Cliff> cliffs;
  if (const CachePoint* at = FirstPast(curve, &CacheRates::misses)) {
    std::string limit = fmt::format("table_open_cache={}", limits.table_open_cache);
    if (limits.dialect.divides_table_cache())
      limit += fmt::format(" over {} instances", limits.instances);
    cliffs.push_back({{"open_table", "open-table cache"},
                      at->active,
                      Held(*at, at->missed()),
                      Evidence("Table_open_cache_misses", at->rates.misses, limit)});
  }
  if (const CachePoint* at = FirstPast(curve, &CacheRates::definition_loads)) {
    cliffs.push_back(
        {{"definition", "definition cache"},
         at->active,
         Held(*at, at->loaded()),
         Evidence("Opened_table_definitions", at->rates.definition_loads,
                  fmt::format("table_definition_cache={}", limits.table_definition_cache))});
  }
  if (const CachePoint* at = FirstPast(curve, &CacheRates::dictionary_reads)) {
    cliffs.push_back({{"dictionary", "dictionary caches"},
                      at->active,
                      std::nullopt,
                      Evidence("Innodb_system_rows_read", at->rates.dictionary_reads)});
  }
  // While the pool has room, a page is read only because this is its first use.
  const auto evicts = [&](const CachePoint& point) {
    return point.rates.page_reads >= kCliff && limits.PoolIsFull(point.rates.free_pages);
  };
  if (const auto at = std::find_if(curve.begin(), curve.end(), evicts); at != curve.end()) {
    cliffs.push_back({{"buffer_pool", "buffer pool"},
                      at->active,
                      std::nullopt,
                      Evidence("Innodb_buffer_pool_reads", at->rates.page_reads,
                               fmt::format("a pool of {} pages", FormatCount(limits.pool_pages)))});
  }
  // InnoDB counts no reopenings. It needs a file only for I/O, so a full list costs only with I/O.
  const auto reopens = [&](const CachePoint& point) {
    const double io = point.rates.page_reads.value_or(0) + point.rates.page_writes.value_or(0);
    return point.active > limits.innodb_open_files &&
           point.rates.open_files >= limits.innodb_open_files * 9 / 10 && io >= kCliff;
  };
  if (const auto at = std::find_if(curve.begin(), curve.end(), reopens); at != curve.end()) {
    cliffs.push_back({{"open_files", "InnoDB open files"},
                      at->active,
                      std::nullopt,
                      {kFilesReopened,
                       {{"files", as::Count(*at->rates.open_files)},
                        {"limit", std::to_string(limits.innodb_open_files)}}}});
  }
  std::stable_sort(cliffs.begin(), cliffs.end(),
                   [](const Cliff& a, const Cliff& b) { return a.first_point < b.first_point; });
  return cliffs;
}

}  // namespace mtbench
