#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "mtbench/base/units.h"
#include "mtbench/db/server_info.h"
#include "mtbench/results/result.h"
#include "mtbench/server/oversize.h"

namespace mtbench {

inline constexpr uint64_t kMostConnections = 100'000;

// Room for the server's own tables, and a round number.
inline uint64_t WithHeadroom(uint64_t tables) {
  return (tables + tables / 10 + 50 + 99) / 100 * 100;
}

// How many tables each of a server's caches can hold, from the settings that it reports.
struct CacheLimits {
  explicit CacheLimits(const ServerInfo& server);

  // The sizes of active set to try in a catalog of `tables`: around each limit, and every power of
  // ten. In ascending order; `wanted` is among them if the catalog has that many.
  std::vector<uint64_t> Points(uint64_t tables, uint64_t wanted) const;

  // How many tables it takes to fill every cache of tables.
  uint64_t largest() const { return std::max(definitions, dictionary.value_or(0)); }

  // The table_open_cache with which a connection sees `tables`, if there are `parts` instances.
  uint64_t OpenCacheFor(uint64_t tables, uint64_t parts) const {
    return tables * (dialect.divides_table_cache() ? parts : 1);
  }

  // The most tables that each of so many instances can keep open, within `most_descriptors`.
  uint64_t MostOpenTables(uint64_t parts, uint64_t most_descriptors) const;
  // Any connection may use any table, so each instance needs room for all `tables`. Fewer instances
  // mean more contention, so this gives up only as many of the `parts` as the limits demand.
  uint64_t InstancesFor(uint64_t tables, uint64_t parts, uint64_t most_descriptors) const;
  // What has to change for each of so many instances to keep so many tables open.
  Settings OpenCacheSettings(uint64_t tables, uint64_t parts) const;
  // The same for the dictionary's cache of schemas.
  Settings SchemaCacheSettings(uint64_t all_schemas) const;

  // InnoDB keeps some pages free however full its pool is.
  bool PoolIsFull(std::optional<uint64_t> free_pages) const {
    return free_pages <= std::max<uint64_t>(2048, pool_pages / 8);
  }

  bool FileListIsFull(std::optional<uint64_t> open_files) const {
    return open_files >= innodb_open_files * 9 / 10;
  }

  Dialect dialect;
  uint64_t table_open_cache;
  uint64_t instances;
  uint64_t open_tables;  // What one connection sees of table_open_cache.
  uint64_t table_definition_cache;
  // A definition stays for as long as its table is open, whatever the setting.
  uint64_t definitions;
  uint64_t innodb_open_files;
  uint64_t page_bytes;
  uint64_t pool_pages;
  PoolRounding pool_rounding;  // For a larger pool.
  uint64_t connections;
  // MySQL 8 keeps as many of its dictionary's table objects as max_connections was at start-up.
  // Only an open-table miss asks for one, and for its schema's.
  std::optional<uint64_t> dictionary;
  std::optional<uint64_t> schemas;
  uint64_t descriptors;
};

}  // namespace mtbench
