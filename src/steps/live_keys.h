#pragma once

#include <mutex>

#include "mtbench/base/random.h"
#include "mtbench/catalog/traffic_mix.h"
#include "mtbench/engine/rank_share.h"

namespace mtbench {

// The keys that each tenant's tables have while a workload adds and deletes rows, as numbers for a
// Literal. Any thread may call it, and holds one table's lock for a few instructions. Allocates
// nothing after its start, and takes memory only where keys have changed.
class LiveKeys : Uncopyable {
 public:
  struct Key {
    uint64_t number = 0;
    uint64_t place = 0;  // Where it was drawn.
  };

  // `tables` are the numbers of keys that each table starts with, for each class. With a `share`, a
  // rank has only its part of each table's, if there are enough for all.
  LiveKeys(const CatalogSpec& spec, const std::vector<std::vector<uint64_t>>& tables,
           RankShare share = {});
  ~LiveKeys();

  // From a table without rows, the last key that it had, or else the number 0.
  Key Draw(uint64_t tenant, size_t table, Random& random);
  // Beyond the room for them, new keys take the place of earlier new ones.
  void Add(uint64_t tenant, size_t table, uint64_t number);
  void Remove(uint64_t tenant, size_t table, Key key);

 private:
  // A list whose entry i is the number first + i until something else is put there.
  struct List {
    uint64_t At(uint64_t place) const { return changes[place] ^ (first + place); }
    void Put(uint64_t place, uint64_t number) const { changes[place] = number ^ (first + place); }

    std::mutex lock;
    uint64_t first = 0;
    uint64_t size = 0;
    uint64_t room = 0;
    uint64_t* changes = nullptr;
  };

  List& ListOf(uint64_t tenant, size_t table) { return lists_[tenant * width_ + table]; }

  size_t width_ = 0;
  uint64_t spare_ = 0;  // In each list.
  std::vector<List> lists_;
  void* memory_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace mtbench
