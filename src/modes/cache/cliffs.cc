#include "modes/cache/cliffs.h"

#include <cmath>

#include "modes/cache/dictionary.h"

namespace mtbench {
namespace {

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

template <typename Predicate>
const CachePoint* FirstWhere(const CacheCurve& curve, Predicate predicate) {
  const auto found = std::ranges::find_if(curve, predicate);
  return found == curve.end() ? nullptr : &*found;
}

// The first point at which `rate` passes kCliff.
const CachePoint* FirstPast(const CacheCurve& curve, WhichRate rate) {
  return FirstWhere(curve, [&](const CachePoint& point) { return point.rates.*rate >= kCliff; });
}

uint64_t Held(const CachePoint& point, double missed) {
  return std::llround(static_cast<double>(point.active) * (1 - missed));
}

// A table that is still open needs no dictionary, so this cliff never comes before that one.
Cliff DictionaryCliff(const CachePoint& at, const std::optional<DictionaryCache>& dictionary) {
  const auto evidence = [&](const std::string& limit) {
    return Evidence("Innodb_system_rows_read", at.rates.dictionary_reads, limit);
  };
  if (!dictionary) {
    return {kDictionaryCliff, at.active, std::nullopt,
            evidence("it holds as many tables as max_connections was at start-up")};
  }
  return {
      kDictionaryCliff, at.active, std::max(dictionary->capacity, Held(at, at.missed())),
      evidence(fmt::format("max_connections={0} makes it hold {0} tables", dictionary->capacity))};
}

}  // namespace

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
    cliffs.push_back({kOpenTableCliff, at->active, Held(*at, at->missed()),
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
  if (const CachePoint* at = FirstWhere(curve, &CachePoint::reads_dictionary))
    cliffs.push_back(DictionaryCliff(*at, FitDictionary(curve, limits)));
  const auto evicts = [&](const CachePoint& point) { return point.EvictsPages(limits); };
  if (const CachePoint* at = FirstWhere(curve, evicts)) {
    cliffs.push_back({{"buffer_pool", "buffer pool"},
                      at->active,
                      std::nullopt,
                      Evidence("Innodb_buffer_pool_reads", at->rates.page_reads,
                               fmt::format("a pool of {} pages", FormatCount(limits.pool_pages)))});
  }
  const auto reopens = [&](const CachePoint& point) { return point.ReopensFiles(limits); };
  if (const CachePoint* at = FirstWhere(curve, reopens)) {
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
