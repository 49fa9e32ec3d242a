#include "capture/production.h"

#include <sys/mman.h>

#include <thread>

#include "mtbench/log/excerpt.h"
#include "mtbench/server/server_program.h"

namespace mtbench {
namespace {

// A snapshot keeps InnoDB from purging, so it cannot wait for ever.
constexpr auto kLongestPause = 10min;
constexpr unsigned kLockWaitTimeout = 1205;

// Those that a server can change by itself without saying so, or that older ones do not list.
constexpr std::array kCoreSettings = {"binlog_format",
                                      "character_set_server",
                                      "collation_server",
                                      "innodb_buffer_pool_size",
                                      "innodb_doublewrite",
                                      "innodb_file_per_table",
                                      "innodb_flush_log_at_trx_commit",
                                      "innodb_flush_method",
                                      "innodb_io_capacity",
                                      "innodb_open_files",
                                      "innodb_page_size",
                                      "log_bin",
                                      "lower_case_table_names",
                                      "max_allowed_packet",
                                      "max_connections",
                                      "optimizer_switch",
                                      "performance_schema",
                                      "sql_mode",
                                      "sync_binlog",
                                      "table_definition_cache",
                                      "table_open_cache",
                                      "time_zone",
                                      "transaction_isolation",
                                      "tx_isolation"};

// They tell one server from another, or were set for the recording.
bool IsOfOneServer(std::string_view name) {
  constexpr std::array kParts = {"server_id",  "uuid",        "version",      "gtid",
                                 "role",       "slow",        "general_log",  "long_query_time",
                                 "log_output", "log_queries", "min_examined", "system_time_zone"};
  return std::ranges::any_of(kParts, [&](const char* part) { return Contains(name, part); });
}

// Any other text could be a name.
bool IsNumberOrChoice(std::string_view name, std::string_view value) {
  return IsMadeOf(value, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_-+.,:") ||
         IsOneOf(name, {"character_set_server", "collation_server", "optimizer_switch",
                        "innodb_flush_method", "default_storage_engine",
                        "default_tmp_storage_engine", "innodb_default_row_format",
                        "innodb_change_buffering", "innodb_checksum_algorithm",
                        "innodb_stats_method", "thread_handling", "lc_time_names", "lc_messages"});
}

std::string OptionNameOf(const std::string& setting) {
  if (setting == "time_zone") return "default_time_zone";
  return setting == "tx_isolation" ? "transaction_isolation" : setting;
}

}  // namespace

Production::Production(const CaptureRequest& request, Notify notify)
    : connection_(request.server),
      duty_(request.duty),
      busy_threads_(request.busy_threads),
      notify_(std::move(notify)) {
  connection_.Execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  // A slow log that is still on would get these statements as a tenant's traffic.
  connection_.Execute("SET SESSION lock_wait_timeout=1, long_query_time=86400, time_zone='+00:00'");
}

void Production::Read(const std::function<void(Connection&)>& read) {
  const TimeBudget patience(connection_.endpoint().timeout);
  for (bool is_done = false; !is_done;) {
    Rest();
    WaitWhileBusy();
    const Clock::time_point began = Clock::now();
    try {
      read(connection_);
      is_done = true;
    } catch (const ServerError& error) {
      if (error.code() != kLockWaitTimeout) throw;
      if (patience.is_over())
        throw Failure(
            "another session has held a table for over --timeout; run again when it is done");
    }
    // That lets go of the tables. A waiting ALTER would otherwise block the application.
    if (has_snapshot_) connection_.Execute("ROLLBACK TO SAVEPOINT mtbench");
    if (is_done) EarnRest(Clock::now() - began);
  }
}

void Production::Stream(const std::string& sql, const std::function<void(Connection::Row)>& take) {
  std::optional<Clock::time_point> began;
  const auto take_gently = [&](Connection::Row row) {
    try {
      began = began.value_or(Clock::now());
      take(row);
      if (Clock::now() - *began < 2ms) return;
      EarnRest(Clock::now() - *began);
      Rest();
      began = Clock::now();
    } catch (const std::exception&) {
      connection_.Abort();  // The connector would read all the rest.
      throw;
    }
  };
  Read([&](Connection& connection) { connection.ForEachRow(sql, take_gently); });
}

void Production::ShowProgress(std::string_view text) {
  if (Clock::now() - last_shown_ < 30s) return;
  last_shown_ = Clock::now();
  notify_(text);
}

// A client that hangs or is cut off must not keep its snapshot.
void Production::BeginSnapshot(const std::string& schema) {
  Read([&](Connection& connection) { connection.Execute("USE " + QuoteName(schema)); });
  connection_.Execute("SET SESSION wait_timeout=60");
  connection_.Execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  connection_.Execute("SAVEPOINT mtbench");
  has_snapshot_ = true;
}

void Production::EndSnapshot() {
  has_snapshot_ = false;
  connection_.Execute("ROLLBACK");
}

// One slow statement does not earn a long rest, in which the server would end the session.
void Production::EarnRest(Duration work) {
  rested_ = Clock::now() + std::min<Duration>(FromSeconds(Seconds(work) * (1 / duty_ - 1)), 1s);
}

void Production::Rest() const {
  std::this_thread::sleep_until(rested_);
  ThrowIfInterrupted();
}

void Production::WaitWhileBusy() {
  if (Clock::now() < next_look_) return;
  const TimeBudget patience(kLongestPause);
  for (bool has_said = false;; has_said = true) {
    const uint64_t running =
        NamedValues(connection_, "SHOW GLOBAL STATUS LIKE 'Threads_running'")["Threads_running"];
    if (running <= busy_threads_) break;
    if (!has_said)
      notify_(fmt::format("Pausing: the server is running {} threads, and --busy-threads is {}",
                          running, busy_threads_));
    if (patience.is_over())
      throw Failure(
          "the server has been busy for {}; use a replica or a quieter hour, or raise "
          "--busy-threads",
          FormatDuration(kLongestPause));
    std::this_thread::sleep_for(500ms);
    ThrowIfInterrupted();
  }
  next_look_ = Clock::now() + 500ms;
}

std::string ReadSettings(Production& production, Strings& lacks) {
  const ServerInfo& server = production.server();
  std::set<std::string> names;
  production.Read([&](Connection& connection) {
    connection.ForEachRowUnless({}, server.dialect.ListChangedSettingsSql(),
                                [&](Connection::Row row) { names.insert(ToLower(row[0])); });
  });
  if (names.empty())
    lacks.emplace_back(
        "all but the main settings, since the server does not tell which were changed");
  std::erase_if(names, IsSetInEverySession);  // MySQL lists this session's changes too.
  names.insert(kCoreSettings.begin(), kCoreSettings.end());
  if (!server.dialect.has_data_dictionary()) names.insert("innodb_log_file_size");

  std::map<std::string, std::string> options;
  Strings unsafe;
  for (const std::string& name : names) {
    const std::optional<std::string> value = server.settings.Text(name);
    const KnownOption known{.name = OptionNameOf(name)};
    if (!value || IsOfOneServer(name) || !Confine(known, value).option) continue;
    if (name == "log_bin") {
      options[name] = server.settings.IsOn(name) ? "log_bin" : "skip_log_bin";
    } else if (!IsNumberOrChoice(name, *value)) {
      unsafe.push_back(name);
    } else if (!value->empty() || name == "sql_mode") {
      options[known.name] = fmt::format("{} = {}", known.name, value->empty() ? "\"\"" : *value);
    }
  }
  if (!unsafe.empty())
    lacks.push_back("settings whose text could be a name: " + Join(unsafe, ", "));
  // These have what SET PERSIST saved.
  if (server.settings.Text("persisted_globals_load"))
    options["persisted_globals_load"] = "persisted_globals_load = OFF";
  return fmt::format("# The settings in force on production.\n[mysqld]\n{}\n",
                     Join(Map(options, [](auto& each) { return each.second; }), "\n"));
}

LogFile ReadSlowLogTable(Production& production) try {
  constexpr uint64_t kMostBytes = kGiB;
  const FileDescriptor memory(memfd_create("mysql.slow_log", MFD_CLOEXEC));
  LogWriter writer(LogFormat::kSlow);
  uint64_t bytes = 0;
  const auto real = [](std::string_view text) { return ParseNumber<double>(text).value_or(0); };
  production.Stream(
      "SELECT thread_id, db, sql_text, UNIX_TIMESTAMP(start_time), TIME_TO_SEC(query_time) DIV 1 + "
      "MICROSECOND(query_time) * 1e-6, rows_sent, rows_examined, user_host FROM mysql.slow_log",
      [&](Connection::Row row) {
        // The protocol's own commands stand there by their names, and a replica's have no client.
        if (IsOneOf(row[2], {"", "Quit", "Init DB", "Ping", "Prepare", "Close stmt", "Reset stmt",
                             "Reset connection", "Change user", "Statistics", "Field List",
                             "Set option"}) ||
            row[2].starts_with("administrator command: "))
          return;
        const std::string stand_in = StandInFor(Omission::kReplication);
        const std::string text =
            writer.TextOf({.connection = NumberIn(row[0]),
                           .schema = row[1],
                           .sql = Contains(row[7], "@  []") ? stand_in : row[2],
                           .time = real(row[3]),
                           .is_time_exact = true,
                           .seconds = real(row[4]),
                           .rows_returned = NumberIn(row[5]),
                           .rows_examined = NumberIn(row[6])});
        bytes += text.size();
        if (bytes > kMostBytes || !memory.Write(text))
          throw Refusal("{} is read into memory, and has over {}; record the log to a file",
                        kSlowLogTable, FormatBytes(std::min(bytes, kMostBytes)));
      });
  if (bytes == 0)
    throw Refusal("{} is empty. The server fills it only while log_output has TABLE",
                  kSlowLogTable);
  return {TextFile(fmt::format("/proc/self/fd/{}", memory.get())), std::string(kSlowLogTable),
          LogFormat::kSlow};
} catch (const ServerError& error) {
  if (error.kind() != ErrorKind::kDenied) throw;
  throw Refusal("this account may not read the log; GRANT SELECT ON {} TO {}", kSlowLogTable,
                production.account().Sql());
}

}  // namespace mtbench
