#include "trial/observed_phase.h"

namespace mtbench {

std::vector<Measurement> ObservedPhase::RunWhole() {
  Begin();
  has_failed_ = supervisor_.Work().failure != nullptr;
  End();
  return std::move(measured_);
}

std::vector<Measurement> ObservedPhase::RunInTurns(Scheduler& scheduler, const std::string& name) {
  try {
    if (scheduler.TakeTurns(name, *this)) return std::move(measured_);
  } catch (const std::exception&) {
    // The other side has failed. What this one has measured is kept, as a part.
    if (!meter_) throw;
    if (measured_.empty()) measured_ = supervisor_.Finish();
    measured_.front().failure = std::current_exception();
    return std::move(measured_);
  }
  return RunWhole();
}

void ObservedPhase::Begin() {
  for (const auto& observer : observers_) observer->Start();
  meter_.emplace(server_, worker_cpus_);
  server_cpu_before_ = ServerCpu();
}

void ObservedPhase::End() {
  const Duration server_cpu = ServerCpu() - server_cpu_before_;
  measured_ = supervisor_.Finish();
  if (has_failed_) return;
  MachineLoad& load = measured_.front().machine;
  load = meter_.value().LoadSoFar();
  if (server_cpu > Duration()) load.server = server_cpu;
  std::for_each(observers_.rbegin(), observers_.rend(),
                [](const auto& observer) { observer->Stop(); });
}

Snapshot ObservedPhase::Work(Duration slice) {
  Measurement worked = supervisor_.Work(slice);
  has_failed_ = worked.failure != nullptr;
  return worked;
}

}  // namespace mtbench
