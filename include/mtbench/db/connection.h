#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <span>

#include "mtbench/base/text.h"
#include "mtbench/db/server_error.h"

namespace mtbench {

enum class SslMode { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };
inline constexpr Choices<SslMode, 5> kSslModes{
    {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}};

// What else an option file can ask of TLS. Both connectors and all dump tools know these keys.
enum class TlsOption { kCaPath, kCipher, kCrl, kCrlPath, kVersion };
inline constexpr Choices<TlsOption, 5> kTlsOptions{
    {"ssl-capath", "ssl-cipher", "ssl-crl", "ssl-crlpath", "tls-version"}};

// Where a proxy listens, with the fields of an Endpoint.
struct Address {
  // From HOST:PORT, [IPV6]:PORT, or the path of a socket. Nothing for any other text.
  static std::optional<Address> Parse(std::string_view text);

  std::string host{};
  unsigned port = 0;
  std::string socket{};
};

// Tells one start of one server from any other.
struct ServerIdentity {
  std::string place;  // Its host name, port, data folder and server_id.
  // The clock sequence of its UUIDs, which any statement can test. A server draws that when it
  // starts, and MySQL again if its clock is set back. Only then is `started` asked for.
  std::string sequence;
  std::optional<uint64_t> started{};  // By its own clock, if it tells its uptime.
};

// The queries by which a session through a proxy learns where it is.
struct ProxyProof {
  bool operator==(const ProxyProof&) const = default;

  std::string is_home;  // Gives 1 on the server that the run began on.
  // On any other, gives a row if that has the catalog. Empty if no other will do.
  std::string has_catalog;
  bool writes = false;  // If so, no other will do that is read-only, whatever the account may do.
};

// Where a server is, and how to log in to it.
struct Endpoint {
  std::string host{};  // If empty, the connection goes through `socket`.
  unsigned port = 3306;
  std::string socket{};  // If empty too, the connector's default socket.
  std::string user{};
  std::string password{};

  SslMode ssl_mode = SslMode::kPreferred;
  std::string ssl_ca{};
  std::string ssl_cert{};
  std::string ssl_key{};
  std::map<TlsOption, std::string> tls_options{};
  bool get_server_public_key = false;

  std::chrono::seconds timeout{120};  // For each read and write.

  // An address can come to lead elsewhere, and a session id means nothing there. If this is set, a
  // connection fails on any other server.
  std::optional<ServerIdentity> identity{};
  std::optional<ProxyProof> proof{};  // In its place, if the address is a proxy's.

  bool is_proxy() const { return proof.has_value(); }
  bool is_tcp() const { return !host.empty(); }
  // As in the mysql client, a Unix socket is private enough unless TLS is demanded.
  SslMode ssl_mode_in_force() const {
    return !is_tcp() && ssl_mode == SslMode::kPreferred ? SslMode::kDisabled : ssl_mode;
  }
  // The same, for statements that go through so much data before they answer.
  Endpoint WithTimeFor(uint64_t bytes) const;
  // The same login at another address.
  Endpoint At(const Address& address) const;
  // For messages: never holds the password.
  std::string Describe() const;
};

// The name and version of the client library in use.
std::string ConnectorName();

// Throws unless the TLS that `endpoint` demands can be had and checked. Sends no credentials.
void CheckTlsDemand(const Endpoint& endpoint);

struct NativeHandle;

// Connections that are opened while this exists take half the memory, and send a statement of over
// 1 KiB in two pieces. Meanwhile no other thread may log in.
class SmallConnections : Uncopyable {
 public:
  SmallConnections();
  ~SmallConnections();

