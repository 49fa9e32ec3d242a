#pragma once

#include <sys/types.h>

#include "mtbench/observe/counters.h"

namespace mtbench {

namespace metric {
inline constexpr Metric kServerCpu{"server_cpu_us_per_op", Unit::kMicros, Better::kLower,
                                   "server CPU/op"};
inline constexpr Metric kServerMemory{"server_rss_bytes", Unit::kBytes, Better::kLower,
                                      "server memory"};
}  // namespace metric

// The kernel's accounts at one moment.
struct CpuReading {
  Clock::time_point moment;
  size_t cpus = 0;
  Duration not_in_processes{};  // On those CPUs: idle, waiting for I/O, or in an interrupt.
  std::map<pid_t, ProcessStat> processes{};
};

// Foreign is what remains after the server, `self` with its descendants, and the kernel's threads,
// which write for the server. Counting that way also finds work that is over by the end, or that
// belongs to another container or to the hypervisor.
MachineLoad LoadBetween(const CpuReading& before, const CpuReading& after, pid_t self,
                        pid_t server);

// Measures from its construction, on the CPUs that the workers and the server may use. Knows
// nothing if the server's process is not visible, since that might then pass for other work.
class CpuMeter {
 public:
  CpuMeter(const LocalServer& local, const CpuList& worker_cpus);

  MachineLoad LoadSoFar() const;

 private:
  std::optional<pid_t> server_;
  CpuList cpus_;
  CpuReading start_;
};

// Adds the figures for the load of the result's measurement, with `machine_busy` if it is due.
void ReportMachineLoad(Result& result, const LocalServer& local);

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

// What a server has done between its start and a phase.
struct EarlierWork {
  uint64_t tables_created = 0;
  uint64_t pool_bytes = 0;
};

// Why the growth of a server's resident memory over `tables` new tables would be another in the
// next run, and what would give a figure. Nothing if it repeats. Pure.
std::optional<Finding> DoubtMemoryGrowth(const EarlierWork& earlier, uint64_t tables,
                                         uint64_t growth);

// Reports `bytes_per_table` and `memory_bytes_per_table`: how much the data folder and the server's
// resident memory grew over a phase that creates tables, where they are visible, and the second
// only where it repeats. With `tables_per_tenant`, also `bytes_per_tenant` and
// `memory_bytes_per_tenant`.
std::shared_ptr<Observer> ObserveGrowthPerTable(
    Node& node, std::optional<double> tables_per_tenant = std::nullopt);

}  // namespace mtbench
