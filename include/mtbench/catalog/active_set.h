#pragma once

#include <vector>

#include "mtbench/catalog/spec.h"

namespace mtbench {

enum class Placement { kSpread, kPacked };
inline constexpr Choices<Placement, 2> kPlacements{{"spread", "packed"}};

// The tables that a load uses, by rank. Packed ones fill schema after schema. Spread ones take the
// first table of every schema, then the second, and so on. A smaller set is a prefix of a larger
// one.
class ActiveSet {
 public:
  // With `places`, it has only the tables that are at those in each tenant.
  ActiveSet(const CatalogSpec& spec, uint64_t size, Placement placement,
            std::vector<uint64_t> places = {})
      : size_(size),
        tables_per_schema_(spec.tables_per_schema),
        schemas_(spec.schemas()),
        full_rounds_(spec.tables - spec.FirstTableOf(schemas_ - 1)),
        packed_(placement == Placement::kPacked || schemas_ == 1),
        places_(std::move(places)) {}

  uint64_t size() const { return size_; }

  uint64_t TableAt(uint64_t rank) const {
    if (!places_.empty()) {
      return packed_ ? rank / places_.size() * tables_per_schema_ + places_[rank % places_.size()]
                     : rank % schemas_ * tables_per_schema_ + places_[rank / schemas_];
    }
    if (packed_) return rank;
    if (rank < full_rounds_ * schemas_)
      return rank % schemas_ * tables_per_schema_ + rank / schemas_;
    // The last schema is short, and has run out.
    const uint64_t rest = rank - full_rounds_ * schemas_;
    return rest % (schemas_ - 1) * tables_per_schema_ + full_rounds_ + rest / (schemas_ - 1);
  }

 private:
  uint64_t size_;
  uint64_t tables_per_schema_;
  uint64_t schemas_;
  uint64_t full_rounds_;  // The tables in the last schema.
  bool packed_;
  std::vector<uint64_t> places_;
};

}  // namespace mtbench