 private:
  std::unique_ptr<NativeHandle> handle_;
  size_t usual_packet_buffer_ = 0;
};

// What came back for one round trip.
struct Reply {
  uint32_t statements = 0;  // Those that succeeded. The server skips the ones after an error.
  uint32_t rows = 0;
  uint32_t rejected = 0;  // Those of `statements` that a Client passed over.
  unsigned error = 0;
};

// Thrown when a session turns out to be on a server that it must not use.
class WrongServer : public Failure {
 public:
  using Failure::Failure;
};

// One session, set up so that the server's defaults do not change what statements mean. Through a
// proxy it keeps those, since an unusual SET would stop the proxy from sharing its server sessions.
// One thread at a time may use it, but any thread may call Abort. Open the first in main().
class Connection : Uncopyable {
 public:
  // Only a connection that is opened for batches takes several statements in one text.
  enum class Batching { kOff, kOn };
  using Row = std::span<const std::string_view>;  // NULL reads as empty, with null as its data().

  explicit Connection(Endpoint endpoint, Batching batching = Batching::kOff);
  ~Connection();

  // Ends this session and starts another with the same server, which must not have restarted.
  void Reopen(const char* schema = nullptr);
  // The same with whichever server `endpoint` allows.
  void Open(Endpoint endpoint);
  // Nothing may be sent until it is opened again.
  void Close();

  // From now on, sessions have the server's own sql_mode, and need no privilege to be set up.
  void ActAsApplication();
  // After that, later sessions can be of another account, which has no password.
  void SwitchAccount(std::string_view user);

  // Makes the session as it was after its login, but for its schema. That ends its prepared
  // statements, and clears its status counters.
  void ResetSession();

  // Throws ServerError, and gives the session up, if its server is read-only.
  void RequireWritable();

  // Holds for the sessions that Reopen starts, too.
  void CheckForeignKeys(bool on);

  // For the timed loop: throws nothing and allocates nothing of ours. Rows are counted and dropped.
  Reply Send(std::string_view sql);
  ServerError LastError(std::string_view sql) const;
  ErrorKind LastErrorKind() const;  // Allocates nothing for an error that a run can survive.
  // As of the last statement that succeeded.
  bool had_result() const;  // Also one without rows.
  uint64_t rows_changed() const;
  uint64_t rows_matched() const;  // Also those that an UPDATE left as they were.
  uint64_t inserted_key() const;  // From an AUTO_INCREMENT column: of several rows, the first.
  bool is_in_transaction() const;

  // These throw ServerError.
  void Execute(std::string_view sql);
  void ForEachRow(std::string_view sql, const std::function<void(Row)>& visit);
  // False, and no error, if the server rejects it in an `expected` way; without any, in one that is
  // not fatal.
  bool ForEachRowUnless(std::initializer_list<ErrorKind> expected, std::string_view sql,
                        const std::function<void(Row)>& visit);
  std::vector<Strings> Rows(std::string_view sql);
  Strings Column(std::string_view sql);                    // The first of each row's cells.
  std::optional<std::string> Value(std::string_view sql);  // The first cell, if there is a row.
  uint64_t Number(std::string_view sql) { return NumberIn(Value(sql).value_or("")); }
  // The first row by the names of its columns. Empty if there is none.
  std::map<std::string, std::string> Record(std::string_view sql);

  // Makes the call in progress, and every later one, fail as a lost connection.
  void Abort();

  // Leads to the server that this connection reached, or nowhere.
  const Endpoint& endpoint() const { return endpoint_; }
  uint64_t id() const { return id_; }  // Any thread may ask. Zero through a proxy.
  uint64_t logins() const { return logins_; }
  // Whether a proxy has ever led it to another server than the run began on.
  bool was_elsewhere() const { return was_elsewhere_; }
  std::string cipher() const;  // Empty without TLS.

 private:
  friend class StatementCache;

  void LogIn(const char* schema = nullptr);
  void SetUpSession();
  void RecogniseServer();
  void ProveProxy();

  Endpoint endpoint_;
  Batching batching_;
  std::string session_setup_;  // One statement, since --reconnect times it.
  std::unique_ptr<NativeHandle> handle_;
  uint64_t logins_ = 0;
  bool was_elsewhere_ = false;
  std::atomic<int> socket_{-1};
  std::atomic<uint64_t> id_{0};
};

}  // namespace mtbench
