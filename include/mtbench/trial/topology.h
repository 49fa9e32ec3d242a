#pragma once

#include "mtbench/observe/profiling.h"
#include "mtbench/results/conclusions.h"
#include "mtbench/trial/case_part.h"

namespace mtbench {

// Where one run of a case puts what it has to say. Borrows the listener and the report.
struct Recorder {
  void Note(std::string_view text) const { listener.Note(text); }
  void Warn(const Finding& warning) const { listener.Warn(warning); }
  void Conclude(Finding finding) const { report.findings.push_back(std::move(finding)); }
  void Advise(Action action) const {
    action.apart = name.Apart();
    report.actions.push_back(std::move(action));
  }

  CaseName name;  // With the number of workers.
  Listener& listener;
  TrialReport& report;
  bool keeps_series = true;
};

struct ReplicaRequest {
  std::optional<uint64_t> threads;  // That apply. Without it, the server's own setting decides.
};

// What holds for all trials of one run of a case.
struct TrialSetup {
  CatalogSpec spec;
  Connection::Batching batching = Connection::Batching::kOff;
  CpuList worker_cpus{};
  uint64_t seed = 0;
  // Another in each repetition, so that their spread includes the luck of the bursts.
  uint64_t arrival_seed = 0;
  CaseParts parts{};        // Those that get the catalog ready.
  Operations operations{};  // They go on beside each phase that is measured.
  std::optional<ReplicaRequest> replica{};
  Profiler profiler{};                    // Empty for none.
  Scheduler* scheduler = nullptr;         // If it takes turns with another case.
  std::optional<uint64_t> most_tables{};  // If it grows the catalog, and the user has set a bound.
  Settings tuned_settings{};              // What an earlier mode of its list found to help.
  SandboxSettings spare{};                // For a sandbox beside a user's own server.
};

class Replica;

// The servers of one run of a case: the primary, which has the catalog and takes the load, and
// perhaps a replica. Any number of trials can be opened on it, one after the other. Whatever stops
// the primary first checks the replica and ends it; Trial::GetReady starts a new one. Main thread
// only.
class Topology {
 public:
  enum class SpareData { kEmpty, kCopy };

  // Borrows the primary and its catalog, which is null for work that needs none.
  Topology(Node& primary, Catalog* catalog, TrialSetup setup, Recorder recorder);
  // A spare server by itself, on which `first` goes on. It has no catalog of its own.
  Topology(const Topology& first, Node& spare);
  ~Topology();

  Node& primary() const { return primary_; }
  Catalog& catalog() const { return *catalog_; }
  const TrialSetup& setup() const { return setup_; }
  const Recorder& recorder() const { return recorder_; }
  size_t servers() const { return setup_.replica ? 2 : 1; }
  Endpoint EndpointOf(Login login) const;

  // Starts the replica if it is missing, and waits until it is level. True if that restarted the
  // primary.
  bool Complete();
  // What must watch each measured phase. It waits in the same way.
  Observers Watch();
  // To be called at the end. Throws Failure if the replica differs from the primary.
  void Close();

  // Starts the primary anew, with cold caches. A case must end with the settings that it found.
  void Restart(SandboxSettings settings);
  // After its sandbox was stopped and started by other means.
  void Reconnect();
  // For a throwaway server: as like the primary as can be, and placing new tables in the same way.
  SandboxSettings SettingsOfSpare() const;
  // Such a server, not yet started. A copy stops the primary, until that is restarted. Throws
  // Failure if the disk lacks the room for the catalog.
  std::unique_ptr<Sandbox> MakeSpare(SpareData data, SandboxSettings settings);
  // Lends `work` a throwaway copy of this topology, which is not profiled.
  void RunOnCopy(SandboxSettings settings, const Recorder& recorder, Scheduler* scheduler,
                 const std::function<void(Topology&)>& work);

  // From now on the catalog is to have so many tables.
  void Grow(uint64_t tables) { recorder_.report.grown_to = setup_.spec.tables = tables; }

  // Gives a row to something that was measured.
  Result& Record(const std::string& phase, std::string unit, Measurement measurement,
                 const Labels& labels = {});
  // The row of a search's answer, with the measurement and the doubts of the one that it rests on.
  Result& RecordAnswer(const Result& basis, const Labels& labels = {});

  bool met_missing_table = false;  // Whether a worker was told that a table does not exist.

 private:
  Node& primary_;
  Catalog* catalog_;
  TrialSetup setup_;
  Recorder recorder_;
  std::unique_ptr<Replica> replica_;
};

void ConcludeReplicas(const Rows& rows, Conclusions& conclusions);

}  // namespace mtbench
