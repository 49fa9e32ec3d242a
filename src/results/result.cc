#include "mtbench/results/result.h"

#include <algorithm>

namespace mtbench {

void Result::InheritDoubts(const Result& basis) {
  static constexpr auto kMoreLikeIt = WarningKind("more_like_it", "(and {count} more like it)");
  for (Finding doubt : basis.doubts) {
    if (std::ranges::count(doubts, doubt.kind, &Finding::kind) > 0) continue;
    if (const auto alike = std::ranges::count(basis.doubts, doubt.kind, &Finding::kind); alike > 1)
      doubt.With({kMoreLikeIt, {{"count", as::Count(alike - 1)}}});
    doubts.push_back(std::move(doubt));
  }
}

Figures Result::AllFigures() const {
  constexpr double kLeastMicros = 1e-3;  // Consumers read a time of zero as a speed-up.
  const auto each = [&](Duration total) {
    return std::max(kLeastMicros,
                    Ratio(Micros(total), std::max<uint64_t>(measurement.operations, 1)));
  };
  Figures all = figures;
  all.Set(metric::kOperations, measurement.operations);
  all.Set(metric::kWallTime, each(measurement.elapsed));
  all.Set(metric::kClientTime, each(measurement.cpu));
  all.Set(metric::kRate, measurement.PerSecond());
  all.Set(metric::kErrors, errors.total());
  all.Set(metric::kRetries, errors.retries);
  for (const auto& [code, count] : errors.by_code)
    all.Set(metric::kErrorsByCode, count, {std::to_string(code)});

  const Histogram& latency = measurement.latency;
  if (latency.count() == 0) return all;
  all.Set(metric::kP50, Micros(latency.Percentile(0.5)));
  all.Set(metric::kP95, Micros(latency.Percentile(0.95)));
  all.Set(metric::kP99, Micros(latency.Percentile(0.99)));
  all.Set(metric::kP999, Micros(latency.Percentile(0.999)));
  all.Set(metric::kMax, Micros(latency.max()));
  all.Set(metric::kMean, Ratio(Micros(latency.total()), latency.count()));
  all.Set(metric::kClientCpu, Ratio(measurement.cpu.count(), measurement.elapsed.count()));
  return all;
}

}  // namespace mtbench
