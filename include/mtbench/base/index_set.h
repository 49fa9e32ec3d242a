#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace mtbench {

// A set of table or schema numbers, kept as runs: a whole catalog is one run, however large.
// Any number of threads may read it at once.
class IndexSet {
 public:
  // 0 to count - 1.
  static IndexSet FirstOf(uint64_t count) { return IndexSet().MissingBelow(count); }

  // Each must lie above everything added before.
  void Append(uint64_t index) { AppendRun(index, index + 1); }

  uint64_t size() const { return size_; }
  uint64_t extent() const { return empty() ? 0 : runs_.back().end; }  // One past the last member.
  bool empty() const { return size_ == 0; }
  bool Contains(uint64_t index) const { return NextFrom(index) == index; }
  // The smallest member that is at least `index`. Inline, since timed loops call it.
  std::optional<uint64_t> NextFrom(uint64_t index) const {
    const auto run =
        std::ranges::partition_point(runs_, [&](const Run& each) { return each.end <= index; });
    if (run == runs_.end()) return std::nullopt;
    return std::max(index, run->begin);
  }

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const Run& run : runs_) {
      for (uint64_t index = run.begin; index < run.end; ++index) visit(index);
    }
  }

  // The numbers below `count` that are not members.
  IndexSet MissingBelow(uint64_t count) const;
  IndexSet Without(const IndexSet& others) const;

 private:
  struct Run {
    uint64_t begin;
    uint64_t end;
  };

  friend void Fields(IndexSet& set, const class Field& field);
  friend void Fields(Run& run, const class Field& field);

  void AppendRun(uint64_t begin, uint64_t end);

  std::vector<Run> runs_;
  uint64_t size_ = 0;
};

}  // namespace mtbench
