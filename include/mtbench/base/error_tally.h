#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace mtbench {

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

}  // namespace mtbench
