#include "mtbench/base/error.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <system_error>

#include "mtbench/base/lists.h"

namespace mtbench {
namespace {

std::atomic<int> first_signal{0};
std::atomic<std::time_t> first_signal_time{0};

void OnSignal(int signal) {
  // Wrappers such as timeout(1) deliver one request twice; only a later signal means "now".
  const std::time_t now = std::time(nullptr);
  if (first_signal == 0) {
    first_signal_time = now;
    first_signal = signal;
  } else if (now - first_signal_time > 1) {
    _exit(kExitSignalBase + signal);
  }
}

}  // namespace

bool ChangesNothing(const std::exception& error) {
  return dynamic_cast<const UsageError*>(&error) != nullptr ||
         dynamic_cast<const Refusal*>(&error) != nullptr;
}

std::string ErrnoText() { return std::generic_category().message(errno); }

void ErrorTally::Count(unsigned code, uint64_t times) {
  auto place = std::lower_bound(by_code.begin(), by_code.end(), std::pair(code, uint64_t{0}));
  if (place == by_code.end() || place->first != code) place = by_code.emplace(place, code, 0);
  place->second += times;
}

uint64_t ErrorTally::total() const {
  return SumOf(by_code, &std::pair<unsigned, uint64_t>::second);
}

ErrorTally& ErrorTally::operator+=(const ErrorTally& other) {
  for (const auto& [code, count] : other.by_code) Count(code, count);
  retries += other.retries;
  return *this;
}

void InstallSignalHandlers() {
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);

  struct sigaction hangup = {};
  sigaction(SIGHUP, nullptr, &hangup);
  const bool under_nohup = hangup.sa_handler == SIG_IGN;
  if (!under_nohup) sigaction(SIGHUP, &action, nullptr);

  // A closed pipe or socket must surface as an error where it is written to.
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
}

bool Interrupted() { return first_signal != 0; }

void ThrowIfInterrupted() {
  if (const int signal = first_signal; signal != 0)
    throw Error(kExitSignalBase + signal,
                fmt::format("interrupted by SIG{}", sigabbrev_np(signal)));
}

}  // namespace mtbench
