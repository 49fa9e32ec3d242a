#pragma once

#include <functional>
#include <map>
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

  // Makes the workers.
  Supervisor(const Phase& phase, const Staff& staff, const Node& node, Listener& listener,
             IntervalSink on_interval);

  void SeedArrivals(uint64_t seed) { crews_.front().schedule.seed = seed; }

  // The whole phase, or a slice of it. Gives what the lead did in this call.
  Measurement Work(std::optional<Duration> slice = std::nullopt);

  // Gives the lead's measurement first.
  std::vector<Measurement> Finish();

 private:
  Crew Hire(const Activity& activity, const Staff& staff);
  void Tick(const Snapshot& now);
  void GuardDisk() const;
  std::string AskServerState();

  std::string OurBusySessions() const;
  void CancelStatementsAs(const Endpoint& login);
  Connection& SideConnection(Endpoint login);

  const Phase& phase_;
  const Node& node_;
  std::optional<FileSystem> disk_;
  Listener& listener_;
  IntervalSink on_interval_;
  std::vector<const Connection*> at_work_;
  std::vector<Crew> crews_;
  std::vector<Measurement> done_;  // By each crew.
  // Without further privileges, an account sees and ends only its own sessions. So there is a side
  // connection for each of the workers' logins, and last for the administrator's.
  std::vector<Endpoint> logins_;
  std::map<std::string, Connection> sides_;  // By user.
  Snapshot interval_start_;
  std::optional<double> recent_rate_;
  uint64_t operations_ = 0;
  Duration last_advance_{};
  Duration last_tick_{};
  std::string server_state_;
};

}  // namespace mtbench
