#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "mtbench/base/disk.h"
#include "mtbench/report/console.h"
#include "mtbench/workloads/bench.h"

namespace mtbench {

// Thrown into the engine when a statement has overrun its phase's budget.
class BudgetOverrun : public Failure {
 public:
  explicit BudgetOverrun(Duration budget) : Failure("more than {:g} s", Seconds(budget)) {}
};

// Runs one phase and looks after it from the main thread: shows progress, cuts the run into
// intervals, and ends it on a signal, a disk that is running full, or a statement over its budget.
class Supervisor {
 public:
  using IntervalSink = std::function<void(const Snapshot& from, const Snapshot& to, bool failed)>;

  Supervisor(const Phase& phase, std::deque<Client>& clients, const LocalServer& local,
             Console& console);

  // `before_start` is called once the workers are made, just before their clock starts.
  Measurement Run(const CpuList& cpus, const std::function<void()>& before_start,
                  const IntervalSink& on_interval);

 private:
  void Tick(const Snapshot& now, const IntervalSink& on_interval);
  void GuardDisk() const;
  std::string AskServerState();
  void CancelStatements();
  std::string OurBusySessions() const;
  Connection& SideConnection();

  const Phase& phase_;
  std::deque<Client>& clients_;
  std::optional<FileSystem> disk_;
  Console& console_;
  std::unique_ptr<Connection> side_;
  Snapshot interval_start_;
  std::optional<double> recent_rate_;
  uint64_t operations_ = 0;
  Duration last_advance_{};
  std::string server_state_;
};

}  // namespace mtbench
