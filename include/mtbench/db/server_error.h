#pragma once

#include <memory>
#include <string_view>

#include "mtbench/base/error.h"

namespace mtbench {

// A statement may hold a customer's data or a password, and the server's errors quote it. These
// keep the names and put ? or ... for the values. They take any text, however broken.

// The start of a statement, on one line. One about the server's settings keeps its values, and a
// definition its numbers.
std::string RedactStatement(std::string_view sql);

// The text of a server's error. `sql` is the statement that caused it, if that is known.
std::string RedactMessage(std::string_view message, std::string_view sql = "");

// What an error code means for a benchmark. Holds for MySQL and MariaDB alike.
enum class ErrorKind {
  kTransient,  // The statement had no effect, and its transaction may have been rolled back.
  kAlreadyExists,
  kMissing,
  kNotEmpty,
  kRowRejected,  // By a key, a constraint, a partition or a trigger.
  kDiskFull,
  kOutOfDescriptors,
  kDenied,
  kNoGrantTables,  // The server was started with --skip-grant-tables.
  kReadOnly,
  kLoginRefused,
  kTooManyConnections,
  kUnreachable,
  kOutOfPorts,
  kTlsRefused,
  kConnectionLost,  // The statement may or may not have taken effect.
  kUnavailable,     // A proxy has no server at the moment, or a node is not part of its cluster.
  kOther,
};

// The server gave up preparing a statement again, as its tables kept changing or being evicted.
inline constexpr unsigned kNeedsReprepare = 1615;
// The connector's, when a prepared SELECT * has come to have other columns.
inline constexpr unsigned kColumnsChanged = 2057;

// A stored program can signal any code, so only the SQLSTATE tells such an error from the server's.
ErrorKind Classify(unsigned code, std::string_view message, std::string_view sqlstate = "");

// An error from the server or the connector, with what was being done and what to do next. It holds
// no value of a row and no password.
class ServerError : public Error {
 public:
  ServerError(unsigned code, std::string_view message, std::string_view sql,
              std::string_view sqlstate = "");

  // For an attempt to connect to `address`.
  static ServerError AtLogin(unsigned code, std::string_view message, std::string_view address);

  unsigned code() const { return code_; }
  ErrorKind kind() const { return kind_; }
  const std::string& message() const { return *message_; }  // The server's own words.
  // Whether another statement would fare no better.
  bool is_fatal() const {
    return kind_ == ErrorKind::kConnectionLost || kind_ == ErrorKind::kDiskFull ||
           kind_ == ErrorKind::kUnavailable;
  }
  // Whether it is what a client sees of a failover, on a way that has worked before.
  bool is_outage() const;
  // The same, with such as "line 3 of shop.sql" before its text.
  ServerError At(std::string_view place) const;

 private:
  // Shows `message` and `action` as they are.
  ServerError(unsigned code, ErrorKind kind, std::string_view message, std::string_view action);

  unsigned code_;
  ErrorKind kind_;
  std::shared_ptr<const std::string> message_;  // Shared, so that a copy cannot throw.
};

}  // namespace mtbench
