#include "mtbench/engine/work_queue.h"

namespace mtbench {
namespace {

uint64_t EndOfGroup(uint64_t item, uint64_t group_size) {
  return (item / group_size + 1) * group_size;
}

}  // namespace

WorkQueue::WorkQueue(IndexSet items, uint64_t group_size, size_t workers)
    : items_(std::move(items)) {
  size_t groups = 0;
  for (auto item = items_.NextFrom(0); item && groups < workers;
       item = items_.NextFrom(EndOfGroup(*item, group_size))) {
    ++groups;
  }
  if (groups == workers) portion_ = group_size;
}

std::optional<uint64_t> WorkQueue::Cursor::Next() {
  std::optional<uint64_t> item = queue_->items_.NextFrom(next_);
  if (item && *item >= end_) {
    uint64_t untaken = queue_->untaken_.load();
    do {
      item = queue_->items_.NextFrom(untaken);
      if (!item) return std::nullopt;
      end_ = EndOfGroup(*item, queue_->portion_);
    } while (!queue_->untaken_.compare_exchange_weak(untaken, end_));
  }
  if (item) next_ = *item + 1;
  return item;
}

}  // namespace mtbench
