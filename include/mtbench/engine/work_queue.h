#pragma once

#include <atomic>
#include <functional>

#include "mtbench/base/index_set.h"
#include "mtbench/engine/rank_share.h"

namespace mtbench {

// Hands each member of a set to exactly one worker, in order and without locks. Members come in
// groups (the tables of a schema). Workers take whole groups if there are enough for all of them,
// and share each group if there are not.
class WorkQueue {
 public:
  // One past the last number of the group that an item is in.
  using EndOfGroup = std::function<uint64_t(uint64_t item)>;

  explicit WorkQueue(IndexSet items) : items_(std::move(items)) {}
  WorkQueue(IndexSet items, EndOfGroup end_of_group, size_t workers);

  // Leaves this rank only its part of what so many workers would take. The ranks need no word with
  // each other for that. To be called before any item is taken.
  void KeepShare(RankShare share, size_t workers);

  uint64_t size() const { return items_.size(); }

  // One worker's place in the queue, which must outlive it.
  class Cursor {
   public:
    explicit Cursor(WorkQueue& queue) : queue_(&queue) {}

    std::optional<uint64_t> Next();

   private:
    WorkQueue* queue_;
    uint64_t next_ = 0;
    uint64_t end_ = 0;  // Of the numbers that this worker has taken.
  };

 private:
  IndexSet items_;
  EndOfGroup end_of_portion_;  // Empty if items are taken one by one.
  std::atomic<uint64_t> untaken_{0};
};

}  // namespace mtbench
