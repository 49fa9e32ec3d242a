#include "mtbench/observe/cache_counters.h"

#include <algorithm>

namespace mtbench {
namespace {

constexpr Metric kCacheHits{"cache_hits_per_op", Unit::kNumber, Better::kNeither, "hits/op"};
constexpr Metric kCacheOverflows{"cache_overflows_per_op", Unit::kNumber, Better::kLower,
                                 "overflows/op"};
constexpr Metric kDefinitionLoads{"definition_loads_per_op", Unit::kNumber, Better::kLower,
                                  "definition loads/op"};
constexpr Metric kDictionaryReads{"dictionary_reads_per_op", Unit::kNumber, Better::kLower,
                                  "dictionary rows read/op"};

// MySQL counts its dictionary's tables too, so hits and misses do not add up to one.
constexpr FindingKind kTableCache{
    "table_cache", "Table cache",
    "{share} of {unit}s missed it\nfor each, the server's own tables included: {hits} hits, "
    "{misses} misses, {overflows} overflows, {loads} definition loads"};
constexpr FindingKind kTableCacheOfMany{"table_cache", "Table cache",
                                        "for each {unit}: {hits} hits, {misses} misses, "
                                        "{overflows} overflows, {loads} definition loads"};
constexpr FindingKind kServerWide{"server_wide", "",
                                  "counted over the whole server, since sessions come and go"};

}  // namespace

CacheCounters::Reading CacheCounters::Read() {
  return {sessions_.Read("%open%"), ReadGlobalStatus(admin_)};
}

CacheRates CacheCounters::RatesOver(uint64_t operations) const {
  const auto rate = [&](NamedValues Reading::*scope, std::string_view name) -> CacheRates::Rate {
    const auto rise = (after_.*scope).RiseSince(before_.*scope, name);
    if (!rise) return std::nullopt;
    return Ratio(*rise, operations);
  };
  const auto of_sessions = [&](std::string_view name) { return rate(&Reading::sessions, name); };
  const auto of_server = [&](std::string_view name) { return rate(&Reading::global, name); };
  return {.hits = of_sessions("Table_open_cache_hits"),
          .misses = of_sessions("Table_open_cache_misses"),
          .overflows = of_sessions("Table_open_cache_overflows"),
          .definition_loads = of_sessions("Opened_table_definitions"),
          .dictionary_reads = of_server("Innodb_system_rows_read"),
          .page_reads = of_server("Innodb_buffer_pool_reads"),
          .page_writes = of_server("Innodb_pages_written"),
          .open_files = after_.global.Number("Innodb_num_open_files"),
          .free_pages = after_.global.Number("Innodb_buffer_pool_pages_free")};
}

void CacheCounters::Report(Result& result) {
  const CacheRates rates = RatesOver(result.measurement.operations);
  result.figures.Set(kCacheHits, rates.hits);
  result.figures.Set(metric::kCacheMisses, rates.misses);
  result.figures.Set(kCacheOverflows, rates.overflows);
  result.figures.Set(kDefinitionLoads, rates.definition_loads);
  result.figures.Set(kDictionaryReads, rates.dictionary_reads);
  result.figures.Set(metric::kPageReads, rates.page_reads);

  const auto share = rates.misses ? std::optional(std::min(1.0, *rates.misses)) : std::nullopt;
  // A transaction opens several tables, so its misses are no share.
  result.findings.push_back({result.unit == "transaction" ? kTableCacheOfMany : kTableCache,
                             {{"share", IfKnown(share, as::Share)},
                              {"unit", result.unit},
                              {"hits", IfKnown(rates.hits, as::Number)},
                              {"misses", IfKnown(rates.misses, as::Number)},
                              {"overflows", IfKnown(rates.overflows, as::Number)},
                              {"loads", IfKnown(rates.definition_loads, as::Number)}}});
  if (sessions_.is_server_wide()) result.findings.back().With(kServerWide);
}

}  // namespace mtbench
