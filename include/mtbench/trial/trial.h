#pragma once

#include "mtbench/observe/profiling.h"
#include "mtbench/server/replication.h"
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

class OtherRanks;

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
  RankShare share{};                      // Of the case's workers.
  OtherRanks* other_ranks = nullptr;      // On rank 0, if the run has any.
};

// Stands between a load and the one tenant that an operation has singled out, as an application's
// router would. The load goes on serving that tenant until the gate is closed, and leaves it out of
// its rate and its latency.
class TenantGate {
 public:
  // Opens the gate. Only between phases.
  void SingleOut(uint64_t tenant);
  std::optional<uint64_t> tenant() const { return tenant_; }

  // Any thread may call the rest. False, with nothing done, if the gate is closed.
  bool Pass(const std::invocable auto& serve) {
    ++inside_;
    const std::unique_ptr<TenantGate, void (*)(TenantGate*)> leave(
        this, [](TenantGate* gate) { --gate->inside_; });
    if (is_closed_) return false;
    serve();
    ++passed_;
    return true;
  }
  // Returns once all who had passed are done.
  void Close();
  void Open() { is_closed_ = false; }
  uint64_t passed() const { return passed_; }

 private:
  std::optional<uint64_t> tenant_;
  std::atomic<bool> is_closed_{false};
  std::atomic<uint64_t> inside_{0};
  std::atomic<uint64_t> passed_{0};
};

class Proxy;
class Replica;

// The servers of one run of a case: the primary, which has the catalog and takes the load, and
// perhaps a replica. Any number of trials can be opened on it, one after the other. Whatever stops
// the primary first checks the replica and ends it; Trial::GetReady starts another. Not
// thread-safe.
class Topology {
 public:
  enum class SpareData { kEmpty, kEmptyForOneTenant, kCopy };

  // Borrows the primary and its catalog, which is null for work that needs none.
  Topology(Server& primary, Catalog* catalog, TrialSetup setup, Recorder recorder);
  // A spare server by itself, on which `first` goes on. It has no catalog of its own.
  Topology(const Topology& first, Server& spare);
  ~Topology();

  Server& primary() const { return primary_; }
  bool has_catalog() const { return catalog_ != nullptr; }
  Catalog& catalog() const { return *catalog_; }
  const TrialSetup& setup() const { return setup_; }
  const Recorder& recorder() const { return recorder_; }
  size_t servers() const { return setup_.replica ? 2 : 1; }
  Endpoint EndpointOf(Login login) const;
  // The same through a proxy, which is always the same one. Throws Refusal unless that leads to the
  // catalog.
  Endpoint EndpointVia(const Route& route, Login login);

  TenantGate& gate() { return gate_; }

  // Has Complete open the primary to replicas, even if the topology has none.
  void WantReplication() { wants_replication_ = true; }
  const ReplicationLogin& replication() const { return *replication_; }

  // Starts the replica if it is missing, and waits until it is level. True if the primary
  // restarted.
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
  // The same with a copy of the data in `folder`.
  std::unique_ptr<Sandbox> MakeSpareFrom(const fs::path& folder, SandboxSettings settings) const;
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
  // Throws Failure if the disk lacks the room.
  void Place(SpareData data, SandboxSettings& spare) const;

  Server& primary_;
  Catalog* catalog_;
  TrialSetup setup_;
  Recorder recorder_;
  TenantGate gate_;
  bool wants_replication_ = setup_.replica.has_value();
  std::unique_ptr<ReplicationLogin> replication_;
  std::unique_ptr<Replica> replica_;
  std::unique_ptr<Proxy> proxy_;
};

// Throws Refusal unless that login can go through the proxy, and gets to the catalog there.
void RehearseProxy(Server& server, Catalog& catalog, const Route& route, Login login);

void ConcludeReplicas(const Rows& rows, Conclusions& conclusions);

// Workers' connections to a topology, on which phases are run and measured. A phase that fails or
// is interrupted throws, after its partial result has been kept. Main thread only.
class Trial : Uncopyable {
 public:
  // Opens a connection for each thread that this rank has. Borrows the topology.
  explicit Trial(Topology& topology) : Trial(topology, topology.setup().share) {}
  Trial(Topology& topology, RankShare share) : topology_(topology), share_(share) { OpenClients(); }
  ~Trial();

