#include "mtbench/catalog/active_set.h"

#include <numeric>

namespace mtbench {

ActiveSet::ActiveSet(const CatalogSpec& spec, uint64_t size, Placement placement,
                     std::vector<uint64_t> offsets)
    : size_(size),
      cycle_tables_(spec.numbering().cycle_tables()),
      cycles_((spec.tables + cycle_tables_ - 1) / cycle_tables_),
      full_rounds_(spec.tables - (cycles_ - 1) * cycle_tables_),
      packed_(placement == Placement::kPacked),
      offsets_(std::move(offsets)) {
  if (packed_) return;
  if (offsets_.empty() && spec.classes().size() > 1) {
    offsets_.resize(std::min(cycle_tables_, spec.tables));
    std::iota(offsets_.begin(), offsets_.end(), 0);
  }
  if (offsets_.empty()) return;
  const auto is_missing_at_end = [in_last = full_rounds_](uint64_t offset) {
    return offset >= in_last;
  };
  std::ranges::stable_sort(offsets_, {}, [&](uint64_t offset) {
    return std::pair(is_missing_at_end(offset), offset - spec.FirstTableOf(spec.SchemaOf(offset)));
  });
  full_rounds_ = std::ranges::find_if(offsets_, is_missing_at_end) - offsets_.begin();
}

}  // namespace mtbench
