#pragma once

#include "mtbench/base/random.h"
#include "mtbench/log/query_log.h"

namespace mtbench {

// A weighted sample of a log's units that fits into so many bytes, by priority sampling (Duffield,
// Lund and Thorup, 2007). A unit with a slow statement is likelier to be kept, and then counts for
// less. The reads and the writes of each schema get like room.
class UnitSample {
 public:
  explicit UnitSample(uint64_t most_bytes) : most_bytes_(most_bytes) {}

  // `longest` is the time of its slowest statement, in seconds.
  void Add(size_t schema, LoggedUnit unit, double longest);
  // Their weights add up to those of all that were added.
  std::vector<LoggedUnit> Take(size_t schema);

 private:
  // Units that are kept or dropped together: one that only reads, or a run of those that write,
  // since a later one may need the rows of an earlier one.
  struct Lot {
    std::vector<LoggedUnit> units;
    uint64_t bytes = 0;
    double importance = 1;
    double priority = 0;
  };

  struct Stratum {
    Lot open;
    std::vector<Lot> kept;  // A heap, with the lowest priority on top.
    uint64_t bytes = 0;
    double threshold = 0;  // The highest priority that was dropped.
    double weight = 0;
  };

  bool FollowsWrite(const LoggedUnit& unit);
  void Close(Stratum& stratum);

  uint64_t most_bytes_;
  uint64_t bytes_ = 0;
  std::map<std::pair<size_t, bool>, Stratum> strata_;  // By the schema, and whether they write.
  uint64_t writer_ = 0;                                // The connection of the latest write.
  size_t reads_since_ = 0;
  Random random_{0, 0};
};

}  // namespace mtbench
