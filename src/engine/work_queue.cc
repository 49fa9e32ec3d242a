#include "mtbench/engine/work_queue.h"

#include "mtbench/base/random.h"

namespace mtbench {

WorkQueue::WorkQueue(IndexSet items, EndOfGroup end_of_group, size_t workers)
    : items_(std::move(items)) {
  size_t groups = 0;
  for (auto item = items_.NextFrom(0); item && groups < workers;
       item = items_.NextFrom(end_of_group(*item)))
    ++groups;
  if (groups == workers) end_of_portion_ = std::move(end_of_group);
}

// Each worker gets one portion in each round. The rounds begin with another one each, or else a mix
// of tenants could give one rank all the large ones.
void WorkQueue::KeepShare(RankShare share, size_t workers) {
  if (share.ranks == 1) return;
  IndexSet own;
  uint64_t portions = 0;
  uint64_t end = 0;
  bool is_own = false;
  items_.ForEach([&](uint64_t item) {
    if (item >= end) {
      end = end_of_portion_ ? end_of_portion_(item) : item + 1;
      const uint64_t first_worker = Random(0, portions / workers).Below(workers);
      is_own = (first_worker + portions++) % workers % share.ranks == share.rank;
    }
    if (is_own) own.Append(item);
  });
  items_ = std::move(own);
}

std::optional<uint64_t> WorkQueue::Cursor::Next() {
  std::optional<uint64_t> item = queue_->items_.NextFrom(next_);
  if (item && *item >= end_) {
    uint64_t untaken = queue_->untaken_.load();
    do {
      item = queue_->items_.NextFrom(untaken);
      if (!item) return std::nullopt;
      end_ = queue_->end_of_portion_ ? queue_->end_of_portion_(*item) : *item + 1;
    } while (!queue_->untaken_.compare_exchange_weak(untaken, end_));
  }
  if (item) next_ = *item + 1;
  return item;
}

}  // namespace mtbench
