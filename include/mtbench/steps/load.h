#pragma once

#include "mtbench/engine/chooser.h"
#include "mtbench/log/query_log.h"
#include "mtbench/trial/spreading.h"

namespace mtbench {

// For how long, how fast and on which connections a load is sent.
struct Pacing {
  Schedule For(Duration duration, uint64_t seed) const;
  Duration length() const { return warmup + time; }
  Labels RowLabels() const;
  Connection::Batching batching() const;

  // Says what latency means in `result`, and whether the server kept up with the rate.
  void Explain(Result& result) const;
  // The same for a load with a rate, in figures, and with no doubt.
  void DescribeOpenLoop(Result& result) const;

  Duration time{};
  Duration warmup{};
  std::optional<double> rate;
  Arrivals arrivals = Arrivals::kPoisson;
  size_t batch = 1;
  std::optional<size_t> connections{};
  std::optional<Address> via{};  // A proxy.
};

// How far an open loop was behind at its end, as a share of its schedule: by the steps that were
// never sent, or by how much longer than the fastest step the last ones took to come back.
double BacklogShare(const Measurement& measured);
inline constexpr double kTolerableBacklog = 0.01;
// Whether that is beyond what is tolerable, and beyond what the bursts of `arrivals` leave on a
// server that keeps up.
bool IsOverloaded(const Measurement& measured, Arrivals arrivals);

// How a twin compares with the query log that it replays.
struct Fidelity {
  void SetIn(Figures& figures) const;

  uint64_t logged_entries = 0;
  double logged_statements = 0;
  double replayed_share = 0;
  // These need a slow log.
  std::optional<double> share{};  // Of its statement time, what the twin reproduces.
  std::optional<double> rows_returned_per_unit{};
  std::optional<double> rows_examined_per_unit{};

  std::optional<std::string> objection{};  // Why no answer should rest on it.
  Findings findings{};
  Findings doubts{};
};

// How much of a phase's work was not done.
struct TrafficOutcome {
  // As `empty_share` and `failed_share`, and the figures of the fidelity.
  void SetIn(Figures& figures) const;

  // Of the lookups in transactions that succeeded, those that found no row. Nothing without
  // lookups.
  std::optional<double> empty_share;
  // Of the transactions, those that were rejected or abandoned. Nothing if none ran.
  std::optional<double> failed_share;
  // False if the tenants have just real rows, where a lookup may rightly find none.
  bool has_generated_rows = true;
  // As `empty_share`, but without the lookups that a slow log shows to have found nothing either.
  std::optional<double> missed_share = empty_share;
  std::optional<Fidelity> fidelity{};  // If the work is a log's.
};

// Where the time of a phase's transactions went.
struct Breakdown {
  // Those of one fingerprint. The rows are means.
  struct Statements {
    std::string fingerprint;  // Abridged.
    double time_share = 0;
    Duration alone{};  // The mean, outside the load.
    double rows_returned = 0;
    std::optional<double> rows_examined{};
    std::string plan{};
    std::string tenant_class{};  // In which they examine the most, if there are several.
    bool reads_metadata = false;
  };
  struct Class {
    std::string name;
    uint64_t tenants = 0;
    Histogram latency{};
  };

  // Gives a row its statements and the tables.
  void ShowIn(Result& row) const {
    row.statements = facts;
    Extend(row.findings, tables);
  }

  std::vector<Statements> statements{};  // The costliest first.
  std::vector<Class> classes{};          // If there are several.
  std::vector<StatementFacts> facts{};
  Findings tables{};
};

struct Load;

// A load on all connections of a trial. It borrows the trial, and must outlive its phases.
class Sender {
 public:
  virtual ~Sender() = default;

  // A phase without a schedule. With one seed, phases with the same `stream` make the same choices.
  Phase Over(uint64_t stream);

  // Operations a second, if the load has a rate by itself, as a log does.
  virtual std::optional<double> OwnRate() const { return std::nullopt; }

  // Lets a phase report what the caches did. Null if the load uses no table.
  virtual std::shared_ptr<const CacheCounters> ObserveCaches(Phase& /*phase*/) { return nullptr; }
  // Gives the row of the latest phase its doubts about the work. Throws Failure if none was done.
  virtual void Check(Result& /*row*/) {}
  // Gives each kind of work in that phase a row of its own.
  virtual void Itemise(Result& /*whole*/) {}
  virtual Breakdown BreakDown(const Measurement& /*whole*/) const { return {}; }
  // Of that phase. If it is measured, its row has this too.
  virtual TrafficOutcome Outcome() const { return {}; }

