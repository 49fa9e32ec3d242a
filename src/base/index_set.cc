#include "mtbench/base/index_set.h"

#include "mtbench/base/record_codec.h"

namespace mtbench {

IndexSet IndexSet::MissingBelow(uint64_t count) const {
  IndexSet missing;
  uint64_t next = 0;
  for (const Run& run : runs_) {
    missing.AppendRun(next, std::min(run.begin, count));
    next = run.end;
  }
  missing.AppendRun(next, count);
  return missing;
}

IndexSet IndexSet::Without(const IndexSet& others) const {
  IndexSet rest;
  ForEach([&](uint64_t index) {
    if (!others.Contains(index)) rest.Append(index);
  });
  return rest;
}

void IndexSet::AppendRun(uint64_t begin, uint64_t end) {
  if (begin >= end) return;
  if (!runs_.empty() && runs_.back().end == begin) {
    runs_.back().end = end;
  } else {
    runs_.push_back({begin, end});
  }
  size_ += end - begin;
}

void Fields(IndexSet::Run& run, const Field& field) {
  field("begin", run.begin);
  field("end", run.end);
}

void Fields(IndexSet& set, const Field& field) {
  field("runs", set.runs_);
  field("size", set.size_);
}

}  // namespace mtbench
