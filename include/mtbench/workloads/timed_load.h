#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mtbench/flags/arguments.h"
#include "mtbench/workloads/mode.h"

namespace mtbench {

// The flags of a load that runs for a time: --time, --warmup, --rate and --batch.
struct TimedLoad {
  explicit TimedLoad(const Arguments& arguments);

  Schedule For(Duration duration) const;
  Labels RowLabels() const;
  Connection::Batching batching() const;

  // Says what latency means in `result`, and whether the server kept up with the rate.
  void Explain(Bench& bench, Result& result) const;

  Duration time;
  Duration warmup;
  std::optional<double> rate;
  size_t batch;
};

// How far an open loop was behind at its end, as a share of its schedule: by the steps that were
// never sent, or by how much longer than the fastest step the last ones took to come back.
double BacklogShare(const Measurement& measured, const Schedule& schedule);

// One round trip with the statements of `sql`, which begin at the offsets `starts`. Each must give
// `rows_each` rows. If one fails, those before it still count.
StepResult SendBatch(Client& client, std::string_view sql, std::span<const size_t> starts,
                     uint32_t rows_each);

}  // namespace mtbench