 protected:
  // Where the counters of the phase's work are to be had, if sessions keep theirs.
  SessionCounters::Sessions SessionsOf(const Trial& trial, const Phase& phase,
                                       bool keep_counters = true) const;

 private:
  friend struct Load;

  virtual Phase MakePhase(uint64_t stream) = 0;
  // Adds what it has found out in opening, which the other ranks then take over.
  virtual void PassOn(Load& /*load*/) const {}
  // As those of a Spread.
  virtual std::string Tally() const { return ""; }
  virtual void AddTally(std::string_view /*tally*/) {}

  std::optional<Route> via_;
  std::optional<Spread> spread_;
};

// One kind of load, as a part of a case.
class Sendable : public CasePart {
 public:
  // The trial must have its connections. Throws Refusal.
  virtual std::unique_ptr<Sender> Open(Trial& trial) const = 0;
  // What it sends, in words, if the mode's name does not say.
  virtual std::string Describe(size_t /*connections*/) const { return ""; }
};

// One round trip with the statements of `sql`, which begin at the offsets `starts`. Each must give
// `rows_each` rows, or this throws MissingRow. If one fails, those before it still count. A
// rejected row does not, and fails nothing.
StepResult SendBatch(Client& client, std::string_view sql, std::span<const size_t> starts,
                     uint32_t rows_each);

// When a warm-up ends: once the caches no longer fill, within these bounds.
struct WarmUpBounds {
  Duration least;
  Duration most;                     // Unless `least` is more.
  std::optional<uint64_t> memory{};  // It ends at once if the server has more.
  // Until so many are done, it may go on for longer.
  uint64_t least_operations = 0;
  Duration most_for_those{};
};

struct WarmUpResult {
  Measurement measured;
  bool is_steady = false;  // Also if the server does not tell.
  double per_second = 0;   // Towards the end: the most that the connections get done.
};

// Runs `phase`, which has no schedule, as fast as it goes, since that fills the caches soonest.
WarmUpResult WarmUp(Trial& trial, Phase phase, const WarmUpBounds& bounds);

// How many tables, definitions and pages a server's caches have gained between two readings of its
// status. What only replaced something else does not count. Nothing without such counters.
std::optional<uint64_t> CacheFill(const NamedValues& before, const NamedValues& after);

enum class Op { kSelect, kInsert };
inline constexpr Choices<Op, 2> kOps{{"select", "insert"}};

// Single-row statements over a set of active tables: what the access and cache modes send.
struct RowAccess {
  std::string SampleSql(const CatalogSpec& spec) const;
  Needs needs() const;

  // How many of the catalog's tables can take the statement.
  uint64_t UsableOf(const CatalogSpec& spec) const;
  // Throws Refusal if there is none, or if --active is more.
  uint64_t ActiveOf(const CatalogSpec& spec) const;
  // Gives the built catalog the rows that inserted ones refer to, and warns of unusable tables.
  void ProvideRows(Trial& trial) const;

  // Uses each of `count` active tables once, and gives it the row that selects look for. If all are
  // known to have that, this only warms the caches, and ends after `patience`.
  void SeedRows(Trial& trial, uint64_t count, std::optional<Duration> patience) const;

  // A phase without a schedule, over `count` active tables. With one seed, phases with the same
  // `stream` choose the same tables in the same order.
  Phase Over(Trial& trial, uint64_t count, uint64_t stream, size_t batch = 1) const;

  // A phase in which the workers together use each table once, from rank `first` up to `end`.
  // A select that finds no row adds it.
  Phase Pass(Trial& trial, uint64_t first, uint64_t end) const;

  // A phase in which every worker uses each of `count` active tables once.
  Phase Tour(Trial& trial, uint64_t count) const;

  RowUse use() const { return op == Op::kSelect ? RowUse::kAny : RowUse::kEndless; }

