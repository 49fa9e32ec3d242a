// The part of Trial that times what is no statement.

#include <csignal>
#include <thread>

#include "mtbench/base/signals.h"
#include "mtbench/observe/cpu_meter.h"
#include "mtbench/observe/peak_memory.h"
#include "mtbench/trial/trial.h"

namespace mtbench {
namespace {

// Stops a new process as soon as profilers can see what it runs. Gives how long it ran.
Duration HoldOnceLoaded(pid_t pid) {
  const Clock::time_point start = Clock::now();
  const fs::path process = fmt::format("/proc/{}", pid);
  const auto is_loaded = [&] {
    std::error_code ignored;
    return !fs::equivalent(process / "exe", "/proc/self/exe", ignored) &&
           Contains(ReadFile(process / "maps", kMiB).value_or(""), "/libc.so");
  };
  while (!is_loaded() && Clock::now() - start < std::chrono::seconds(1))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  kill(pid, SIGSTOP);
  return Clock::now() - start;
}

}  // namespace

Result& Trial::Time(const Job& job) {
  ThrowIfInterrupted();
  listener_.Note(job.title);
  const bool is_profiled = job.is_profiled && setup_.profiler;
  LocalServer server = node_.local();
  Duration head_start{};
  if (job.launch) head_start = TimeOnce([&] { server.pid = job.launch(); }).elapsed;
  const bool is_held = job.launch && is_profiled;
  if (is_held) head_start += HoldOnceLoaded(server.pid.value());

  Observers observers = {std::make_shared<PeakMemory>(server)};
  if (is_profiled) {
    const Observers profilers = Profile({server.pid, is_held ? nullptr : &node_.admin()},
                                        setup_.name.Row(job.name), /*is_brief=*/false);
    observers.insert(observers.end(), profilers.begin(), profilers.end());
  }
  for (const auto& observer : observers) observer->Start();
  const CpuMeter meter(server, setup_.worker_cpus);
  if (is_held) kill(server.pid.value(), SIGCONT);
  Measurement measured = TimeOnce(job.work, head_start);
  measured.machine = meter.LoadSoFar();
  std::for_each(observers.rbegin(), observers.rend(), std::mem_fn(&Observer::Stop));

  Result& result = Record(job.name, "operation", std::move(measured));
  result.judged_by = &metric::kWallTime;
  for (const auto& observer : observers) observer->Report(result);
  return result;
}

}  // namespace mtbench
