#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/random.h"
#include "mtbench/catalog/catalog.h"
#include "mtbench/observe/profiling.h"
#include "mtbench/results/listener.h"
#include "mtbench/trial/sliced_phase.h"

namespace mtbench {

struct TrialSetup {
  CaseName name;  // With the number of workers.
  CatalogSpec spec;
  Connection::Batching batching = Connection::Batching::kOff;
  CpuList worker_cpus;
  uint64_t seed = 0;
  Profiler profiler;                      // Empty for none.
  Conductor conductor{};                  // If the measured phase is to take turns with another.
  std::optional<uint64_t> most_tables{};  // If it grows the catalog, and the user has set a bound.
  std::vector<std::string> tuned_options{};  // What an earlier mode of its list found to help.
  SandboxSettings spare{};                   // For a sandbox beside a user's own server.
};

// Runs phases on a node, and records their results. A phase that fails or is interrupted throws,
// after its partial result has been kept. Main thread only.
class Trial {
 public:
  // Opens the workers' connections. Borrows all but `setup`, and fills `report` as it goes.
  // `catalog` is null for work that needs none.
  Trial(Node& node, Catalog* catalog, TrialSetup setup, Listener& listener, TrialReport& report);

  // Goes on with `original`'s rows and findings on another node, where it has no catalog.
  Trial(Trial& original, Node& node)
      : Trial(node, nullptr, original.setup_, original.listener_, original.report_) {}

  Node& node() { return node_; }
  Catalog& catalog() { return *catalog_; }
  const TrialSetup& setup() const { return setup_; }
  const CatalogSpec& spec() const { return setup_.spec; }
  uint64_t seed() const { return setup_.seed; }
  // Another in each repetition, so that their spread includes the luck of the bursts.
  uint64_t arrival_seed() const { return Random(setup_.seed, report_.repetition).Next(); }
  // One for each worker. They last from phase to phase, and with them their share of the caches.
  Clients& clients() { return clients_; }
  // Adds workers, which share the threads.
  void AddClientsUpTo(size_t count);
  // Gives them new sessions, unless they have that login already. Each phase does so for its lead.
  void LogIn(Login login);
  Endpoint EndpointOf(Login login);
  // Goes back to a new connection for each thread.
  void OpenClients();

  // Gives the catalog more tables, which `furnish` makes. What was concluded of its parts is
  // dropped.
  void Grow(uint64_t tables, const std::function<void()>& furnish);

  // Runs a phase that gets no row. Its observers are started and stopped, and do not report.
  Measurement Prepare(const Phase& phase, const Conductor& conductor = {});
  // The same, but it has lines in the series, under its name.
  Measurement TakeBaseline(const Phase& phase);
  // Runs a phase with the series, the profilers and its observers, and gives it a row.
  Result& Measure(Phase phase);
  // Gives a row to something measured otherwise.
  Result& Record(const std::string& phase_name, std::string unit, Measurement measurement,
                 const Labels& labels = {});
  // Runs a job with the profilers, and gives it a row with the server's peak memory.
  Result& Time(const Job& job);
  // From now on, `amend` may add to each phase just before it is measured.
  void AmendPhases(std::function<void(Phase&)> amend) { amend_ = std::move(amend); }

  // Opens all connections anew, after the sandbox was restarted.
  void Reconnect();
  // Starts the sandbox anew, with cold caches. The trial must end with the settings that it found.
  void Restart(SandboxSettings settings);

  void Conclude(Finding finding) { report_.findings.push_back(std::move(finding)); }
  void Advise(Action action);
  void Recommend(std::vector<std::string> options, std::string option_file);
  void Note(std::string_view text) { listener_.Note(text); }
  void Warn(const std::string& warning) {
    held_warnings_ ? held_warnings_->push_back(warning) : listener_.Warn(warning);
  }
  // Runs `work`, and returns its warnings instead of giving them. If it throws, they are given.
  std::vector<std::string> HoldWarnings(const std::function<void()>& work);

  // Whether a worker was told that a table or a schema does not exist.
  bool met_missing_table() const { return met_missing_table_; }

 private:
  friend class TrialCopy;

  Measurement RunWithoutRow(const Phase& phase, const std::optional<std::string>& series,
                            const Conductor& conductor = {});
  Observers Profile(const ProfileTarget& target, const RowName& row, bool is_brief);
  void JudgeClient(Result& result);
  // Starts the observers in order, and stops them in reverse unless the phase fails. Gives the
  // lead's measurement first.
  std::vector<Measurement> Run(const Phase& phase, const Observers& observers,
                               const std::optional<std::string>& row,
                               const Conductor& conductor = {});
  Result& AddRow(RowName name, std::string unit, Measurement measurement);
  ErrorTally TakeErrors();

  Node& node_;
  Catalog* catalog_;
  TrialSetup setup_;
  Listener& listener_;
  TrialReport& report_;
  Clients clients_;
  std::string user_;  // As whom they have logged in.
  std::function<void(Phase&)> amend_;
  std::optional<std::vector<std::string>> held_warnings_;
  bool met_missing_table_ = false;
};

}  // namespace mtbench
