#include "mtbench/workloads/scaling.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "mtbench/base/statistics.h"

namespace mtbench {
namespace {

// The repetitions at one size. One that overran its budget leaves only a lower bound.
struct Size {
  std::vector<double> medians_us;
  std::string overrun;
  bool machine_busy = false;
};
using Sizes = std::map<uint64_t, Size>;

// By the slope in log-log terms over the last step that at least doubles the size, where the fixed
// cost of a query matters least.
std::string Classify(const Sizes& sizes) {
  const auto& [tables, largest] = *sizes.rbegin();
  if (!largest.overrun.empty()) return "over the budget";
  const auto smaller =
      std::find_if(sizes.rbegin(), sizes.rend(), [half = tables / 2](const auto& size) {
        return size.first <= half && size.second.overrun.empty();
      });
  if (smaller == sizes.rend()) return "sizes too close to tell";

  const double slope = std::log(Median(largest.medians_us) / Median(smaller->second.medians_us)) /
                       std::log(Ratio(tables, smaller->first));
  const char* growth = "worse than linear";
  if (slope < 1.35) growth = "linear";
  if (slope < 0.65) growth = "less than linear";
  if (slope < 0.3) growth = "constant";
  return fmt::format("{} (exponent {:.2f})", growth, slope);
}

}  // namespace

std::vector<Finding> DescribeScaling(const std::vector<const Result*>& results) {
  // By the other labels, then by phase in the order of the run.
  std::map<std::string, std::vector<std::pair<std::string, Sizes>>> sweeps;
  for (const Result* result : results) {
    std::string others;
    for (const auto& [key, value] : result->labels)
      others += key == "tables" ? "" : fmt::format(" {}:{}", key, value);
    auto& phases = sweeps[others];
    auto phase = std::find_if(phases.begin(), phases.end(),
                              [&](const auto& known) { return known.first == result->phase; });
    if (phase == phases.end()) phase = phases.insert(phase, {result->phase, {}});
    Size& size = phase->second[ParseCount(result->Label("tables")).value_or(0)];
    if (result->error) size.overrun = *result->error;
    size.machine_busy = size.machine_busy || result->machine_busy();
    size.medians_us.push_back(Micros(result->measurement.latency.Percentile(0.5)));
  }

  std::vector<Finding> findings;
  for (const auto& [others, phases] : sweeps) {
    if (phases.front().second.size() < 2) continue;
    std::string table = fmt::format("{}\n{:<22}", Trim(others), "tables");
    for (const auto& [tables, size] : phases.front().second)
      table += fmt::format(" {:>9}", FormatCount(tables));
    for (const auto& [name, sizes] : phases) {
      table += fmt::format("\n{:<22}", name);
      for (const auto& [tables, size] : sizes) {
        table += fmt::format(" {:>9}", size.overrun.empty()
                                           ? FormatMicros(Median(size.medians_us))
                                           : ReplaceAll(size.overrun, "more than", ">"));
      }
      const bool busy = std::any_of(sizes.begin(), sizes.end(),
                                    [](const auto& size) { return size.second.machine_busy; });
      table += fmt::format("  {}{}", Classify(sizes), BusyMark(busy));
    }
    findings.push_back({"Scaling", table});
  }
  return findings;
}

}  // namespace mtbench
