#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mtbench/base/disk.h"
#include "mtbench/results/listener.h"
#include "mtbench/server/node.h"
#include "mtbench/trial/phase.h"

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

  // For an activity that brings no clients.
  struct Staff {
    Clients& clients;
    size_t threads;
    const CpuList& cpus;
  };

  Supervisor(const Phase& phase, const Node& node, Listener& listener);

  // `before_start` is called once the workers are made, just before their clock starts. Gives the
  // lead's measurement first.
  std::vector<Measurement> Run(const Staff& staff, const std::function<void()>& before_start,
                               const IntervalSink& on_interval);

 private:
  Crew Hire(const Activity& activity, const Staff& staff);
  void Tick(const Snapshot& now, const IntervalSink& on_interval);
  void GuardDisk() const;
  std::string AskServerState();
  void CancelStatements();
  std::string OurBusySessions() const;
  Connection& SideConnection();

  const Phase& phase_;
  const Node& node_;
  std::optional<FileSystem> disk_;
  Listener& listener_;
  std::vector<const Connection*> at_work_;
  std::unique_ptr<Connection> side_;
  Snapshot interval_start_;
  std::optional<double> recent_rate_;
  uint64_t operations_ = 0;
  Duration last_advance_{};
  std::string server_state_;
};

}  // namespace mtbench
