#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mtbench/catalog/tenant_login.h"
#include "mtbench/db/client.h"
#include "mtbench/engine/engine.h"
#include "mtbench/observe/observer.h"

namespace mtbench {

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
};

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

}  // namespace mtbench
