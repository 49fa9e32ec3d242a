#include "mtbench/base/nearest.h"

#include <algorithm>
#include <numeric>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

// How many letters must be added, removed or replaced.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replacing = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replacing, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> Nearest(std::string_view word, const std::vector<std::string>& names) {
  constexpr size_t kShortestPart = 4;
  const size_t most_slips = (word.size() + 1) / 3;
  std::optional<std::pair<size_t, std::string>> best;
  for (const std::string& name : names) {
    const std::pair candidate(EditDistance(word, name), name);
    const bool is_near =
        candidate.first <= most_slips || (word.size() >= kShortestPart && Contains(name, word));
    if (is_near && (!best || candidate < *best)) best = candidate;
  }
  return best ? std::optional(best->second) : std::nullopt;
}

}  // namespace mtbench
