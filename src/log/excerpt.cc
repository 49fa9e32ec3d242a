#include "mtbench/log/excerpt.h"

#include <fmt/chrono.h>

#include <cmath>

#include "log/digest.h"

namespace mtbench {
namespace {

// The settings that sessions got outside an excerpt, and that their next statements in it need.
class UnwrittenSettings {
 public:
  // A user variable is not one: it may hold another customer's value.
  void Add(const LogEntry& entry, bool is_written) {
    constexpr size_t kMostSessions = 100'000;
    const std::string text = Fingerprint(entry.sql).text;
    if (Contains(ReplaceAll(text, "@@", ""), "@")) return;
    if (sessions_.size() > kMostSessions) sessions_.clear();
    Session& session = sessions_[entry.connection];
    const SessionSettings::Setting setting{static_cast<uint32_t>(std::hash<std::string>()(text)),
                                           std::string(entry.sql)};
    session.in_force.Apply(setting);
    if (is_written) session.written.Apply(setting);
  }

  Strings Take(uint64_t connection) {
    Strings statements;
    const auto session = sessions_.find(connection);
    if (session == sessions_.end()) return statements;
    auto& [in_force, written] = session->second;
    for (const SessionSettings::Setting& each : in_force.all) {
      if (Includes(written.all, each)) continue;
      statements.push_back(each.sql);
      written.Apply(each);
    }
    return statements;
  }

 private:
  struct Session {
    SessionSettings in_force;
    SessionSettings written;
  };

  std::unordered_map<uint64_t, Session> sessions_;
};

std::string ExactTime(double seconds) {
  const int64_t micros = std::llround(seconds * 1e6);
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(micros / 1'000'000), micros % 1'000'000);
}

std::string AsSlowEntry(const LogEntry& entry) {
  std::string text = entry.is_time_exact ? "# Time: " + ExactTime(entry.time.value()) + "\n" : "";
  text += fmt::format(
      "# User@Host: application[application] @ localhost []\n"
      "# Thread_id: {}  Schema: {}  QC_hit: No\n"
      "# Query_time: {:.6f}  Lock_time: 0.000000  Rows_sent: {}  Rows_examined: {}\n",
      entry.connection, entry.schema, entry.seconds, entry.rows_returned, entry.rows_examined);
  if (entry.rows_changed > 0) text += fmt::format("# Rows_affected: {}\n", entry.rows_changed);
  if (entry.stands_for > 1 || entry.is_sampled_alone)
    text += fmt::format("# Log_slow_rate_type: {}  Log_slow_rate_limit: {}\n",
                        entry.is_sampled_alone ? "query" : "session", entry.stands_for);
  text += entry.plan;
  if (entry.time) text += fmt::format("SET timestamp={};\n", static_cast<int64_t>(*entry.time));
  return text.append(entry.sql).append(";\n");
}

}  // namespace

LogIndex::LogIndex(const std::vector<LogFile>& files, const std::set<std::string>& tenants)
    : files_(InOrder(files)) {
  const auto note = [this](const SentStatement& sent) {
    places_.resize(std::max<size_t>(places_.size(), sent.place));
    const std::optional<Omission>& omission = sent.purpose.omission;
    places_[sent.place - 1] = {static_cast<uint32_t>(sent.schema),
                               sent.logged.is_setting && !omission, omission.has_value(),
                               static_cast<uint32_t>(omission.value_or(Omission()))};
  };
  const auto is_tenant = [&](std::string_view name) { return tenants.contains(std::string(name)); };
  log_ = DigestLog(files_, {.is_class = is_tenant, .on_placed = note});
}

void LogIndex::ForEachStatementOf(const Strings& schemas,
                                  const std::function<void(const LogEntry&)>& take) const {
  const std::vector<bool> is_wanted =
      Map(log_.schemas, [&](const LoggedSchema& each) { return Includes(schemas, each.name); });
  UnwrittenSettings unwritten;
  uint64_t entries = 0;
  const auto consider = [&](LogEntry entry) {
    if (++entries > places_.size()) return;
    const Place place = places_[entries - 1];
    entry.schema = log_.schemas[place.schema].name;
    if (!is_wanted[place.schema]) {
      if (place.is_setting) unwritten.Add(entry, /*is_written=*/false);
      return;
    }
    for (const std::string& sql : unwritten.Take(entry.connection)) {
      take({.connection = entry.connection,
            .schema = entry.schema,
            .sql = sql,
            .time = entry.time,
            .is_time_exact = entry.is_time_exact});
    }
    if (place.is_setting) unwritten.Add(entry, /*is_written=*/true);
    std::string stand_in;
    if (place.is_omitted) entry.sql = stand_in = StandInFor(static_cast<Omission>(place.omission));
    take(entry);
  };
  for (const LogFile& file : files_) {
    ReadEntriesOf(file, consider);
  }
  if (entries < log_.entries)
    throw Failure("{} was cut or rotated while it was being read; give --workload a copy of it",
                  log_.origin);
}

std::string LogWriter::TextOf(const LogEntry& entry) {
  if (format_ == LogFormat::kSlow) return AsSlowEntry(entry);
  const auto line = [&](std::string_view command, std::string_view argument) {
    return fmt::format("{}\t{:>6} {}\t{}\n", entry.time ? ExactTime(*entry.time) : "\t",
                       entry.connection, command, argument);
  };
  const bool has_moved =
      std::exchange(schemas_[entry.connection], std::string(entry.schema)) != entry.schema;
  return (has_moved ? line("Init DB", entry.schema) : "") + line("Query", entry.sql);
}

}  // namespace mtbench
