#pragma once

#include "mtbench/catalog/manifest.h"
#include "mtbench/engine/engine.h"
#include "mtbench/observe/observers.h"

namespace mtbench {

// How the other ranks of a run take their share of an activity.
struct Spread {
  // Plain data, from which each makes the same phase for itself; see WorkReader.
  std::shared_ptr<const std::string> work;
  uint64_t stream = 0;
  // What the workers count besides a Measurement: taken on each other rank, and added on rank 0.
  std::function<std::string()> tally = [] { return ""; };
  std::function<void(std::string_view)> add_tally = [](std::string_view) {};
};

// The way of a load through a proxy.
struct Route {
  Address proxy;
  bool writes = false;
};

// One kind of work, with its own connections, schedule and histograms.
struct Activity {
  std::string unit = "table";            // What an operation is, in the singular.
  std::optional<uint64_t> operations{};  // How many there will be, if that is known.
  Schedule schedule{};
  // Called once for each worker, before the clock starts.
  std::function<Step(Client& client, size_t worker)> make_step{};
  // A worker for each of these, on any CPU. Without them it has the trial's own, pinned workers.
  std::shared_ptr<Clients> clients{};
  size_t kinds = 0;  // Of step, if each is to have a histogram of its own.
  // For the trial's own workers, and for whoever gives it clients.
  Login login = Login::kOfCatalog;
  EarlyEnd is_over{};
  // These two are for the trial's own workers. Without the first, rank 0 does all the work.
  std::optional<Spread> spread{};
  std::optional<Route> via{};
};

// Thrown by a step whose select has found no row where there should be one.
class MissingRow : public PartialStep {
 public:
  using PartialStep::PartialStep;
};

inline Step Sending(Client& client, std::string sql) {
  return [&client, sql = std::move(sql)] {
    client.Run(sql);
    return kOneOperation;
  };
}

// For an activity with one connection of its own.
inline std::shared_ptr<Clients> OneClient(const Endpoint& endpoint) {
  const auto clients = std::make_shared<Clients>();
  clients->emplace_back(endpoint);
  return clients;
}

// One operation for each worker, on mtbench's own login.
inline Activity Once(std::string unit, const std::function<void(Client&)>& work) {
  const auto make_step = [work](Client& client, size_t /*worker*/) -> Step {
    return [work, &client, is_done = false]() mutable {
      if (std::exchange(is_done, true)) return kFinished;
      work(client);
      return kOneOperation;
    };
  };
  return {.unit = std::move(unit), .operations = 1, .make_step = make_step, .login = Login::kAdmin};
}

// An activity that goes on for as long as the one that leads its phase.
struct SideActivity {
  Activity activity;  // With clients of its own.
  std::function<void(const Measurement& own, Result& of_lead)> report;
  bool is_awaited = false;  // If so, it comes to an end by itself, and the lead goes on until then.
};

// One stretch of work for the engine.
struct Phase {
  std::string name{};   // The part of the row's name after the mode, if the mode has several rows.
  Labels labels{};      // Beyond those of the case.
  std::string title{};  // For the progress display: "Creating tables".
  Activity lead{};
  std::vector<SideActivity> beside{};
  bool fills_disk = false;  // If so, it is stopped before the disk is full.
  // A statement that takes longer is cancelled on the server. That ends the phase, but not the run.
  std::optional<Duration> budget{};
  Observers observers{};
  Figures figures{};        // Known beforehand, so that its row has them also if it fails.
  bool is_profiled = true;  // If the trial is.
  bool is_probe = false;    // As a Result's.
  // How the case's operations go on beside it, if it is measured.
  enum class WithOperations { kNot, kForItsTime, kUntilTheyEnd };
  WithOperations with_operations = WithOperations::kForItsTime;
  // Adds to its row, unless it was ended early. The rows of the operations come after that.
  std::function<void(Result&)> explain{};
};

// One operation that is no statement, such as a shutdown or a dump. It runs on the main thread.
struct Job {
  std::string name;  // As a phase's.
  std::string title;
  std::function<void()> work;
  // If it begins by starting the server anew: does that, and gives the process.
  std::function<pid_t()> launch{};
  bool is_profiled = true;  // If the trial is.
};

// A measured phase whose workers are made, and work only when they are given a turn.
class SlicedPhase {
 public:
  virtual ~SlicedPhase() = default;

  virtual const Activity& lead() const = 0;
  // All that its server has used since it started.
  virtual Duration ServerCpu() const = 0;

  // Replaces that of the lead's schedule, before the first turn.
  virtual void SeedArrivals(uint64_t seed) = 0;

  // Its observers watch from the one to the other.
  virtual void Begin() = 0;
  virtual void End() = 0;
  // What the lead did. That takes less than `slice` only if its work ran out, or failed.
  virtual Snapshot Work(Duration slice) = 0;
  virtual bool has_failed() const = 0;
};

// Lets a trial share the machine with the like trial of another server. Each call waits until that
// has come as far, and throws if it has failed. `phase` is the name of the row that is measured.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Gives the work all its turns. False, with nothing done, if the other has none like it.
  virtual bool TakeTurns(const std::string& phase, SlicedPhase& work) = 0;
  // For work that cannot be sliced: to be called before it and after it.
  virtual void AwaitTurn(const std::string& phase) = 0;
  // The one rate for both, where each would choose its own.
  virtual double AgreeOnRate(double wanted) = 0;
};

// Thrown once its row is made, if the turns ended before the work did. No failure.
struct CutShort {};

}  // namespace mtbench
