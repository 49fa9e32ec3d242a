#pragma once

#include <cstdint>
#include <map>

namespace mtbench {

// The errors that a server answered with.
struct ErrorTally {
  std::map<unsigned, uint64_t> by_code;  // Every error that came back, retried or not.
  uint64_t retries = 0;

  uint64_t total() const;
  ErrorTally& operator+=(const ErrorTally& other);
};

}  // namespace mtbench
