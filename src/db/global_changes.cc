#include "mtbench/db/global_changes.h"

#include <cmath>
#include <cstdlib>

#include "mtbench/db/accounts.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

constexpr std::array<std::string_view, 6> kChangeable = {
    "innodb_file_per_table",     "table_open_cache",        "log_bin_trust_function_creators",
    "setup_instruments.enabled", "setup_instruments.timed", "setup_consumers.enabled"};

LockOutcome LockSetting(Connection& connection, std::string_view setting) {
  return TakeNamedLock(connection, fmt::format("global:{}", setting));
}

uint64_t ReadGlobal(Connection& connection, std::string_view variable) {
  return connection.Number(fmt::format("SELECT @@GLOBAL.{}+0", variable));
}

// An administrator could write past it, but it usually marks a replica.
bool IsReadOnly(Connection& connection) {
  return NamedValues(connection, "SHOW GLOBAL VARIABLES LIKE 'read_only'").IsOn("read_only");
}

std::string ListUndoSql(const std::vector<GlobalChange>& changes) {
  std::string list;
  for (const GlobalChange& change : changes)
    list.insert(0, fmt::format("\n  {};", change.SqlFor(change.before)));
  return list;
}

// A record can reach another server by replication, or in a dump.
std::string PlaceOfServer(const Connection& connection) {
  return connection.endpoint().identity.value().place;
}

// In seconds of its own clock. The two readings can be a tick apart.
int64_t StartOfServer(Connection& connection) {
  const uint64_t uptime = ReadGlobalStatus(connection)["Uptime"];
  return static_cast<int64_t>(connection.Number("SELECT UNIX_TIMESTAMP()") - uptime);
}

// The changes to a server's settings that are in force, kept on that server for the run after a
// killed one. Each setting has a view of one constant, because the server vouches for a view's
// definer: an account that may write to the schema cannot forge an administrator's record.
// Borrows the connection. Its functions throw ServerError.
class UndoRecord {
 public:
  UndoRecord(Connection& connection, std::string schema)
      : connection_(connection), schema_(std::move(schema)) {}

  // The caller must have reserved the setting. Throws Refusal if the schema is somebody else's.
  void Write(const std::string& setting, const std::vector<GlobalChange>& changes) {
    const SchemaState schema = FindSchema(connection_, schema_);
    if (schema == SchemaState::kUnmarked)
      throw Refusal("schema '{}' exists, and mtbench did not make it; choose another --prefix",
                    schema_);
    if (schema == SchemaState::kAbsent)
      connection_.Execute(
          fmt::format("CREATE DATABASE {} COLLATE {}", QuoteName(schema_), kOwnSchemaMark));
    Strings lines = {PlaceOfServer(connection_), std::to_string(StartOfServer(connection_))};
    for (const GlobalChange& change : changes) lines.push_back(change.ToLine());
    connection_.Execute(fmt::format("CREATE OR REPLACE VIEW {} AS SELECT {} AS record",
                                    ViewOf(setting), QuoteText(Join(lines, ";"))));
  }

  void Erase(const std::string& setting) {
    if (IsOurs()) connection_.Execute("DROP VIEW IF EXISTS " + ViewOf(setting));
    RemoveIfEmpty();
  }

  void RemoveIfEmpty() {
    if (!IsOurs()) return;
    for (const char* objects : {"tables WHERE table_schema", "routines WHERE routine_schema",
                                "events WHERE event_schema"}) {
      if (connection_.Value(
              fmt::format("SELECT 1 FROM information_schema.{}={}", objects, QuoteText(schema_))))
        return;
    }
    connection_.Execute("DROP DATABASE IF EXISTS " + QuoteName(schema_));
  }

