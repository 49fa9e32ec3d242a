#pragma once

#include <mysql.h>

#include "mtbench/db/connection.h"

namespace mtbench {

// Everything in which Oracle's libmysqlclient and MariaDB Connector/C differ.
// SERVER_MORE_RESULTS_EXISTS of the protocol, which the two spell differently.
inline constexpr unsigned kMoreResultsFlag = 8;

inline bool HasMoreResults(const MYSQL* mysql) {
  return (mysql->server_status & kMoreResultsFlag) != 0;
}

// Holds one session after another in the same memory.
struct NativeHandle : private Uncopyable {
  NativeHandle() = default;
  ~NativeHandle() { End(); }

  void Begin();
  void End();

  MYSQL mysql{};

 private:
  bool is_open_ = false;
};

// Call before connecting. TLS is then tried as `endpoint` says; whether it came about is for the
// caller to check, because MariaDB's connector can fall back to plaintext.
void ConfigureSecurity(MYSQL* handle, const Endpoint& endpoint);

// Throws Refusal if the connector would skip a check that `endpoint` demands. Call after
// mysql_init: before that, it does not know its TLS library.
void RefuseUncheckedTls(const Endpoint& endpoint);

// For a connector that would log in without the TLS that was demanded: makes the next attempt end
// after the server's greeting, before any credentials. False for one that needs no such trial.
bool StopBeforeLogin(MYSQL* handle);

int SocketOf(MYSQL* handle);

}  // namespace mtbench
