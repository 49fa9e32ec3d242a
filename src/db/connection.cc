#include "mtbench/db/connection.h"

#include <malloc.h>
#include <sys/socket.h>

#include <cstdlib>
#include <cstring>

#include "db/connector.h"
#include "db/interposers.h"
#include "mtbench/base/units.h"
#include "mtbench/db/dialect.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

using ResultSet = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

void SetNumber(MYSQL* mysql, mysql_option option, int64_t value) {
  const auto number = static_cast<unsigned>(value);
  mysql_options(mysql, option, &number);
}

void Configure(MYSQL* mysql, const Endpoint& endpoint) {
  constexpr int64_t kLongestLoginSeconds = 10;
  const int64_t timeout = endpoint.timeout.count();
  SetNumber(mysql, MYSQL_OPT_CONNECT_TIMEOUT, std::min(timeout, kLongestLoginSeconds));
  SetNumber(mysql, MYSQL_OPT_READ_TIMEOUT, timeout);
  SetNumber(mysql, MYSQL_OPT_WRITE_TIMEOUT, timeout);
  SetNumber(mysql, MYSQL_OPT_PROTOCOL,
            endpoint.is_tcp() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET);
  SetNumber(mysql, MYSQL_OPT_LOCAL_INFILE, 0);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options4(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "mtbench");
  ConfigureSecurity(mysql, endpoint);
}

// Apart from Send, so that a plain "OK" does not pay for this function's registers.
[[gnu::noinline]] Reply ReadResults(MYSQL* mysql, int status) {
  Reply reply;
  while (status == 0) {
    if (mysql->field_count != 0) {
      const ResultSet rows(mysql_use_result(mysql), mysql_free_result);
      while (rows && mysql_fetch_row(rows.get()) != nullptr) ++reply.rows;
      if (mysql_errno(mysql) != 0) break;
    }
    ++reply.statements;
    if (!HasMoreResults(mysql)) return reply;
    status = mysql_next_result(mysql);
  }
  reply.error = mysql_errno(mysql);
  return reply;
}

bool Connect(MYSQL* mysql, const Endpoint& endpoint, uint64_t flags, const char* schema = nullptr) {
  const auto or_null = [](const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
  };
  return mysql_real_connect(mysql, or_null(endpoint.host), or_null(endpoint.user),
                            endpoint.password.c_str(), schema, endpoint.port,
                            or_null(endpoint.socket), flags) != nullptr;
}

constexpr std::string_view kPlace =
    "HEX(CONCAT_WS(' ', @@hostname, @@port, @@datadir, @@server_id))";
constexpr std::string_view kSequence = "HEX(MID(UUID(), 20, 4))";

ServerIdentity Identify(Connection& connection) {
  connection.Execute(kSessionSetup);  // Some defaults would forbid what follows.
  const std::string sql = fmt::format("SELECT {}, {}, UNIX_TIMESTAMP()", kPlace, kSequence);
  constexpr int kMostTries = 3;  // Until the uptime and the clock are of the same second.
  for (int tries = 1;; ++tries) {
    const Strings row = connection.Rows(sql).at(0);
    const std::vector<Strings> uptime = connection.Rows("SHOW GLOBAL STATUS LIKE 'Uptime'");
    if (uptime.empty() || tries > kMostTries) return {row[0], row[1]};
    if (connection.Rows(sql).at(0) == row)
      return {row[0], row[1], NumberIn(row[2]) - NumberIn(uptime[0].at(1))};
  }
}

std::string ConditionOf(const ServerIdentity& identity) {
  return fmt::format("{}={} AND {}={}", kPlace, QuoteText(identity.place), kSequence,
                     QuoteText(identity.sequence));
}

// A mode that does not exist makes any other server reject the statement.
std::string SessionSetup(const Endpoint& endpoint, std::string_view sql_mode) {
  return fmt::format("{}, sql_mode=IF({}, {}, 'another server')", kSessionSetup,
                     ConditionOf(endpoint.identity.value()), sql_mode);
}

void TurnOnAutocommit(Connection& connection, const MYSQL& mysql) {
  if ((mysql.server_status & SERVER_STATUS_AUTOCOMMIT) == 0) connection.Execute("SET autocommit=1");
}

Failure LackOfTls(const Endpoint& endpoint) {
  return Failure(
      "{} offers no TLS, and --ssl-mode or an ssl key in an option file demands it ({}); enable it "
      "on the server, or do without by --ssl-mode PREFERRED",
      endpoint.Describe(), kSslModes.Name(endpoint.ssl_mode));
}

}  // namespace

