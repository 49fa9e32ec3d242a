#pragma once

#include <cstddef>

namespace mtbench {

// One rank's share of work that several do together. Workers go to the ranks in turn.
struct RankShare {
  size_t CountOf(size_t all) const { return (all + ranks - 1 - rank) / ranks; }
  // Among all, the number of the worker that has this one within its rank.
  size_t NumberOf(size_t own) const { return rank + own * ranks; }

  size_t rank = 0;
  size_t ranks = 1;
};

}  // namespace mtbench
