#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "mtbench/trial/trial.h"

namespace mtbench {

// For how long, how fast and on how many connections a load is sent.
struct Pacing {
  Schedule For(Duration duration, uint64_t seed) const;
  Duration length() const { return warmup + time; }
  Labels RowLabels() const;
  Connection::Batching batching() const;

  // Says what latency means in `result`, and whether the server kept up with the rate.
  void Explain(Result& result) const;
  // The same for a load with a rate, in figures, and with no doubt.
  void DescribeOpenLoop(Result& result) const;

  Duration time{};
  Duration warmup{};
  std::optional<double> rate;
  Arrivals arrivals = Arrivals::kPoisson;
  size_t batch = 1;
  std::optional<size_t> connections{};
};

// How far an open loop was behind at its end, as a share of its schedule: by the steps that were
// never sent, or by how much longer than the fastest step the last ones took to come back.
double BacklogShare(const Measurement& measured);
inline constexpr double kTolerableBacklog = 0.01;
// Whether that is beyond what is tolerable, and beyond what the bursts of `arrivals` leave on a
// server that keeps up.
bool IsOverloaded(const Measurement& measured, Arrivals arrivals);

}  // namespace mtbench
