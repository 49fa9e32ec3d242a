#pragma once

#include <thread>

#include "mtbench/observe/observer.h"
#include "mtbench/server/local_server.h"

namespace mtbench {

namespace metric {
inline constexpr Metric kPeakMemory{"server_peak_rss_bytes", Unit::kBytes, Better::kLower,
                                    "server's peak memory"};
}  // namespace metric

// The most memory that a server had. That is exact if it is the most since the server's start, and
// otherwise from a look every 20 ms. Reports nothing if the process is not visible.
class PeakMemory : public Observer {
 public:
  explicit PeakMemory(LocalServer server) : server_(std::move(server)) {}

  void Start() override;
  void Stop() override;
  void Report(Result& result) override { ReportPeak(bytes(), result); }

  std::optional<double> bytes() const;
  static void ReportPeak(std::optional<double> bytes, Result& result);

 private:
  void Look();

  LocalServer server_;
  std::optional<uint64_t> record_before_;
  uint64_t most_ = 0;  // The sampler's, while that runs.
  std::jthread sampler_;
};

}  // namespace mtbench