  struct Entry {
    std::string setting;
    std::string definer;
    bool is_own;  // Whether this account wrote it.
  };
  std::vector<Entry> List() {
    std::vector<Entry> entries;
    if (!IsOurs()) return entries;
    for (const auto& row : connection_.Rows("SELECT table_name, definer, CURRENT_USER() FROM "
                                            "information_schema.views WHERE table_schema=" +
                                            QuoteText(schema_))) {
      if (IsPlainName(row[0])) entries.push_back({row[0], row[1], row[1] == row[2]});
    }
    return entries;
  }

  // Of an own entry, the oldest first. None if the server has restarted since, or is another.
  std::vector<GlobalChange> Read(const std::string& setting) {
    const Strings lines =
        Split(connection_.Value("SELECT record FROM " + ViewOf(setting)).value_or(""), ';');
    std::vector<GlobalChange> changes;
    if (lines.size() < 2 || lines[0] != PlaceOfServer(connection_) ||
        std::abs(ParseNumber<uint32_t>(lines[1]).value_or(0) - StartOfServer(connection_)) > 1)
      return changes;
    for (size_t i = 2; i < lines.size(); ++i) {
      const std::optional<GlobalChange> change = GlobalChange::FromLine(lines[i]);
      if (change && change->setting() == setting) changes.push_back(*change);
    }
    return changes;
  }

 private:
  bool IsOurs() { return FindSchema(connection_, schema_) == SchemaState::kMarked; }

  std::string ViewOf(const std::string& setting) const {
    return QuoteName(schema_) + "." + QuoteName(setting);
  }

  Connection& connection_;
  std::string schema_;
};

// Gives what to tell the user, if anything.
std::optional<std::string> UndoLeftovers(Connection& session, UndoRecord& record,
                                         const UndoRecord::Entry& entry) {
  if (LockSetting(session, entry.setting) == LockOutcome::kHeldByAnother) return std::nullopt;
  if (!entry.is_own)
    return fmt::format("a killed run may have left {} changed; a run as {} puts it back",
                       entry.setting, entry.definer);
  std::vector<GlobalChange> changes = record.Read(entry.setting);
  bool was_changed = false;
  for (; !changes.empty(); changes.pop_back()) {
    const GlobalChange& change = changes.back();
    // Somebody may have set another value since. A switch has no other than the one it had.
    if (change.rows.empty() && ReadGlobal(session, change.target) != change.after) continue;
    session.Execute(change.SqlFor(change.before));
    was_changed = true;
  }
  record.Erase(entry.setting);
  if (!was_changed) return std::nullopt;
  return fmt::format("a killed run had left {} changed; it is now as it was before", entry.setting);
}

}  // namespace

std::string GlobalChange::ToLine() const {
  Strings fields = {target, std::to_string(before), std::to_string(after)};
  Extend(fields, rows);
  return Join(fields, ",");
}

std::optional<GlobalChange> GlobalChange::FromLine(std::string_view line) {
  const Strings fields = Split(line, ',');
  if (fields.size() < 3 || !Includes(kChangeable, fields[0])) return std::nullopt;
  const std::optional<uint64_t> before = ParseNumber<uint64_t>(fields[1]);
  const std::optional<uint64_t> after = ParseNumber<uint64_t>(fields[2]);
  if (!before || !after || Contains(fields[0], ".") != (fields.size() > 3)) return std::nullopt;
  return GlobalChange{fields[0], *before, *after, {fields.begin() + 3, fields.end()}};
}

std::string GlobalChange::SqlFor(uint64_t value) const {
  if (rows.empty()) return fmt::format("SET GLOBAL {}={}", target, value);

  return fmt::format("UPDATE performance_schema.{}='{}' WHERE name IN ({})",
                     ReplaceAll(target, ".", " SET "), value == 0 ? "NO" : "YES",
                     Join(Map(rows, QuoteText), ","));
}

std::string GlobalChange::setting() const { return rows.empty() ? target : "performance_schema"; }

std::string UndoSchemaOf(std::string_view prefix) { return fmt::format("{}_mtbench_undo", prefix); }

