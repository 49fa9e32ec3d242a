#pragma once

#include <fmt/format.h>

#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace mtbench {

inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitRefused = 3;
inline constexpr int kExitSignalBase = 128;

// Anything that ends a run early. The message names the cause and, where there is one, the fix.
class Error : public std::runtime_error {
 public:
  Error(int exit_status, const std::string& message)
      : std::runtime_error(message), exit_status_(exit_status) {}

  int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

template <int kExitStatus>
class ErrorWithStatus : public Error {
 public:
  template <typename... Args>
  explicit ErrorWithStatus(fmt::format_string<Args...> format, Args&&... args)
      : Error(kExitStatus, fmt::format(format, std::forward<Args>(args)...)) {}
};

// The run began and could not go on.
using Failure = ErrorWithStatus<kExitFailed>;
// A flag or an input file is wrong, whatever the server.
using UsageError = ErrorWithStatus<kExitUsage>;
// The request is well formed, but unsafe or impossible here. Nothing has been changed.
using Refusal = ErrorWithStatus<kExitRefused>;

// Whether it is a UsageError or a Refusal.
bool ChangesNothing(const std::exception& error);

// The text of the calling thread's errno.
std::string ErrnoText();

// The errors that a server answered with.
struct ErrorTally {
  // Every error that came back, retried or not, in the order of the codes. It is no map, so that
  // room can be made for it before a timed loop.
  std::vector<std::pair<unsigned, uint64_t>> by_code;
  uint64_t retries = 0;

  void Count(unsigned code, uint64_t times = 1);
  uint64_t total() const;
  ErrorTally& operator+=(const ErrorTally& other);
};

// Turns SIGINT, SIGTERM and SIGHUP into a request to stop, which long loops poll. A further signal,
// a second or more later, ends the process at once. Call before any thread starts.
void InstallSignalHandlers();

// These two may be called from any thread.
bool Interrupted();
void ThrowIfInterrupted();

// The base of what can be neither copied nor moved, since it owns something or is pointed to.
using Uncopyable = boost::noncopyable;

}  // namespace mtbench
