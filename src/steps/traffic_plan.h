#pragma once

#include "mtbench/steps/lifecycle.h"
#include "steps/live_keys.h"
#include "steps/statement_checks.h"

namespace mtbench {

// What a statement may do, with the programs that it sets off. What is in doubt counts as done.
struct Effects {
  bool changes_session = false;
  bool writes = false;
  bool deletes = false;
  bool commits = false;  // Also within a transaction.
  // A CALL of a procedure that writes only between its one START TRANSACTION and its last COMMIT.
  bool is_one_transaction = false;
};

// Reads effects from the words of SQL, since the server does not tell them: its session tracker
// misses SELECT INTO @v, named locks and statements that fail, and on MySQL it fires on BEGIN. A
// wrong answer here costs accuracy at most, and guards nothing.
class EffectFinder {
 public:
  struct Program {
    ObjectKind kind;
    std::string name;  // For a trigger, that of its table.
    std::string body;  // Empty if the account may not see it.
  };

  // With the routines, views and triggers of a schema.
  static EffectFinder Read(Connection& connection, const std::string& schema);

  EffectFinder() = default;
  // `variables` tell a program's SET of the server's variables from one of its own.
  EffectFinder(const std::vector<Program>& programs, NamedValues variables);

  Effects Of(std::string_view sql) const;

 private:
  using Visited = std::set<const Program*>;

  Effects OfText(std::string_view sql) const;
  void Add(std::string_view sql, Effects& effects, Visited& visited) const;
  void AddPrograms(const Statement& statement, Effects& effects, Visited& visited) const;
  void AddWord(const Statement& statement, size_t at, Effects& effects) const;
  bool SetsServerVariable(const Statement& statement, size_t set) const;
  const Program* ProcedureAfter(const Statement& statement, size_t call) const;
  bool IsOneTransaction(const Program& procedure) const;

  std::multimap<std::string, Program> programs_;  // By their names in lower case.
  NamedValues variables_;
};

// What the statements of one fingerprint did in a phase. Any worker may add to it.
struct StatementTally {
  explicit StatementTally(size_t classes) : by_class(classes) {}

  SharedLatencyRecorder latency;
  std::atomic<uint64_t> rows_returned{0};
  std::atomic<uint64_t> rows_changed{0};
  std::vector<std::atomic<uint64_t>> by_class;
  Histogram latency_elsewhere;  // On other ranks.
};

// For the trial's catalog, which must be built, and for its server. Throws Refusal.
TrafficMix MixOf(const Workload& workload, Trial& trial);

// What all connections of an application share. While they work, only the atomics and the keys
// change.
struct TrafficPlan {
  TrafficPlan(Trial& trial, const Workload& workload);

  // To be called again when a weight has changed.
  void Weigh();
  // Before each phase.
  void ClearTallies();
  // What trying the transactions has changed, and the way for another rank to take that over.
  Tryout tryout() const;
  void Adopt(const Tryout& tryout);
  // The statements' tallies, as bytes for rank 0 to add to its own.
  std::string EncodeTallies() const;
  void AddTallies(std::string_view bytes);
  // Once a log's statements have been checked: leaves out those that cannot work.
  void LeaveOutHopeless();
  bool has_generated_rows() const;
  // The place in the mix of a transaction for this tenant, for a fraction below 1.
  size_t Choose(uint64_t tenant, double fraction) const;
  // The transaction's number with this place, and where it was drawn if it is a followed key.
  LiveKeys::Key Draw(const MixTransaction& transaction, size_t draw, uint64_t tenant,
                     Random& random);
  // Where a runner tallies it: by its class, and within that by its kind.
  size_t TallyOf(const MixTransaction& transaction) const {
    return transaction.tenant_class * mix.names.size() + transaction.kind;
  }
  // Steps have a kind for each name of the mix, and then one for each class if there are several.
  size_t kinds() const {
    return mix.names.size() + (spec.classes().size() > 1 ? spec.classes().size() : 0);
  }
  size_t statements() const { return has_found_row.size(); }
  // Whether the session is reset after the transaction at this place, and after any.
  bool Resets(size_t place) const { return changes_session_[place] && reach != Reach::kConnect; }
  bool ResetsAny() const;

  const CatalogSpec& spec;
  const QueryLog* log;  // Null unless the mix is from one.
  TrafficMix mix;
  std::shared_ptr<StatementChecks> checks;
  std::optional<Reach> reach;  // Without it, the statements name their schema.
  size_t prepared = 0;         // The capacity of each connection's cache; zero for none.
  TenantGate& gate;
  bool is_for_singled_out;
  std::shared_ptr<FreshIndexes> indexes;
  LiveKeys keys;

  // Statements are numbered through all transactions.
  std::vector<size_t> first_statement;
  std::vector<Effects> effects;
  std::vector<std::atomic<bool>> has_found_row;
  std::vector<bool> is_left_out;

  std::vector<std::unique_ptr<StatementTally>> statement_tallies;  // Null if no statement has it.

 private:
  struct Weights {
    size_t first = 0;  // A class's transactions stand together in the mix.
    std::vector<double> up_to;
  };

  std::vector<Weights> weights_;  // By class.
  std::vector<bool> changes_session_;
};

// Why the statements of a fingerprint are not in a class of the twin what they are in the log.
// Nothing if they are.
std::optional<std::string> ExplainDifference(const TrafficPlan& plan, size_t tenant_class,
                                             uint32_t fingerprint);
// By the plan's checks, of the classes among the first so many tenants.
Fidelity MeasureFidelity(const TrafficPlan& plan, uint64_t tenants);

// Adds the figures of each fingerprint in the latest phase.
void AddStatements(const TrafficPlan& plan, Breakdown& breakdown);

}  // namespace mtbench
