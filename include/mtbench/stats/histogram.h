#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <vector>

#include "mtbench/base/units.h"

namespace mtbench {

class Field;

// Latencies fall into buckets that split every power of two into 64, from 1 ns to the largest
// Duration. A percentile is its bucket's midpoint, so it is off by at most 1/128 (0.79%).
struct Buckets {
  static constexpr unsigned kPrecisionBits = 6;
  static constexpr size_t kCount = size_t{64 - kPrecisionBits} << kPrecisionBits;

  static size_t IndexOf(uint64_t nanos) {
    const unsigned shift = 63 - kPrecisionBits - std::countl_zero(nanos | (1U << kPrecisionBits));
    return (size_t{shift} << kPrecisionBits) + (nanos >> shift);
  }
  static Duration Midpoint(size_t index);
};

// A set of latencies, as a plain value.
class Histogram {
 public:
  uint64_t count() const { return count_; }
  Duration total() const { return total_; }
  Duration max() const { return max_; }

  // The smallest latency that at least `share` (0 to 1) of the set does not exceed; zero if empty.
  Duration Percentile(double share) const;

  Histogram& operator+=(const Histogram& other);
  // What was recorded after `earlier`, a snapshot of the same recorders. Its maximum is known only
  // as well as a percentile.
  Histogram Since(const Histogram& earlier) const;

 private:
  friend class LatencyRecorder;
  friend class SharedLatencyRecorder;
  friend void Fields(Histogram& histogram, const Field& field);

  std::vector<uint64_t> buckets_;  // Up to that of the maximum.
  uint64_t count_ = 0;
  Duration total_{};
  Duration max_{};
};

void Fields(Histogram& histogram, const Field& field);

// A number that one thread adds to and any thread reads, at the cost of a plain variable.
class SingleWriterCounter {
 public:
  uint64_t get() const { return value_.load(std::memory_order_relaxed); }
  void Set(uint64_t value) { value_.store(value, std::memory_order_relaxed); }
  void Add(uint64_t amount) { Set(get() + amount); }

 private:
  std::atomic<uint64_t> value_{0};
};

// One thread calls Record, which neither locks nor allocates. Any thread may call AddTo meanwhile.
class LatencyRecorder {
 public:
  void Record(Duration latency) {
    const auto nanos = static_cast<uint64_t>(latency.count());
    buckets_[Buckets::IndexOf(nanos)].Add(1);
    total_.Add(nanos);
    if (nanos > max_.get()) max_.Set(nanos);
  }

  void AddTo(Histogram& histogram) const;

 private:
  std::array<SingleWriterCounter, Buckets::kCount> buckets_;
  SingleWriterCounter total_;
  SingleWriterCounter max_;
};

// The same for any number of threads, in an eighth of the memory. A percentile is off by up to 4%.
class SharedLatencyRecorder {
 public:
  void Record(Duration latency) {
    const auto nanos = static_cast<uint64_t>(latency.count());
    ++buckets_[Buckets::IndexOf(nanos) / kMerged];
    total_ += nanos;
    for (uint64_t max = max_; nanos > max && !max_.compare_exchange_weak(max, nanos);) {
    }
  }

  void AddTo(Histogram& histogram) const;

 private:
  static constexpr size_t kMerged = 4;

  std::array<std::atomic<uint32_t>, Buckets::kCount / kMerged> buckets_{};
  std::atomic<uint64_t> total_{0};
  std::atomic<uint64_t> max_{0};
};

}  // namespace mtbench
