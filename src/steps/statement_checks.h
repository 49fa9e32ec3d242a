#pragma once

#include "mtbench/catalog/traffic_mix.h"
#include "mtbench/steps/load.h"

namespace mtbench {

// What the statements of one fingerprint did in a tenant of one class, outside the timing.
struct StatementCheck {
  // Whether they never ran, and no other values would help.
  bool is_hopeless() const {
    return runs == 0 && error != 0 && error_kind != ErrorKind::kRowRejected &&
           error_kind != ErrorKind::kTransient;
  }

  // Of those that succeeded.
  uint64_t runs = 0;
  Duration time{};
  uint64_t rows_returned = 0;
  std::optional<uint64_t> rows_examined{};
  uint64_t logged_rows_returned = 0;  // By the very same statements, in production.
  uint64_t logged_rows_examined = 0;
  std::string plan{};

  uint64_t failures = 0;
  unsigned error = 0;  // The latest. Its text may hold a value, and is not kept.
  ErrorKind error_kind = ErrorKind::kOther;
};

struct StatementChecks {
  const StatementCheck* Find(size_t tenant_class, uint32_t fingerprint) const {
    const auto found = all.find({tenant_class, fingerprint});
    return found == all.end() ? nullptr : &found->second;
  }

  std::map<std::pair<size_t, uint32_t>, StatementCheck> all;  // By class and fingerprint.
  std::set<size_t> shown_classes;  // Whose part of a log has been gone through.
};

// Looks at single statements as a session runs them. Borrows all.
class Inspector {
 public:
  Inspector(Server& server, Connection& session, const TrafficMix& mix, StatementChecks& checks)
      : dialect_(server.dialect()),
        admin_(server.endpoint()),
        session_(session),
        mix_(mix),
        checks_(checks) {}

  // Whether it has a statement of which too few have been seen.
  bool Wants(const MixTransaction& transaction) const;

  // These two come right before and right after the statement is sent. The second must be called
  // when all has been read from the session that is wanted of it.
  void Before(size_t tenant_class, const MixStatement& statement, std::string_view sql);
  void After(const Reply& reply);

 private:
  bool Wants(size_t tenant_class, const MixStatement& statement) const;
  std::optional<uint64_t> ExaminedSoFar() { return examined_.OfSessions({&session_}); }

  const Dialect& dialect_;
  Connection admin_;  // Its own, since it works on a worker's thread.
  ExaminedRows examined_{admin_, dialect_};
  Connection& session_;
  const TrafficMix& mix_;
  StatementChecks& checks_;

  StatementCheck* check_ = nullptr;  // Null if the statement at hand is not looked at.
  const LoggedStatement* logged_ = nullptr;
  std::optional<uint64_t> examined_before_;
  std::optional<uint64_t> examined_by_looking_;
  Clock::time_point began_;
};

// Whether a server can explain the statements of this fingerprint.
bool HasPlan(std::string_view fingerprint);
// Empty if the server does not tell.
std::string PlanOf(Connection& session, const Dialect& dialect, std::string_view sql);
// Such as "orders: ref by customer, filesort; item: eq_ref by PRIMARY". It has no values.
std::string DescribePlan(const std::vector<Strings>& explained, bool has_partitions);

// A statement that the server could not read may hold a value without its quotes. So only its start
// is shown, unless the server has read it.
std::string ShownFingerprint(const TrafficMix& mix, const StatementChecks& checks,
                             uint32_t fingerprint);
// For one line of a terminal.
std::string Abridged(std::string_view fingerprint);

}  // namespace mtbench
