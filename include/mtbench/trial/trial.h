#pragma once

#include "mtbench/trial/topology.h"

namespace mtbench {

// Workers' connections to a topology, on which phases are run and measured. A phase that fails or
// is interrupted throws, after its partial result has been kept. Main thread only.
class Trial {
 public:
  // Opens a connection for each thread. Borrows the topology.
  explicit Trial(Topology& topology) : topology_(topology) { OpenClients(); }

  Topology& topology() const { return topology_; }
  Node& node() const { return topology_.primary(); }
  Catalog& catalog() const { return topology_.catalog(); }
  const TrialSetup& setup() const { return topology_.setup(); }
  const CatalogSpec& spec() const { return setup().spec; }
  const Recorder& recorder() const { return topology_.recorder(); }

  // One for each worker. They last from phase to phase, and with them their share of the caches.
  Clients& clients() { return clients_; }
  // Adds workers, which share the threads.
  void AddClientsUpTo(size_t count);
  // Gives them new sessions, unless they have that login already. Each phase does so for its lead.
  void LogIn(Login login);
  // Goes back to a new connection for each thread.
  void OpenClients();

  // Lets each part of the case get the tables ready.
  void PrepareCatalog();
  // After that, and before anything is measured: prepares the operations, and completes the
  // topology.
  void GetReady();

  // Runs a phase that gets no row. Its observers are started and stopped, and do not report. If it
  // has a name, it has lines in the series.
  Measurement Prepare(const Phase& phase);
  // Runs a phase with the series, the profilers, its observers and those of the topology, and the
  // case's operations beside it. Gives it a row, and one to each of those.
  Result& Measure(Phase phase);
  // Runs a job with the profilers, and gives it a row with the server's peak memory.
  Result& Time(const Job& job);

 private:
  Result& MeasureAsItIs(const Phase& phase, bool can_be_sliced);
  // Starts the observers in order, and stops them in reverse unless the phase fails. Gives the
  // lead's measurement first.
  std::vector<Measurement> Run(const Phase& phase, const Observers& observers, bool has_series,
                               Scheduler* scheduler);
  void AddProfilers(const ProfileTarget& target, const RowName& row, bool is_brief,
                    Observers& observers) const;
  void AwaitTurn(const std::string& phase) const;
  ErrorTally TakeErrors();

  Topology& topology_;
  Clients clients_;
  std::string user_;  // As whom they have logged in.
};

}  // namespace mtbench
