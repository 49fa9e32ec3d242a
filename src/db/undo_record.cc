#include "db/undo_record.h"

#include <cmath>
#include <cstdlib>

#include "mtbench/db/server_info.h"

namespace mtbench {
namespace {

// The schema is born with the collation for classical Latin, which tells it from somebody's own.
constexpr std::string_view kUndoSchemaMark = "utf8mb4_roman_ci";

// A record can reach another server by replication, or in a dump.
std::string PlaceOfServer(Connection& connection) {
  return connection.Value("SELECT HEX(CONCAT_WS(' ', @@hostname, @@port, @@datadir, @@server_id))")
      .value();
}

// In seconds of its own clock. The two readings can be a tick apart.
int64_t StartOfServer(Connection& connection) {
  const uint64_t uptime = ReadGlobalStatus(connection).Number("Uptime").value_or(0);
  const auto now = ParseNumber<int64_t>(connection.Value("SELECT UNIX_TIMESTAMP()").value());
  return now.value_or(0) - static_cast<int64_t>(uptime);
}

}  // namespace

void UndoRecord::Write(const std::string& setting, const std::vector<GlobalChange>& changes) {
  const Schema schema = FindSchema();
  if (schema == Schema::kForeign) {
    throw Refusal("schema '{}' exists, and mtbench did not make it; choose another --prefix",
                  schema_);
  }
  if (schema == Schema::kAbsent) {
    connection_.Execute(
        fmt::format("CREATE DATABASE {} COLLATE {}", QuoteName(schema_), kUndoSchemaMark));
  }
  std::vector<std::string> lines = {PlaceOfServer(connection_),
                                    std::to_string(StartOfServer(connection_))};
  for (const GlobalChange& change : changes) lines.push_back(change.ToLine());
  connection_.Execute(fmt::format("CREATE OR REPLACE VIEW {} AS SELECT {} AS record",
                                  ViewOf(setting), QuoteText(Join(lines, ";"))));
}

void UndoRecord::Erase(const std::string& setting) {
  if (FindSchema() == Schema::kOurs) connection_.Execute("DROP VIEW IF EXISTS " + ViewOf(setting));
  RemoveIfEmpty();
}

void UndoRecord::RemoveIfEmpty() {
  if (FindSchema() != Schema::kOurs) return;
  for (const char* objects : {"tables WHERE table_schema", "routines WHERE routine_schema",
                              "events WHERE event_schema"}) {
    if (connection_.Value(
            fmt::format("SELECT 1 FROM information_schema.{}={}", objects, QuoteText(schema_))))
      return;
  }
  connection_.Execute("DROP DATABASE IF EXISTS " + QuoteName(schema_));
}

std::vector<UndoRecord::Entry> UndoRecord::List() {
  std::vector<Entry> entries;
  if (FindSchema() != Schema::kOurs) return entries;
  for (const auto& row : connection_.Rows(
           "SELECT table_name, definer, CURRENT_USER() FROM information_schema.views WHERE "
           "table_schema=" +
           QuoteText(schema_))) {
    if (IsPlainName(row[0])) entries.push_back({row[0], row[1], row[1] == row[2]});
  }
  return entries;
}

std::vector<GlobalChange> UndoRecord::Read(const std::string& setting) {
  const std::vector<std::string> lines =
      Split(connection_.Value("SELECT record FROM " + ViewOf(setting)).value_or(""), ';');
  std::vector<GlobalChange> changes;
  if (lines.size() < 2 || lines[0] != PlaceOfServer(connection_) ||
      std::abs(ParseNumber<uint32_t>(lines[1]).value_or(0) - StartOfServer(connection_)) > 1) {
    return changes;
  }
  for (size_t i = 2; i < lines.size(); ++i) {
    const std::optional<GlobalChange> change = GlobalChange::FromLine(lines[i]);
    if (change && change->setting() == setting) changes.push_back(*change);
  }
  return changes;
}

UndoRecord::Schema UndoRecord::FindSchema() {
  const std::optional<std::string> collation = connection_.Value(
      "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name=" +
      QuoteText(schema_));
  if (!collation) return Schema::kAbsent;
  return collation == kUndoSchemaMark ? Schema::kOurs : Schema::kForeign;
}

std::string UndoRecord::ViewOf(const std::string& setting) const {
  return QuoteName(schema_) + "." + QuoteName(setting);
}

}  // namespace mtbench
