#pragma once

#include "mtbench/observe/resources.h"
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
