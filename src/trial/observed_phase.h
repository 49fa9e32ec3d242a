#pragma once

#include <optional>

#include "mtbench/observe/cpu_meter.h"
#include "mtbench/trial/scheduler.h"
#include "trial/supervisor.h"

namespace mtbench {

// A phase between the start of its observers, in order, and their stop, in reverse. They are not
// stopped if it fails.
class ObservedPhase : private SlicedPhase {
 public:
  // Borrows all.
  ObservedPhase(const Activity& lead, Supervisor& supervisor, const Observers& observers,
                const LocalServer& server, const CpuList& worker_cpus)
      : lead_(lead),
        supervisor_(supervisor),
        observers_(observers),
        server_(server),
        worker_cpus_(worker_cpus) {}

  // Each gives the lead's measurement first.
  std::vector<Measurement> RunWhole();
  std::vector<Measurement> RunInTurns(Scheduler& scheduler, const std::string& name);

 private:
  const Activity& lead() const override { return lead_; }
  Duration ServerCpu() const override { return server_.CpuTime().value_or(Duration()); }
  void SeedArrivals(uint64_t seed) override { supervisor_.SeedArrivals(seed); }
  void Begin() override;
  void End() override;
  Snapshot Work(Duration slice) override;
  bool has_failed() const override { return has_failed_; }

  const Activity& lead_;
  Supervisor& supervisor_;
  const Observers& observers_;
  const LocalServer& server_;
  const CpuList& worker_cpus_;
  std::optional<CpuMeter> meter_;
  Duration server_cpu_before_{};
  bool has_failed_ = false;
  std::vector<Measurement> measured_;  // Once it has ended.
};

}  // namespace mtbench
