#pragma once

#include <sys/types.h>

#include <map>
#include <optional>

#include "mtbench/base/cpus.h"
#include "mtbench/base/process_stat.h"
#include "mtbench/results/result.h"
#include "mtbench/server/local_server.h"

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

}  // namespace mtbench