void GlobalChanges::RecoverAndRecord(std::string_view prefix, Warn warn) {
  undo_schema_ = UndoSchemaOf(prefix);
  warn_ = std::move(warn);
  const std::string pattern = "%" + AsPattern(UndoSchemaOf(""));
  for (const auto& schema : connection_.Rows("SHOW DATABASES LIKE " + QuoteText(pattern))) {
    if (IsReadOnly(connection_)) return;
    Connection session(connection_.endpoint());  // Its locks end with it.
    UndoRecord record(session, schema[0]);
    try {
      for (const UndoRecord::Entry& entry : record.List()) {
        if (const auto news = UndoLeftovers(session, record, entry)) warn_(*news);
      }
      if (schema[0] == undo_schema_) record.RemoveIfEmpty();
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      warn_(fmt::format("could not clean up after a killed run in schema {}: {}", schema[0],
                        error.what()));
    }
  }
}

bool GlobalChanges::Reserve(std::string_view setting) {
  return allowed_ && LockSetting(connection_, setting) != LockOutcome::kHeldByAnother;
}

void GlobalChanges::ReserveOrRefuse(std::string_view setting) {
  if (!allowed_)
    throw Refusal(
        "this needs a change to {}; add --allow-set-global to let mtbench make it and undo it "
        "afterwards",
        setting);
  if (!Reserve(setting))
    throw Refusal("another mtbench is changing {} on this server; wait for it", setting);
}

void GlobalChanges::Apply(const GlobalChange& change) {
  ReserveOrRefuse(change.setting());
  // Noted first: if the reply is lost, the change may have been made all the same.
  changes_.push_back(change);
  try {
    Record(connection_, change.setting());
    connection_.Execute(change.SqlFor(change.after));
  } catch (const Refusal&) {
    changes_.pop_back();
    throw;
  } catch (const ServerError& error) {
    if (error.kind() == ErrorKind::kConnectionLost) throw;
    changes_.pop_back();
    Record(connection_, change.setting());
    throw;
  }
}

void GlobalChanges::Set(std::string_view variable, uint64_t value) {
  if (ReadGlobal(connection_, variable) == value) return;
  ReserveOrRefuse(variable);  // Until now, the value may have been another run's.
  Apply({std::string(variable), ReadGlobal(connection_, variable), value});
  // A server clamps what is out of range, and the record must know the value again.
  if (const uint64_t taken = ReadGlobal(connection_, variable); taken != value) {
    changes_.back().after = taken;
    Record(connection_, changes_.back().setting());
  }
}

void GlobalChanges::Undo(size_t keep) {
  try {
    std::optional<Connection> spare;
    while (changes_.size() > keep) {
      const GlobalChange change = changes_.back();
      const std::string sql = change.SqlFor(change.before);
      if (connection_.Send(sql).error != 0) spare.emplace(connection_.endpoint()).Execute(sql);
      changes_.pop_back();
      Record(spare ? *spare : connection_, change.setting());
    }
  } catch (const Error& error) {
    if (changes_.empty()) throw;
    throw Failure(
        "could not put the server's settings back ({})\nThe next run does that, or you can, unless "
        "the server has restarted:{}",
        error.what(), ListUndoSql(std::exchange(changes_, {})));
  }
}

void GlobalChanges::Record(Connection& connection, const std::string& setting) {
  if (undo_schema_.empty()) return;
  const auto in_force =
      Filter(changes_, [&](const auto& each) { return each.setting() == setting; });
  UndoRecord record(connection, undo_schema_);
  std::string obstacle = "the server is read_only";
  try {
    if (in_force.empty()) return record.Erase(setting);
    if (!IsReadOnly(connection)) return record.Write(setting, in_force);
  } catch (const ServerError& error) {
    if (error.kind() == ErrorKind::kConnectionLost) throw;
    obstacle = error.message();
  }
  if (!in_force.empty())
    warn_(
        fmt::format("cannot record the change to {} in schema {} ({}), so after kill -9 it would "
                    "stay until the server restarts",
                    setting, undo_schema_, obstacle));
}

}  // namespace mtbench
