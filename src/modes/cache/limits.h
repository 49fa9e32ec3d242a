#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "mtbench/db/server_info.h"
#include "mtbench/results/finding.h"

namespace mtbench {

// How many tables each of a server's caches can hold, from the settings that it reports.
struct CacheLimits {
  explicit CacheLimits(const ServerInfo& server);

  // The sizes of active set to try in a catalog of `tables`: around each limit, and every power of
  // ten. In ascending order; `wanted` is among them if the catalog has that many.
  std::vector<uint64_t> Points(uint64_t tables, uint64_t wanted) const;

  // The settings with which `active` tables stay open for every connection, or why none can do
  // that. `descriptor_ceiling` is the most that the server's process may open, if that is known.
  Finding AdviceFor(uint64_t active, std::optional<uint64_t> descriptor_ceiling) const;

  // InnoDB keeps some pages free however full its pool is.
  bool PoolIsFull(std::optional<uint64_t> free_pages) const {
    return free_pages <= std::max<uint64_t>(2048, pool_pages / 8);
  }

  Dialect dialect;
  uint64_t table_open_cache;
  uint64_t instances;
  uint64_t open_tables;  // What one connection sees of table_open_cache.
  uint64_t table_definition_cache;
  uint64_t
      definitions;  // A definition stays for as long as its table is open, whatever the setting.
  uint64_t innodb_open_files;
  uint64_t pool_pages;
  uint64_t connections;
  uint64_t descriptors;
};

}  // namespace mtbench
