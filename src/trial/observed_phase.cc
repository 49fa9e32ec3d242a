#include "trial/observed_phase.h"

namespace mtbench {

std::vector<Measurement> ObservedPhase::RunWhole() {
  Begin();
  if (supervisor_.Work().failure) return supervisor_.Finish();
  End();
  return std::move(measured_);
}

std::vector<Measurement> ObservedPhase::RunInTurns(const Conductor& conductor) {
  try {
    conductor(*this);
  } catch (const std::exception&) {
    // Before or after the turns, it is the other side's failure alone.
    if (!meter_ || !measured_.empty()) throw;
    supervisor_.Fail(std::current_exception());
    return supervisor_.Finish();
  }
  return std::move(measured_);
}

void ObservedPhase::Begin() {
  for (const auto& observer : observers_) observer->Start();
  meter_.emplace(server_, worker_cpus_);
  server_cpu_before_ = ServerCpu();
}

void ObservedPhase::End() {
  const Duration server_cpu = ServerCpu() - server_cpu_before_;
  measured_ = supervisor_.Finish();
  MachineLoad& load = measured_.front().machine;
  load = meter_.value().LoadSoFar();
  if (server_cpu > Duration()) load.server = server_cpu;
  std::for_each(observers_.rbegin(), observers_.rend(),
                [](const auto& observer) { observer->Stop(); });
}

Snapshot ObservedPhase::Work(Duration slice) {
  Measurement worked = supervisor_.Work(slice);
  if (worked.failure) std::rethrow_exception(worked.failure);
  return worked;
}

}  // namespace mtbench