std::optional<Address> Address::Parse(std::string_view text) {
  text = Trim(text);
  if (Contains(text, "@")) return std::nullopt;  // A URL, perhaps with a password.
  if (Contains(text, "/") || text.ends_with(".sock"))
    return Contains(text, "://") ? std::nullopt
                                 : std::optional(Address{.socket = std::string(text)});
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  const uint16_t port = ParseNumber<uint16_t>(text.substr(colon + 1)).value_or(0);
  if (host.empty() || port == 0 || Contains(host, ":") != is_bracketed) return std::nullopt;
  return Address{std::string(host), port};
}

Endpoint Endpoint::At(const Address& address) const {
  Endpoint there = *this;
  there.host = address.host;
  there.port = address.port;
  there.socket = address.socket;
  return there;
}

std::string Endpoint::Describe() const {
  if (!is_tcp()) return socket.empty() ? "the default socket" : socket;
  return Contains(host, ":") ? fmt::format("[{}]:{}", host, port)
                             : fmt::format("{}:{}", host, port);
}

Endpoint Endpoint::WithTimeFor(uint64_t bytes) const {
  Endpoint patient = *this;
  patient.timeout += std::chrono::seconds(bytes / (2 * kMiB));
  return patient;
}

void NativeHandle::Begin() {
  End();
  mysql = {};
  if (mysql_init(&mysql) == nullptr) throw Failure("cannot initialise {}", ConnectorName());
  is_open_ = true;
}

void NativeHandle::End() {
  if (std::exchange(is_open_, false)) mysql_close(&mysql);
}

void CheckTlsDemand(const Endpoint& endpoint) {
  if (endpoint.ssl_mode < SslMode::kRequired) return;
  NativeHandle trial;
  trial.Begin();
  RefuseUncheckedTls(endpoint);
  Configure(&trial.mysql, endpoint);
  if (!StopBeforeLogin(&trial.mysql)) return;
  Connect(&trial.mysql, endpoint, 0);
  const auto offered = trial.mysql.server_capabilities;
  if (offered != 0 && (offered & CLIENT_SSL) == 0) throw LackOfTls(endpoint);
}

SmallConnections::SmallConnections() : handle_(std::make_unique<NativeHandle>()) {
  // The connector clears this buffer at the login. It grows for a long row.
  constexpr size_t kPacketBuffer = kKiB;
  handle_->Begin();
  mysql_get_option(&handle_->mysql, MYSQL_OPT_NET_BUFFER_LENGTH, &usual_packet_buffer_);
  mysql_options(&handle_->mysql, MYSQL_OPT_NET_BUFFER_LENGTH, &kPacketBuffer);
  // Another comes from calloc, which leaves alone only what it has just had from the kernel.
  constexpr int kReadAheadBuffer = 16 * kKiB;
  mallopt(M_TOP_PAD, 0);
  mallopt(M_MMAP_THRESHOLD, kReadAheadBuffer);
}

SmallConnections::~SmallConnections() {
  constexpr int kUsual = 128 * kKiB;
  mallopt(M_TOP_PAD, kUsual);
  mallopt(M_MMAP_THRESHOLD, kUsual);
  mysql_options(&handle_->mysql, MYSQL_OPT_NET_BUFFER_LENGTH, &usual_packet_buffer_);
}

Connection::Connection(Endpoint endpoint, Batching batching)
    : batching_(batching), handle_(std::make_unique<NativeHandle>()) {
  Open(std::move(endpoint));
}

Connection::~Connection() = default;

void Connection::Open(Endpoint endpoint) {
  endpoint_ = std::move(endpoint);
  LogIn();
  if (endpoint_.is_proxy()) return SetUpSession();
  if (!endpoint_.identity) endpoint_.identity = Identify(*this);
  const std::string for_anyone = SessionSetup(endpoint_, QuoteText(kSqlMode));
  try {
    session_setup_ = for_anyone + std::string(kPrivilegedSessionSetup);
    SetUpSession();
  } catch (const ServerError& error) {
    constexpr unsigned kUnknownSetting = 1193;
    if (error.kind() != ErrorKind::kDenied && error.code() != kUnknownSetting) throw;
    session_setup_ = for_anyone;
    SetUpSession();
  }
}

void Connection::Reopen(const char* schema) {
  LogIn(schema);
  SetUpSession();
}

void Connection::Close() {
  socket_ = -1;
  id_ = 0;
  handle_->End();
}

