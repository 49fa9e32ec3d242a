#include "mtbench/report/rows.h"

#include <algorithm>
#include <cmath>

namespace mtbench {

std::vector<const Result*> RowGroup::Complete() const {
  std::vector<const Result*> complete = results;
  std::erase_if(complete, [](const Result* result) { return result->error.has_value(); });
  return complete;
}

std::vector<RowGroup> GroupRows(const std::vector<CaseReport>& reports) {
  std::vector<RowGroup> groups;
  for (const CaseReport& report : reports) {
    for (const Result& result : report.results) {
      auto group = std::find_if(groups.begin(), groups.end(),
                                [&](const RowGroup& each) { return each.name == result.name; });
      if (group == groups.end()) group = groups.insert(group, {result.name, {}});
      group->results.push_back(&result);
    }
  }
  return groups;
}

Counters CountersOf(const Result& result) {
  const Measurement& measured = result.measurement;
  Counters counters = result.counters;
  counters["items_per_second"] = measured.PerSecond();
  counters["errors"] = static_cast<double>(result.errors.total());
  counters["retries"] = static_cast<double>(result.errors.retries);
  for (const auto& [code, count] : result.errors.by_code)
    counters[fmt::format("errors_{}", code)] = static_cast<double>(count);
  if (measured.latency.count() > 0) {
    for (const auto& [name, share] :
         {std::pair{"p50_us", 0.5}, {"p95_us", 0.95}, {"p99_us", 0.99}, {"p999_us", 0.999}}) {
      counters[name] = Micros(measured.latency.Percentile(share));
    }
    counters["max_us"] = Micros(measured.latency.max());
    counters["mean_us"] = Ratio(Micros(measured.latency.total()), measured.latency.count());
    counters["client_cpu_share"] = Ratio(measured.cpu.count(), measured.elapsed.count());
  }
  std::erase_if(counters, [](const auto& counter) { return !std::isfinite(counter.second); });
  return counters;
}

}  // namespace mtbench
