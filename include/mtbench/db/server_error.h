#pragma once

#include <string_view>

#include "mtbench/base/error.h"

namespace mtbench {

// What an error code means for a benchmark. Holds for MySQL and MariaDB alike.
enum class ErrorKind {
  kTransient,  // The statement had no effect and may be sent again.
  kAlreadyExists,
  kMissing,
  kNotEmpty,
  kDiskFull,
  kOutOfDescriptors,
  kDenied,
  kNoGrantTables,  // The server was started with --skip-grant-tables.
  kReadOnly,
  kLoginRefused,
  kTooManyConnections,
  kUnreachable,
  kTlsRefused,
  kConnectionLost,  // The statement may or may not have taken effect.
  kOther,
};

ErrorKind Classify(unsigned code, std::string_view message);

// An error from the server or the connector, with what was being done and what to do next.
class ServerError : public Error {
 public:
  ServerError(unsigned code, std::string_view message, std::string_view action)
      : ServerError(code, Classify(code, message), message, action) {}

  // For an attempt to connect to `address`.
  static ServerError AtLogin(unsigned code, std::string_view message, std::string_view address);

  unsigned code() const { return code_; }
  ErrorKind kind() const { return kind_; }

 private:
  ServerError(unsigned code, ErrorKind kind, std::string_view message, std::string_view action);

  unsigned code_;
  ErrorKind kind_;
};

}  // namespace mtbench
