#include "mtbench/workloads/cache_curve.h"

#include <algorithm>
#include <cmath>

namespace mtbench {
namespace {

using WhichRate = CacheRates::Rate CacheRates::*;

std::string Cell(CacheRates::Rate rate) { return rate ? FormatNumber(*rate) : "-"; }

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

std::string DrawCurve(const CacheCurve& curve) {
  constexpr double kBarWidth = 24;
  constexpr std::string_view kRow = "{:>9} {:>8} {:>9} {:>7} {:>6} {:>6}  {}";
  double fastest = 0;
  for (const CachePoint& point : curve) fastest = std::max(fastest, point.per_second);

  std::string table =
      fmt::format(kRow, "active", "per s", "mean", "misses", "defs", "pages", "(per operation)");
  for (const CachePoint& point : curve) {
    const std::string bar(std::lround(std::ceil(kBarWidth * Ratio(point.per_second, fastest))),
                          '#');
    table +=
        "\n" + fmt::format(kRow, FormatCount(point.active), FormatNumber(point.per_second),
                           FormatMicros(point.mean_us), Cell(point.rates.misses),
                           Cell(point.rates.definition_loads), Cell(point.rates.page_reads), bar);
    table += BusyMark(point.machine_busy);
  }
  return table;
}

std::vector<Cliff> FindCliffs(const CacheCurve& curve, const CacheLimits& limits) {
  std::vector<Cliff> cliffs;
  if (const CachePoint* at = FirstPast(curve, &CacheRates::misses)) {
    const std::string split = limits.dialect.divides_table_cache()
                                  ? fmt::format(" over {} instances", limits.instances)
                                  : "";
    cliffs.push_back({"open_table", "open-table cache", at->active, Held(*at, at->missed()),
                      fmt::format("Table_open_cache_misses {} (table_open_cache={}{})",
                                  Cell(at->rates.misses), limits.table_open_cache, split)});
  }
  if (const CachePoint* at = FirstPast(curve, &CacheRates::definition_loads)) {
    cliffs.push_back(
        {"definition", "definition cache", at->active, Held(*at, at->loaded()),
         fmt::format("Opened_table_definitions {} (table_definition_cache={})",
                     Cell(at->rates.definition_loads), limits.table_definition_cache)});
  }
  if (const CachePoint* at = FirstPast(curve, &CacheRates::dictionary_reads)) {
    cliffs.push_back({"dictionary", "dictionary caches", at->active, std::nullopt,
                      fmt::format("Innodb_system_rows_read {}", Cell(at->rates.dictionary_reads))});
  }
  // While the pool has room, a page is read only because this is its first use.
  const auto evicts = [&](const CachePoint& point) {
    return point.rates.page_reads >= kCliff && limits.PoolIsFull(point.rates.free_pages);
  };
  if (const auto at = std::find_if(curve.begin(), curve.end(), evicts); at != curve.end()) {
    cliffs.push_back({"buffer_pool", "buffer pool", at->active, std::nullopt,
                      fmt::format("Innodb_buffer_pool_reads {} (a pool of {} pages)",
                                  Cell(at->rates.page_reads), FormatCount(limits.pool_pages))});
  }
  // InnoDB counts no reopenings. It needs a file only for I/O, so a full list costs only with I/O.
  const auto reopens = [&](const CachePoint& point) {
    const double io = point.rates.page_reads.value_or(0) + point.rates.page_writes.value_or(0);
    return point.active > limits.innodb_open_files &&
           point.rates.open_files >= limits.innodb_open_files * 9 / 10 && io >= kCliff;
  };
  if (const auto at = std::find_if(curve.begin(), curve.end(), reopens); at != curve.end()) {
    cliffs.push_back(
        {"open_files", "InnoDB open files", at->active, std::nullopt,
         fmt::format(
             "Innodb_num_open_files at {} while pages are read or written (innodb_open_files={})",
             *at->rates.open_files, limits.innodb_open_files)});
  }
  std::stable_sort(cliffs.begin(), cliffs.end(),
                   [](const Cliff& a, const Cliff& b) { return a.first_point < b.first_point; });
  return cliffs;
}

MissCosts CostsOf(const CachePoint& holding, const std::optional<CachePoint>& open_only,
                  const std::optional<CachePoint>& both) {
  const auto added = [&](const CachePoint& point) { return point.mean_us - holding.mean_us; };
  const CachePoint& deepest = both ? *both : open_only.value();
  MissCosts costs;
  costs.overall = Ratio(added(deepest), deepest.missed());
  if (open_only) costs.open_table = Ratio(added(*open_only), open_only->missed());
  if (open_only && both)
    costs.definition = Ratio(added(*both) - *costs.open_table * both->missed(), both->loaded());
  return costs;
}

std::string DescribeCost(const Estimate& micros) {
  const std::string interval =
      fmt::format("{} to {}", FormatNumber(micros.low), FormatNumber(micros.high));
  if (micros.low <= 0 && micros.high >= 0) return fmt::format("within the noise ({} us)", interval);
  return fmt::format("{} us ({})", FormatNumber(micros.value), interval);
}

}  // namespace mtbench