void Connection::ActAsApplication() {
  constexpr size_t kLongestAccount = 128;
  endpoint_.user.reserve(kLongestAccount);
  session_setup_ = SessionSetup(endpoint_, "@@GLOBAL.sql_mode");
  SetUpSession();
}

void Connection::SwitchAccount(std::string_view user) {
  endpoint_.user = user;
  endpoint_.password.clear();
}

void Connection::ResetSession() {
  if (mysql_reset_connection(&handle_->mysql) != 0) throw LastError("COM_RESET_CONNECTION");
  if (!endpoint_.is_proxy()) return SetUpSession();
  Execute("SET NAMES utf8mb4");
  TurnOnAutocommit(*this, handle_->mysql);
}

void Connection::CheckForeignKeys(bool on) {
  const auto setting = [](bool value) { return fmt::format("foreign_key_checks={:d}", value); };
  Execute("SET " + setting(on));
  session_setup_ = ReplaceAll(session_setup_, setting(!on), setting(on));
}

void Connection::LogIn(const char* schema) {
  Close();
  ++logins_;
  handle_->Begin();
  MYSQL* mysql = &handle_->mysql;
  Configure(mysql, endpoint_);
  if (!Connect(mysql, endpoint_, batching_ == Batching::kOn ? CLIENT_MULTI_STATEMENTS : 0, schema))
    throw ServerError::AtLogin(mysql_errno(mysql), mysql_error(mysql), endpoint_.Describe());
  if (endpoint_.ssl_mode >= SslMode::kRequired && cipher().empty()) throw LackOfTls(endpoint_);
  socket_ = SocketOf(mysql);
  mysql_options(mysql, MYSQL_OPT_CONNECT_ATTR_RESET, nullptr);  // They are sent, and take 8 KiB.
}

void Connection::SetUpSession() {
  if (endpoint_.is_proxy()) return ProveProxy();
  constexpr unsigned kWrongValue = 1231;
  unsigned error = Send(session_setup_).error;
  if (error == kWrongValue) {
    RecogniseServer();
    error = Send(session_setup_).error;
  }
  if (error != 0) throw LastError(kSessionSetup);
  id_ = mysql_thread_id(&handle_->mysql);
}

// After the quick test has failed.
void Connection::RecogniseServer() {
  const ServerIdentity now = Identify(*this);
  ServerIdentity& known = endpoint_.identity.value();
  if (now.place != known.place || !now.started || now.started != known.started) {
    Abort();
    throw WrongServer(
        "{} no longer leads to the server that the run began on: that has restarted, or the "
        "address now stands for another. Name one server, give a proxy as --via, and run again",
        endpoint_.Describe());
  }
  session_setup_ = ReplaceAll(session_setup_, ConditionOf(known), ConditionOf(now));
  known = now;
}

void Connection::ProveProxy() {
  const ProxyProof& proof = endpoint_.proof.value();
  TurnOnAutocommit(*this, handle_->mysql);
  if (Value(proof.is_home) == "1") return;
  bool has_catalog = false;
  if (!proof.has_catalog.empty())
    ForEachRowUnless({ErrorKind::kMissing}, proof.has_catalog, [&](Row) { has_catalog = true; });
  if (!has_catalog) {
    Abort();
    throw WrongServer(
        "--via {} leads to another server{}. Point the proxy at the one that you have named",
        endpoint_.Describe(),
        proof.has_catalog.empty() ? "; that needs a catalog, and a named server that takes writes"
                                  : ", which shows no sign of this run's catalog");
  }
  if (proof.writes && !was_elsewhere_) RequireWritable();
  was_elsewhere_ = true;
}

void Connection::RequireWritable() {
  constexpr std::string_view kSql =
      "SHOW GLOBAL VARIABLES WHERE variable_name IN ('read_only', 'innodb_read_only')";
  if (std::ranges::none_of(Rows(kSql), [](const Strings& row) { return row.at(1) == "ON"; }))
    return;
  Abort();
  constexpr unsigned kInReadOnlyMode = 1836;
  throw ServerError::AtLogin(kInReadOnlyMode, "the server is read-only, and the load writes",
                             endpoint_.Describe());
}

Reply Connection::Send(std::string_view sql) {
  MYSQL* mysql = &handle_->mysql;
  SocketWaiter* waiter = SocketWaiter::OfThisThread();
  // The two halves of mysql_real_query take fewer instructions than the whole.
  const int status = waiter != nullptr
                         ? QueryInTurn(*waiter, mysql, sql, {socket_, logins_}, endpoint_.timeout)
                         : static_cast<int>(mysql_send_query(mysql, sql.data(), sql.size()) != 0 ||
                                            static_cast<bool>(mysql_read_query_result(mysql)));
  if (status == 0 && mysql->field_count == 0 && !HasMoreResults(mysql)) return {.statements = 1};
  return ReadResults(mysql, status);
}