  Topology& topology() const { return topology_; }
  Server& server() const { return topology_.primary(); }
  Catalog& catalog() const { return topology_.catalog(); }
  const TrialSetup& setup() const { return topology_.setup(); }
  const CatalogSpec& spec() const { return setup().spec; }
  const Recorder& recorder() const { return topology_.recorder(); }

  RankShare share() const { return share_; }
  size_t workers() const { return workers_; }  // Of all ranks.
  // One for each worker of this rank. They last from phase to phase, and with them their share of
  // the caches.
  Clients& clients() { return clients_; }
  // Adds workers, which share the threads, until all ranks have so many.
  void AddClientsUpTo(size_t count);
  // Gives them new sessions, unless they have such already. Each phase does so for its lead.
  void LogIn(Login login, const std::optional<Route>& via = {});
  void LogIn(const Endpoint& endpoint);
  // Goes back to a new connection for each thread.
  void OpenClients();

  // Lets each part of the case get the tables ready.
  void PrepareCatalog() {
    for (const auto& part : setup().parts) part->Prepare(*this);
  }

  // After that, and before any measuring: prepares the operations, and starts any replica.
  void GetReady();

  // Runs a phase that gets no row. Its observers are started and stopped, and do not report. If it
  // has a name, it has lines in the series.
  Measurement Prepare(const Phase& phase);
  // Runs a phase with the series, the profilers, its observers and those of the topology, and the
  // case's operations beside it. Gives it a row, and one to each of those.
  Result& Measure(Phase phase);
  // Runs a job with the profilers, and gives it a row with the server's peak memory.
  Result& Time(const Job& job);
  // Runs this rank's share of a phase with its `partners`, on the sessions that the workers have.
  Measurement RunShare(Phase phase, Partners& partners);

  // Those since the last call, of all ranks.
  ErrorTally TakeErrors();

 private:
  Result& MeasureAsItIs(Phase phase, bool can_be_sliced);
  std::vector<Measurement> Run(Phase phase, bool has_series, Scheduler* scheduler);
  size_t own_threads() const { return share_.CountOf(recorder().name.threads); }

  void AddProfilers(const ProfileTarget& target, const RowName& row, bool is_brief,
                    Observers& observers) const;
  void AwaitTurn(const std::string& phase) const {
    if (setup().scheduler != nullptr) setup().scheduler->AwaitTurn(phase);
  }

  Topology& topology_;
  RankShare share_;
  size_t workers_ = 0;
  Clients clients_;
  Endpoint login_;  // Of their sessions.
  ErrorTally errors_of_others_;
};

namespace metric {
inline constexpr Metric kVerifiedTables{"verified_tables", kCount, kNeither, "tables verified"};
inline constexpr Metric kVerifiedRows{"verified_rows", kCount, kNeither, "rows verified"};
}  // namespace metric

// By the numbers of a catalog's schemas. Nothing for one that does not exist.
using CatalogContents = std::map<uint64_t, std::optional<SchemaContents>>;

// Reads every table on the primary, or those of one tenant. That also fills its caches.
CatalogContents ReadContents(Topology& topology, const std::string& title,
                             std::optional<uint64_t> tenant = std::nullopt);

// How a copy is named in a sentence, and in figures.
struct CopyNames {
  std::string subject;
  const Metric* tables = &metric::kVerifiedTables;
  const Metric* rows = &metric::kVerifiedRows;
};

// Gives `result` the counts of tables and rows, if the copy holds just what the original does in
// its schemas. If not, `result` gets an error, and this throws Failure.
void VerifyCopy(Topology& copy, const CatalogContents& original, const CopyNames& names,
                Result& result);

// The same for a row that times the making of the copy. Unless the copy proves whole, the row loses
// its time and all that followed from it.
void VerifyTimedCopy(Topology& copy, const CatalogContents& original, const std::string& subject,
                     Result& result);

// Warns if the primary holds more than the catalog, and says whether it does.
bool WarnOfOtherSchemas(const Topology& topology);

}  // namespace mtbench
