#include "mtbench/stats/histogram.h"

#include <cmath>

namespace mtbench {

Duration Buckets::Midpoint(size_t index) {
  const size_t shift = std::max<size_t>(index >> kPrecisionBits, 1) - 1;
  const uint64_t lowest = (index - (shift << kPrecisionBits)) << shift;
  return Duration(lowest + (uint64_t{1} << shift) / 2);
}

Duration Histogram::Percentile(double share) const {
  const auto rank = static_cast<uint64_t>(std::ceil(share * static_cast<double>(count_)));
  uint64_t seen = 0;
  for (size_t i = 0; i < buckets_.size(); ++i) {
    seen += buckets_[i];
    if (seen > 0 && seen >= rank) return std::min(Buckets::Midpoint(i), max_);
  }
  return max_;
}

Histogram& Histogram::operator+=(const Histogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (size_t i = 0; i < other.buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  total_ += other.total_;
  max_ = std::max(max_, other.max_);
  return *this;
}

Histogram Histogram::Since(const Histogram& earlier) const {
  Histogram later = *this;
  for (size_t i = 0; i < earlier.buckets_.size(); ++i) later.buckets_.at(i) -= earlier.buckets_[i];
  later.count_ -= earlier.count_;
  later.total_ -= earlier.total_;
  later.max_ = later.count_ == 0 ? Duration::zero() : later.Percentile(1);
  return later;
}

void LatencyRecorder::AddTo(Histogram& histogram) const {
  const size_t used = Buckets::IndexOf(max_.get()) + 1;
  histogram.buckets_.resize(std::max(histogram.buckets_.size(), used));
  for (size_t i = 0; i < used; ++i) {
    const uint64_t count = buckets_[i].get();
    histogram.buckets_[i] += count;
    histogram.count_ += count;
  }
  histogram.total_ += Duration(total_.get());
  histogram.max_ = std::max(histogram.max_, Duration(max_.get()));
}

void SharedLatencyRecorder::AddTo(Histogram& histogram) const {
  const size_t last = Buckets::IndexOf(max_);
  histogram.buckets_.resize(std::max(histogram.buckets_.size(), last + 1));
  for (size_t i = 0; i <= last / kMerged; ++i) {
    histogram.buckets_[std::min(i * kMerged + kMerged / 2, last)] += buckets_[i];
    histogram.count_ += buckets_[i];
  }
  histogram.total_ += Duration(total_);
  histogram.max_ = std::max(histogram.max_, Duration(max_));
}

}  // namespace mtbench
