#include "mtbench/base/error_tally.h"

namespace mtbench {

uint64_t ErrorTally::total() const {
  uint64_t sum = 0;
  for (const auto& [code, count] : by_code) sum += count;
  return sum;
}

ErrorTally& ErrorTally::operator+=(const ErrorTally& other) {
  for (const auto& [code, count] : other.by_code) by_code[code] += count;
  retries += other.retries;
  return *this;
}

}  // namespace mtbench
