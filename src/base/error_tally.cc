#include "mtbench/base/error_tally.h"

#include <algorithm>

namespace mtbench {

void ErrorTally::Count(unsigned code, uint64_t times) {
  auto place = std::lower_bound(by_code.begin(), by_code.end(), std::pair(code, uint64_t{0}));
  if (place == by_code.end() || place->first != code) place = by_code.emplace(place, code, 0);
  place->second += times;
}

uint64_t ErrorTally::total() const {
  uint64_t sum = 0;
  for (const auto& [code, count] : by_code) sum += count;
  return sum;
}

ErrorTally& ErrorTally::operator+=(const ErrorTally& other) {
  for (const auto& [code, count] : other.by_code) Count(code, count);
  retries += other.retries;
  return *this;
}

}  // namespace mtbench
