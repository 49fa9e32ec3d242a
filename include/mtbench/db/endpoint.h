#pragma once

#include <chrono>
#include <map>
#include <string>

#include "mtbench/base/choices.h"

namespace mtbench {

enum class SslMode { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };
inline constexpr Choices<SslMode, 5> kSslModes{
    {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"}};

// What else an option file can ask of TLS. Both connectors and all dump tools know these keys.
enum class TlsOption { kCaPath, kCipher, kCrl, kCrlPath, kVersion };
inline constexpr Choices<TlsOption, 5> kTlsOptions{
    {"ssl-capath", "ssl-cipher", "ssl-crl", "ssl-crlpath", "tls-version"}};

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

  // An address can come to lead elsewhere, and a session id means nothing there. If this SQL
  // condition is set, a connection fails unless it holds; and it holds on one start of one server.
  std::string server_identity{};

  bool is_tcp() const { return !host.empty(); }
  // As in the mysql client, a Unix socket is private enough unless TLS is demanded.
  SslMode ssl_mode_in_force() const {
    return !is_tcp() && ssl_mode == SslMode::kPreferred ? SslMode::kDisabled : ssl_mode;
  }
  // For messages: never holds the password.
  std::string Describe() const;
};

}  // namespace mtbench
