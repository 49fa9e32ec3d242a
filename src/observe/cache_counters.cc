#include "mtbench/observe/cache_counters.h"

#include <algorithm>

namespace mtbench {

CacheCounters::Reading CacheCounters::Read() {
  Reading reading;
  for (Client& client : clients_) {
    reading.sessions.emplace_back(client.connection(), "SHOW SESSION STATUS LIKE '%open%'");
  }
  reading.global = ReadGlobalStatus(admin_);
  return reading;
}

CacheRates CacheCounters::RatesOver(uint64_t operations) const {
  const auto of_sessions = [&](std::string_view name) -> CacheRates::Rate {
    uint64_t sum = 0;
    for (size_t i = 0; i < after_.sessions.size(); ++i) {
      const auto rise = after_.sessions[i].RiseSince(before_.sessions[i], name);
      if (!rise) return std::nullopt;
      sum += *rise;
    }
    return Ratio(sum, operations);
  };
  const auto of_server = [&](std::string_view name) -> CacheRates::Rate {
    const auto rise = after_.global.RiseSince(before_.global, name);
    if (!rise) return std::nullopt;
    return Ratio(*rise, operations);
  };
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
  std::vector<std::string> parts;
  const auto add = [&](const char* counter, std::string_view words, CacheRates::Rate rate) {
    if (rate) result.counters[counter] = *rate;
    parts.push_back(fmt::format("{} {}", rate ? FormatNumber(*rate) : "unknown", words));
  };
  add("cache_hits_per_op", "hits", rates.hits);
  add("cache_misses_per_op", "misses", rates.misses);
  add("cache_overflows_per_op", "overflows", rates.overflows);
  add("definition_loads_per_op", "definition loads", rates.definition_loads);
  // MySQL counts its dictionary's tables too, so hits and misses do not add up to one.
  const std::string share = rates.misses ? FormatPercent(std::min(1.0, *rates.misses)) : "unknown";
  result.findings.push_back(
      {"Table cache",
       fmt::format("{} of {}s missed it\nfor each, the server's own tables included: {}", share,
                   result.unit, Join(parts, ", "))});
  if (rates.dictionary_reads) result.counters["dictionary_reads_per_op"] = *rates.dictionary_reads;
  if (rates.page_reads) result.counters["page_reads_per_op"] = *rates.page_reads;
}

}  // namespace mtbench
