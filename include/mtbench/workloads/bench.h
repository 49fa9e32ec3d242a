#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "mtbench/catalog/catalog.h"
#include "mtbench/db/client.h"
#include "mtbench/db/server_info.h"
#include "mtbench/observe/local_server.h"
#include "mtbench/observe/observer.h"
#include "mtbench/sandbox/sandbox.h"

namespace mtbench {

// One stretch of work for the engine.
struct Phase {
  std::string name{};  // The part of the row's name after the mode, if the mode has several rows.
  Labels labels{};     // Beyond those of the case.
  std::string activity{};  // For the progress display: "Creating tables".
  std::string unit = "table";
  std::optional<uint64_t> operations{};  // How many there will be, if that is known.
  Schedule schedule{};
  bool fills_disk = false;  // If so, it is stopped before the disk is full.
  // A statement that takes longer is cancelled on the server. That ends the phase, but not the run.
  std::optional<Duration> budget{};
  Observers observers{};
  // Called once for each worker, before the clock starts.
  std::function<Step(Client& client, size_t worker)> make_step{};
};

// All that a workload can reach: the server, the catalog, and the engine. Main thread only.
// A phase that fails or is interrupted throws, after its partial result has been kept.
class Bench {
 public:
  virtual ~Bench() = default;

  virtual const CatalogSpec& spec() const = 0;
  virtual Catalog& catalog() = 0;
  virtual const ServerInfo& server() const = 0;
  virtual const LocalServer& local() const = 0;
  virtual Sandbox* sandbox() = 0;  // Null for a user's own server.
  virtual Connection& admin() = 0;
  virtual GlobalChanges& globals() = 0;
  // One for each worker. They last from phase to phase, and with them their share of the caches.
  virtual std::deque<Client>& clients() = 0;
  virtual uint64_t seed() const = 0;

  // Runs a phase that gets no row. Its observers are started and stopped, and do not report.
  virtual Measurement Prepare(const Phase& phase) = 0;
  // Runs a phase with the series, the profilers and its observers, and gives it a row.
  virtual Result& Measure(const Phase& phase) = 0;
  // Gives a row to something measured otherwise. Of `phase`, only the names count.
  virtual Result& Record(const Phase& phase, Measurement measurement) = 0;
  // Gives a row to one operation that is no statement, such as a shutdown.
  virtual Result& Time(const Phase& phase, const std::function<void()>& operation) = 0;

  // Opens all connections anew, after the sandbox was restarted.
  virtual void Reconnect() = 0;
  // Waits, for a bounded time, until the server has purged what earlier phases left.
  virtual void Settle() = 0;

  virtual void Conclude(Finding finding) = 0;
  virtual void Warn(const std::string& warning) = 0;
};

}  // namespace mtbench
