#include "steps/live_keys.h"

#include <sys/mman.h>

namespace mtbench {

LiveKeys::LiveKeys(const CatalogSpec& spec, const std::vector<std::vector<uint64_t>>& tables,
                   RankShare share) {
  for (const std::vector<uint64_t>& of_class : tables) width_ = std::max(width_, of_class.size());
  if (width_ == 0) return;
  constexpr uint64_t kAllNewKeys = 16'000'000;
  lists_ = std::vector<List>(spec.schemas() * width_);
  spare_ = std::max<uint64_t>(kAllNewKeys / lists_.size(), 64);
  for (uint64_t tenant = 0; tenant < spec.schemas(); ++tenant) {
    const std::vector<uint64_t>& sizes = tables[spec.numbering().ClassOf(tenant)];
    for (size_t table = 0; table < sizes.size(); ++table) {
      const auto [part, parts] = sizes[table] < share.ranks ? RankShare() : share;
      List& list = ListOf(tenant, table);
      list.first = sizes[table] * part / parts;
      list.size = sizes[table] * (part + 1) / parts - list.first;
      list.room = list.size + spare_;
    }
  }
  bytes_ = SumOf(lists_, &List::room) * sizeof(uint64_t);
  memory_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory_ == MAP_FAILED)
    throw Failure("cannot reserve {} for the tenants' keys: {}; use fewer tenants",
                  FormatBytes(bytes_), ErrnoText());
  madvise(memory_, bytes_, MADV_NOHUGEPAGE);
  auto* next = static_cast<uint64_t*>(memory_);
  for (List& list : lists_) list.changes = std::exchange(next, next + list.room);
}

LiveKeys::~LiveKeys() {
  if (memory_ != nullptr) munmap(memory_, bytes_);
}

LiveKeys::Key LiveKeys::Draw(uint64_t tenant, size_t table, Random& random) {
  List& list = ListOf(tenant, table);
  const std::scoped_lock held(list.lock);
  const uint64_t place = random.Below(list.size);
  return {list.At(place), place};
}

void LiveKeys::Add(uint64_t tenant, size_t table, uint64_t number) {
  List& list = ListOf(tenant, table);
  const std::scoped_lock held(list.lock);
  list.Put(list.size < list.room ? list.size++ : list.room - 1 - Random(number, 0).Below(spare_),
           number);
}

void LiveKeys::Remove(uint64_t tenant, size_t table, Key key) {
  List& list = ListOf(tenant, table);
  const std::scoped_lock held(list.lock);
  // Another connection may have moved it or removed it meanwhile.
  if (key.place < list.size && list.At(key.place) == key.number)
    list.Put(key.place, list.At(--list.size));
}

}  // namespace mtbench
