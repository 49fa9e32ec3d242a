#include "mtbench/engine/work_queue.h"

namespace mtbench {

WorkQueue::WorkQueue(IndexSet items, EndOfGroup end_of_group, size_t workers)
    : items_(std::move(items)) {
  size_t groups = 0;
  for (auto item = items_.NextFrom(0); item && groups < workers;
       item = items_.NextFrom(end_of_group(*item)))
    ++groups;
  if (groups == workers) end_of_portion_ = std::move(end_of_group);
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
