#pragma once

#include "mtbench/catalog/spec.h"

namespace mtbench {

enum class Placement { kSpread, kPacked };
inline constexpr Choices<Placement, 2> kPlacements{{"spread", "packed"}};

// The tables that a load uses, by rank. Packed ones fill schema after schema. Spread ones take the
// first table of every schema, then the second, and so on. A smaller set is a prefix of a larger
// one.
class ActiveSet {
 public:
  // With `offsets`, it has only the tables that are at those in each cycle of the classes.
  ActiveSet(const CatalogSpec& spec, uint64_t size, Placement placement,
            std::vector<uint64_t> offsets = {});

  uint64_t size() const { return size_; }

  uint64_t TableAt(uint64_t rank) const {
    if (packed_)
      return offsets_.empty() ? rank : At(rank / offsets_.size(), rank % offsets_.size());
    if (rank < full_rounds_ * cycles_) return At(rank % cycles_, rank / cycles_);
    // The last cycle is short, and has run out.
    const uint64_t rest = rank - full_rounds_ * cycles_;
    return At(rest % (cycles_ - 1), full_rounds_ + rest / (cycles_ - 1));
  }

 private:
  uint64_t At(uint64_t cycle, uint64_t round) const {
    return cycle * cycle_tables_ + (offsets_.empty() ? round : offsets_[round]);
  }

  uint64_t size_;
  uint64_t cycle_tables_;
  uint64_t cycles_;
  uint64_t full_rounds_;  // Its tables in the last cycle.
  bool packed_;
  std::vector<uint64_t> offsets_;
};

}  // namespace mtbench