bool Connection::had_result() const { return handle_->mysql.field_count != 0; }

uint64_t Connection::rows_changed() const {
  return handle_->mysql.field_count == 0 ? handle_->mysql.affected_rows : 0;
}

uint64_t Connection::rows_matched() const {
  // "Rows matched: 1  Changed: 0  Warnings: 0", in the server's language.
  const char* info = mysql_info(&handle_->mysql);
  const char* digits = info == nullptr ? nullptr : std::strpbrk(info, "0123456789");
  return digits == nullptr ? rows_changed() : std::strtoull(digits, nullptr, 10);
}

uint64_t Connection::inserted_key() const { return handle_->mysql.insert_id; }

bool Connection::is_in_transaction() const {
  return (handle_->mysql.server_status & SERVER_STATUS_IN_TRANS) != 0;
}

ServerError Connection::LastError(std::string_view sql) const {
  MYSQL* mysql = &handle_->mysql;
  return {mysql_errno(mysql), mysql_error(mysql), sql, mysql_sqlstate(mysql)};
}

ErrorKind Connection::LastErrorKind() const {
  return Classify(mysql_errno(&handle_->mysql), "", mysql_sqlstate(&handle_->mysql));
}

void Connection::Execute(std::string_view sql) {
  if (Send(sql).error != 0) throw LastError(sql);
}

void Connection::ForEachRow(std::string_view sql, const std::function<void(Row)>& visit) {
  MYSQL* mysql = &handle_->mysql;
  if (mysql_real_query(mysql, sql.data(), sql.size()) != 0) throw LastError(sql);
  do {  // A procedure can give several results.
    const ResultSet rows(mysql_use_result(mysql), mysql_free_result);
    if (!rows) continue;
    std::vector<std::string_view> cells(mysql_num_fields(rows.get()));
    while (MYSQL_ROW row = mysql_fetch_row(rows.get())) {
      const auto* lengths = mysql_fetch_lengths(rows.get());
      for (size_t i = 0; i < cells.size(); ++i) cells[i] = {row[i], lengths[i]};
      visit(cells);
    }
  } while (mysql_errno(mysql) == 0 && HasMoreResults(mysql) && mysql_next_result(mysql) == 0);
  if (mysql_errno(mysql) != 0) throw LastError(sql);
}

bool Connection::ForEachRowUnless(std::initializer_list<ErrorKind> expected, std::string_view sql,
                                  const std::function<void(Row)>& visit) {
  try {
    ForEachRow(sql, visit);
    return true;
  } catch (const ServerError& error) {
    if (expected.size() == 0 ? error.is_fatal() : !Includes(expected, error.kind())) throw;
    return false;
  }
}

std::vector<Strings> Connection::Rows(std::string_view sql) {
  std::vector<Strings> rows;
  ForEachRow(sql, [&](Row row) { rows.emplace_back(row.begin(), row.end()); });
  return rows;
}

Strings Connection::Column(std::string_view sql) {
  Strings cells;
  ForEachRow(sql, [&](Row row) { cells.emplace_back(row[0]); });
  return cells;
}

std::optional<std::string> Connection::Value(std::string_view sql) {
  std::optional<std::string> value;
  ForEachRow(sql, [&](Row row) { value = value.value_or(std::string(row[0])); });
  return value;
}

std::map<std::string, std::string> Connection::Record(std::string_view sql) {
  MYSQL* mysql = &handle_->mysql;
  if (mysql_real_query(mysql, sql.data(), sql.size()) != 0) throw LastError(sql);
  const ResultSet rows(mysql_store_result(mysql), mysql_free_result);
  if (!rows) throw LastError(sql);
  std::map<std::string, std::string> record;
  MYSQL_ROW row = mysql_fetch_row(rows.get());
  for (unsigned i = 0; row != nullptr && i < mysql_num_fields(rows.get()); ++i)
    record[mysql_fetch_field_direct(rows.get(), i)->name] = row[i] == nullptr ? "" : row[i];
  return record;
}

void Connection::Abort() {
  if (const int socket = socket_; socket >= 0) shutdown(socket, SHUT_RDWR);
}

std::string Connection::cipher() const {
  const char* name = mysql_get_ssl_cipher(&handle_->mysql);
  return name == nullptr ? "" : name;
}

}  // namespace mtbench
