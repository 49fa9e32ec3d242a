#pragma once

#include "steps/traffic_plan.h"

namespace mtbench {

// What the runs of a transaction came to. Rows are those of the runs that succeeded.
struct TransactionTally {
  TransactionTally& operator+=(const TransactionTally& other);
  uint64_t failed() const { return rejected + abandoned + cut_off; }

  uint64_t runs = 0;
  uint64_t rows_returned = 0;
  uint64_t rows_changed = 0;
  uint64_t lookups = 0;
  uint64_t empty_lookups = 0;
  uint64_t fruitful_in_log = 0;  // Of the lookups, those that found rows in production,
  uint64_t fruitless_here = 0;   // and those of them that were empty.
  uint64_t calls = 0;            // Of procedures. With any, rows_changed means nothing.
  uint64_t retries = 0;
  uint64_t rejected = 0;      // By a key, a constraint or a trigger.
  uint64_t abandoned = 0;     // After a conflict that a retry did not mend, or could not.
  uint64_t unrepeatable = 0;  // Those of `abandoned` of which a part may have been committed.
  uint64_t cut_off = 0;       // By an outage of the proxy.
  uint64_t resets = 0;        // Of the session.
  Duration reset_time{};
};

void Fields(TransactionTally& tally, const Field& field);

using Tallies = std::vector<TransactionTally>;
inline TransactionTally Sum(const Tallies& tallies) { return SumOf(tallies, std::identity()); }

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
  std::vector<Mistake> Try(size_t place, Inspector* inspector);
  // Runs the story of a log that begins at this place there, if the inspector wants to see it. It
  // goes on after an error, and what it commits stays. Gives the place of the next story.
  size_t Show(size_t place, Inspector& inspector);

  const Tallies& tallies() const { return tallies_; }  // See TrafficPlan::TallyOf.
  uint64_t prepared() const { return cache_ ? cache_->prepared() : 0; }

 private:
  uint64_t DrawTenant();
  StepResult Serve(uint64_t tenant);
  StepResult ServeThroughGate(uint64_t tenant);
  void StartSession();
  void Enter(uint64_t tenant);
  void Leave();
  // Gives how long it took.
  Duration ResetSession();
  // Gives how long it took, if that is no part of the transaction's latency.
  Duration TakeOnSettings(size_t wanted);
  void DrawFor(const MixTransaction& transaction, uint64_t tenant);
  std::vector<Mistake> TryOnce(size_t place, uint64_t tenant);
  bool Perform(size_t place);
  bool MayHaveFailedInLog() const;  // With the last error.
  void EndOpenTransaction(const MixStatement& last);
  bool MayCommitMidway(size_t place, size_t at) const;
  // Gives the error, if there is one.
  unsigned Send(size_t place, size_t at, TransactionTally& tally);
  unsigned Replay(size_t place, size_t at, TransactionTally& tally);  // The same, for a log.
  Reply Exchange(size_t tenant_class, const MixStatement& statement, size_t number);
  void Tally(const MixStatement& statement, size_t number, const Reply& reply,
             TransactionTally& tally);
  void NoteKeyChanges(const MixStatement& statement, bool found_row);
  void SettleKeyChanges(const MixStatement& last);
  ServerError LastError() const;
  ErrorKind LastErrorKind() const {
    return last_was_prepared_ ? cache_->LastErrorKind() : client_.connection().LastErrorKind();
  }

  ServerError FailureAt(size_t line, const ServerError& error) const;

  Client& client_;
  TrafficPlan& plan_;
  std::optional<StatementCache> cache_;
  std::optional<Chooser> tenants_;
  Random choices_{0, 0};
  Random values_{0, 0};
  Tallies tallies_;

  uint64_t logins_ = 0;               // Of the connection, as far as this has made them.
  std::optional<uint64_t> tenant_;    // Whose schema is the session's.
  std::string use_;                   // "USE " and that schema.
  size_t settings_ = 0;               // The session's, as a place in the mix's list.
  std::optional<size_t> next_place_;  // If a story has begun.
  Inspector* inspector_ = nullptr;
  uint64_t drawn_tenant_ = 0;  // The transaction's.
  uint64_t first_table_ = 0;   // Of that tenant.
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
  bool is_counted_ = true;  // The transaction at hand.
  uint64_t new_id_ = 0;     // That the last statement got.
};

// Tries each transaction in one tenant, and rolls it back. Throws Refusal, with the line.
std::unique_ptr<Sender> OpenTraffic(Trial& trial, const Workload& workload);

}  // namespace mtbench