  Op op = Op::kSelect;
  Placement placement = Placement::kSpread;
  std::optional<uint64_t> active;
  Popularity popularity;
};

std::shared_ptr<const Sendable> PartFor(const RowAccess& access, const Pacing& pacing);

// How a transaction gets to its tenant: on a pooled connection, or with a login of its own.
enum class Reach { kUse, kConnect };
inline constexpr Choices<Reach, 2> kReaches{{"use", "connect"}};

struct StatementChecks;

// What came of trying a workload on the server.
struct Tryout {
  size_t prepared = 0;            // How many statements a connection has room for.
  std::vector<double> weights;    // Of the transactions. One that was rejected has none.
  std::vector<bool> is_left_out;  // For each statement.
};

// What an application sends, and how.
struct Workload {
  bool is_users() const { return script || log; }
  bool writes() const { return script ? script->preview().Writes() : log && log->writes(); }
  Login login() const { return is_users() ? Login::kTenant : Login::kOfCatalog; }
  // What the first so many tenants bring in a second, if a log tells that. Throws Refusal.
  std::optional<double> RateOf(const CatalogSpec& spec, uint64_t tenants) const;
  // The p99 that the whole mix had in production, if a slow log tells that. Throws Refusal.
  std::optional<Duration> LoggedP99(const CatalogSpec& spec) const;

  // At most one of these. Without either, it is the default mix.
  std::shared_ptr<const WorkloadScript> script{};
  std::shared_ptr<const QueryLog> log{};
  std::optional<Reach> reach{};
  std::optional<size_t> prepared{};  // How many server-side statements a connection keeps at most.
  Popularity popularity{};
  std::optional<uint64_t> active{};           // The first so many tenants. Without it, all.
  bool is_for_singled_out = false;            // Whether it serves only the tenant behind the gate.
  std::shared_ptr<StatementChecks> checks{};  // See Load::ForSearch. They stay on this machine.
  bool refills = true;  // Whether generated rows that an earlier trial has deleted are put back.
  std::optional<Tryout> tryout{};  // If another rank has tried it already.
};

std::shared_ptr<const Sendable> PartFor(const Workload& workload, const Pacing& pacing);

// Sends DO 1: the floor of client, transport and dispatch.
struct Ping {};

// What the workers send, and how. It is plain data, so that it can go to another machine.
struct Load {
  // The same workload, whose trials check its statements only once among them.
  Load ForSearch() const;

  std::optional<Route> RouteTo(const CatalogSpec& spec) const;  // If it has a proxy.
  // What the planner asks.
  std::shared_ptr<const Sendable> AsPart() const;
  // Puts back rows that an earlier trial or a restart has taken. `Open` does so too.
  void Refill(Trial& trial) const;
  // Gives the trial its connections, which are then fit for nothing else. Throws Refusal.
  std::unique_ptr<Sender> Open(Trial& trial) const;

  Pacing pacing;
  std::variant<Ping, RowAccess, Workload> work;
};

void Fields(Load& load, const Field& field);

// The WorkReader for all work that ranks share: loads, and the making and dropping of a catalog.
PhaseMaker ReadSpreadWork(Trial& trial, std::string_view bytes);

// Puts a tenant behind the topology's gate, and gives it: one of the largest that have traffic.
uint64_t SingleOutLargest(Trial& trial, const Load& load);

// What a load feels of other work. It is timed alone first, and then beside that work.

// For a load that leads its phase, with `operations` beside it.
void ReportImpact(const Operations& operations, const Snapshot& alone, Result& result);
// For other work that leads its phase, and is called `name`: adds the load, which has a rate.
void AddLoadBeside(const Phase& load, const Snapshot& alone, const std::string& name, Phase& phase);
// The p99 that either has reported, `when` being "alone" or "during". Empty if that rests on too
// few operations.
Fact::Value UsualP99(const Row& row, std::string_view when);
// The headline of a load's row. Any other gets none.
void ConcludeImpact(const Row& row, Conclusions& conclusions);

enum class Bystander {
  kReader,  // Selects its row 50 times a second.
  kWriter,  // Updates it 1,000 times a second, and so meets even a short lock. It changes nothing.
  kDdl,     // Alters a missing table 200 times a second, which writes nothing and meets a lock.
};

// For other work that leads its phase: adds a light load on a table outside the catalog.
void AddBystander(Trial& trial, Phase& phase, Bystander kind = Bystander::kReader);
// The longest that it took, `when` being "before" or "during".
std::optional<double> LongestOfBystander(const Result& result, std::string_view when);

}  // namespace mtbench
