#pragma once

#include <list>
#include <span>
#include <unordered_map>

#include "mtbench/log/query_log.h"
#include "mtbench/sql/fingerprint.h"

namespace mtbench {

// What the statements of one fingerprint are to a unit.
struct StatementPurpose {
  enum class Role {
    kWork,
    kSetting,
    kPrelude,  // Only prepares what follows, as USE does.
    kBegins,
    kEnds,
    kHolds,     // Makes a temporary table, which later statements need.
    kReleases,  // Drops one.
  };

  static StatementPurpose Of(const Fingerprint& fingerprint);

  Role role = Role::kWork;
  std::optional<Omission> omission{};
  bool names_table = false;
  bool writes = false;
  bool calls = false;
  bool looks_back = false;  // At the session's last statement, as FOUND_ROWS() does.
  bool sets_autocommit = false;
};

// A statement that waits for the rest of its unit.
struct SentStatement {
  LoggedStatement logged;
  StatementPurpose purpose;
  size_t schema = 0;   // Its place in the log's list.
  uint64_t place = 0;  // Of its entry.
  double time = 0;
  double seconds = 0;
  double stands_for = 1;
};

// Cuts the statements of a log's connections into units, in bounded memory.
class UnitCutter {
 public:
  struct Unit {
    std::span<SentStatement> statements;  // They may be moved from.
    const SessionSettings& settings;
    uint64_t connection;
  };

  // A part of a log may not show that its connections are `all_pooled`.
  UnitCutter(std::function<void(const Unit&)> take, bool all_pooled)
      : take_(std::move(take)), all_pooled_(all_pooled) {}

  void Add(const LogEntry& entry, SentStatement statement);
  // Its number now belongs to another.
  void EndConnection(uint64_t connection);
  // Gives the last units, and then tells `log` how its clients connected.
  void Finish(QueryLog& log);

 private:
  struct Session {
    uint64_t id = 0;
    std::vector<SentStatement> waiting{};
    SessionSettings settings{};  // Before the first of those.
    bool commits_each = true;    // Likewise.
    bool is_pooled = false;
    bool is_idle = false;
    uint64_t statements = 0;
    uint64_t first_place = 0;
    uint64_t last_place = 0;
    double first_time = 0;
    double last_time = 0;
  };
  using Sessions = std::list<Session>;  // The one that was used longest ago comes first.

  // Connections of one kind, short or pooled.
  struct Usage {
    void Add(const Session& session);
    size_t MostAtOnce();

    uint64_t statements = 0;
    size_t most = 0;
    std::vector<std::pair<uint64_t, int>> changes;  // By place: one more, or one fewer.
  };

  Session& Resume(uint64_t connection, const SentStatement& next);
  void MakeRoom();
  void Drain(Session& session, bool is_over);
  void Give(Session& session, std::span<SentStatement> statements);
  void Retire(Sessions::iterator session);

  std::function<void(const Unit&)> take_;
  bool all_pooled_;
  Sessions busy_;
  Sessions idle_;
  std::unordered_map<uint64_t, Sessions::iterator> by_id_;
  uint64_t waiting_bytes_ = 0;
  uint64_t place_ = 0;
  double time_ = 0;
  Usage short_;
  Usage pooled_;
};

}  // namespace mtbench
