#pragma once

#include "mtbench/catalog/traffic_mix.h"
#include "mtbench/steps/lifecycle.h"
#include "mtbench/steps/load.h"
#include "steps/live_keys.h"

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

// What the runs of a transaction came to. Rows are those of the runs that succeeded.
struct TransactionTally {
  TransactionTally& operator+=(const TransactionTally& other);
  uint64_t failed() const { return rejected + abandoned; }

  uint64_t runs = 0;
  uint64_t rows_returned = 0;
  uint64_t rows_changed = 0;
  uint64_t lookups = 0;
  uint64_t empty_lookups = 0;
  uint64_t calls = 0;  // Of procedures. With any, rows_changed means nothing.
  uint64_t retries = 0;
  uint64_t rejected = 0;      // By a key, a constraint or a trigger.
  uint64_t abandoned = 0;     // After a conflict that a retry did not mend, or could not.
  uint64_t unrepeatable = 0;  // Those of `abandoned` of which a part may have been committed.
  uint64_t resets = 0;        // Of the session.
  Duration reset_time{};
};

using Tallies = std::vector<TransactionTally>;
inline TransactionTally Sum(const Tallies& tallies) { return SumOf(tallies, std::identity()); }

// For the trial's catalog, which must be built, and for its server. Throws Refusal.
TrafficMix MixOf(const Workload& workload, Trial& trial);

// What all connections of an application share. While they work, only the atomics and the keys
// change.
struct TrafficPlan {
  TrafficPlan(Trial& trial, TrafficMix its_mix);

  // To be called again when a weight has changed.
  void Weigh();
  // The place in the mix of a transaction for this tenant, for a fraction below 1.
  size_t Choose(uint64_t tenant, double fraction) const;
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
  TrafficMix mix;
  std::optional<Reach> reach;  // Without it, the statements name their schema.
  size_t prepared = 0;         // The capacity of each connection's cache; zero for none.
  std::shared_ptr<FreshIndexes> indexes;
  LiveKeys keys{spec, mix.followed};

  // Statements are numbered through all transactions.
  std::vector<size_t> first_statement;
  std::vector<Effects> effects;
  std::vector<std::atomic<bool>> has_found_row;

 private:
  struct Weights {
    size_t first = 0;  // A class's transactions stand together in the mix.
    std::vector<double> up_to;
  };

  std::vector<Weights> weights_;  // By class.
  std::vector<bool> changes_session_;
};

// Runs transactions on one connection. Aligned so that no two workers write to one cache line.
class alignas(64) TransactionRunner {
 public:
  struct Mistake {
    size_t line;
    ServerError error;
  };

  TransactionRunner(Client& client, TrafficPlan& plan);

  // Starts a phase, and clears the tallies.
  void Begin(Chooser tenants, Random choices, Random values);

  // One transaction, retried whole if need be. Allocates nothing, unless it throws.
  StepResult Step();

  // Runs the transaction at this place in the first tenant of its class, and rolls it back.
  std::vector<Mistake> Try(size_t place);

  const Tallies& tallies() const { return tallies_; }  // See TrafficPlan::TallyOf.
  uint64_t prepared() const { return cache_ ? cache_->prepared() : 0; }

 private:
  void Enter(uint64_t tenant);
  void Leave();
  // Gives how long it took.
  Duration ResetSession();
  void DrawFor(const MixTransaction& transaction, uint64_t tenant);
  std::vector<Mistake> TryOnce(size_t place, uint64_t tenant);
  bool Perform(size_t place);
  bool MayCommitMidway(size_t place, size_t at) const;
  // Gives the error, if there is one.
  unsigned Send(size_t place, size_t at, TransactionTally& tally);
  void NoteKeyChanges(const MixStatement& statement, bool found_row);
  void SettleKeyChanges(const MixStatement& last);
  ServerError LastError() const;
  ErrorKind LastErrorKind() const {
    return last_was_prepared_ ? cache_->LastErrorKind() : client_.connection().LastErrorKind();
  }

  Failure FailureAt(size_t line, const ServerError& error) const;

  Client& client_;
  TrafficPlan& plan_;
  std::optional<StatementCache> cache_;
  std::optional<Chooser> tenants_;
  Random choices_{0, 0};
  Random values_{0, 0};
  Tallies tallies_;

  std::optional<uint64_t> tenant_;  // Whose schema is the session's.
  std::string use_;                 // "USE " and that schema.
  uint64_t drawn_tenant_ = 0;       // The transaction's.
  uint64_t first_table_ = 0;        // Of that tenant.
  uint64_t table_ = 0;
  std::vector<uint64_t> numbers_;
  std::vector<uint64_t> places_;  // Of those that are keys of followed tables.
  // What the transaction has done to those, if it commits.
  struct Pending {
    size_t table;
    LiveKeys::Key key;
    uint64_t added;  // So many, from that key on. None if it has gone.
  };
  std::vector<Pending> pending_;
  std::vector<Parameter> parameters_;
  std::string buffer_;
  std::string_view last_sql_;
  bool last_was_prepared_ = false;
};

// Tries each transaction in one tenant, and rolls it back. Throws Refusal, with the line.
std::unique_ptr<Sender> OpenTraffic(Trial& trial, const Workload& workload);

}  // namespace mtbench
