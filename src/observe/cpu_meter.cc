#include "mtbench/observe/cpu_meter.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace mtbench {
namespace {

// Less than this is within the kernel's rounding, or what any machine does on the side.
constexpr double kBusyShare = 0.1;
constexpr std::chrono::milliseconds kBusyTimeForEachCpu(40);

CpuReading ReadCpuAccounts(const CpuList& cpus) {
  CpuReading reading;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", ignored)) {
    const auto pid = ParseNumber<pid_t>(entry.path().filename().native());
    if (const auto stat = pid ? ProcessStat::Read(*pid) : std::nullopt)
      reading.processes[*pid] = *stat;
  }
  reading.moment = Clock::now();
  std::ifstream lines("/proc/stat");
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    // cpuN user nice system idle iowait irq softirq ...
    const std::vector<std::string> fields = Split(line, ' ');
    const auto cpu = ParseNumber<int>(fields[0].substr(3));
    if (!cpu || std::count(cpus.begin(), cpus.end(), *cpu) == 0) continue;
    ++reading.cpus;
    for (size_t i = 4; i <= 7; ++i)
      reading.not_in_processes += FromTicks(ParseNumber<uint64_t>(fields.at(i)).value_or(0));
  }
  return reading;
}

bool IsOfFamily(const CpuReading& reading, pid_t pid, pid_t self) {
  for (auto at = reading.processes.find(pid); at != reading.processes.end();
       at = reading.processes.find(at->second.parent)) {
    if (at->first == self) return true;
  }
  return false;
}

// A descendant that ends moves its time to its parent, so the sum never falls.
Duration CpuOfFamily(const CpuReading& reading, pid_t self) {
  Duration sum{};
  for (const auto& [pid, stat] : reading.processes) {
    if (IsOfFamily(reading, pid, self)) sum += stat.cpu + stat.cpu_of_ended_children;
  }
  return sum;
}

}  // namespace

MachineLoad LoadBetween(const CpuReading& before, const CpuReading& after, pid_t self,
                        pid_t server) {
  MachineLoad load{.capacity = (after.moment - before.moment) * static_cast<int64_t>(after.cpus)};
  Duration explained = after.not_in_processes - before.not_in_processes + CpuOfFamily(after, self) -
                       CpuOfFamily(before, self);
  for (const auto& [pid, stat] : after.processes) {
    const auto earlier = before.processes.find(pid);
    const Duration rise =
        stat.cpu - (earlier == before.processes.end() ? Duration() : earlier->second.cpu);
    if (pid == server) load.server = rise;
    // A sandbox's server is one of the family.
    if (stat.is_kernel_thread || (pid == server && !IsOfFamily(after, pid, self)))
      explained += rise;
  }
  load.foreign = std::clamp(load.capacity - explained, Duration(), load.capacity);
  return load;
}

CpuMeter::CpuMeter(const LocalServer& local, const CpuList& worker_cpus) : server_(local.pid) {
  if (!server_) return;
  cpus_ = worker_cpus.empty() ? AllowedCpus() : worker_cpus;
  // Between a shutdown and a start there is no server.
  for (const int cpu : ProcessStat::Read(*server_) ? AllowedCpus(*server_) : CpuList())
    cpus_.push_back(cpu);
  start_ = ReadCpuAccounts(cpus_);
}

MachineLoad CpuMeter::LoadSoFar() const {
  return server_ ? LoadBetween(start_, ReadCpuAccounts(cpus_), getpid(), *server_) : MachineLoad();
}

void ReportMachineLoad(Result& result, const LocalServer& local) {
  const Measurement& measured = result.measurement;
  const MachineLoad& load = measured.machine;
  if (load.capacity == Duration() || measured.operations == 0) return;
  const double share = load.ShareOf(load.foreign);
  result.figures.Set(metric::kForeignCpu, share);
  if (share > kBusyShare && share * measured.elapsed > kBusyTimeForEachCpu)
    result.figures.Set(metric::kMachineBusy, 1);
  if (load.server > Duration())
    result.figures.Set(metric::kServerCpu, result.PerOperation(Micros(load.server)));
  result.figures.Set(metric::kServerMemory, local.ResidentBytes());
}

}  // namespace mtbench
