#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "mtbench/trial/trial.h"

namespace mtbench {

inline constexpr FindingKind kStatementPace{
    "statement_pace", "",
    "Statements ran at {rate} a second; 1 in 100 took over {p99}, against a median of {p50}."};

// A load that runs for a time, after a warm-up.
struct TimedLoad {
  Schedule For(Duration duration, uint64_t seed) const;
  Duration length() const { return warmup + time; }
  Labels RowLabels() const;
  Connection::Batching batching() const;

  // Gives the trial its connections.
  void Connect(Trial& trial) const { trial.AddClientsUpTo(connections.value_or(0)); }

  // Says what latency means in `result`, and whether the server kept up with the rate.
  void Explain(Trial& trial, Result& result) const;
  // The same for a load with a rate, in figures, and with no warning.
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

class MissingRow : public PartialStep {
 public:
  using PartialStep::PartialStep;
};

// One round trip with the statements of `sql`, which begin at the offsets `starts`. Each must give
// `rows_each` rows, or this throws MissingRow. If one fails, those before it still count. A
// rejected row does not, and fails nothing.
StepResult SendBatch(Client& client, std::string_view sql, std::span<const size_t> starts,
                     uint32_t rows_each);

}  // namespace mtbench
