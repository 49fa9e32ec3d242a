#pragma once

#include "mtbench/observe/observers.h"
#include "mtbench/results/conclusions.h"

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

// In events per operation: below the first a cache holds, and from the second on it has given out.
inline constexpr double kNoise = 0.01;
inline constexpr double kCliff = 0.05;

// One size of active set, measured with uniform choices.
struct CachePoint {
  // The share of operations that missed. MySQL also counts its dictionary's tables, so the counters
  // can pass one for each.
  double missed() const { return std::min(1.0, rates.misses.value_or(0)); }
  double loaded() const { return std::min(missed(), rates.definition_loads.value_or(0)); }
  // A table has many rows in the dictionary. One for each miss may be only its schema's.
  bool reads_dictionary() const { return rates.dictionary_reads >= missed() + kCliff; }
  bool EvictsPages(const CacheLimits& limits) const;
  bool ReopensFiles(const CacheLimits& limits) const;

  uint64_t active = 0;
  uint64_t operations = 0;
  double per_second = 0;
  double mean_us = 0;
  CacheRates rates;
  bool machine_busy = false;
};

using CacheCurve = std::vector<CachePoint>;  // In ascending order of size.

// A table, with a bar for each rate.
Finding DrawCurve(const CacheCurve& curve);

// MySQL 8's cache of table objects. No counter has its misses, but each reads dictionary rows.
struct DictionaryCache {
  // The share of operations that missed it.
  double MissedAt(const CachePoint& point) const {
    return Ratio(point.rates.dictionary_reads.value_or(0), rows_per_miss);
  }

  uint64_t capacity = 0;
  double rows_per_miss = 0;  // Zero if the curve ends too early to tell.
};

// Nothing if the server has no such cache, or if the curve contradicts max_connections, as it does
// when that was changed after start-up.
std::optional<DictionaryCache> FitDictionary(const CacheCurve& curve, const CacheLimits& limits);

inline constexpr Metric kCliffTables{"{}_cliff_tables", kCount, kHigher, "{}"};

inline constexpr Member kOpenTableCliff{"open_table", "open-table cache"};
inline constexpr Member kDictionaryCliff{"dictionary", "dictionary cache"};

struct Cliff {
  Finding Describe() const;

  Member cache;
  uint64_t first_point;  // The smallest size at which it shows.
  // What the cache really held there: under uniform choices, the share that did not miss.
  std::optional<uint64_t> capacity;
  Finding evidence;
};

// In the order in which the caches give out.
std::vector<Cliff> FindCliffs(const CacheCurve& curve, const CacheLimits& limits);

// What a server is to hold.
struct CacheDemand {
  uint64_t tables = 0;
  uint64_t schemas = 0;
  std::optional<uint64_t> descriptor_ceiling;  // The most that its process may open, if known.
};

// The settings with which no cache gives out, for any connection, or why none can do that. The
// table caches follow from their limits; the buffer pool and the open files from the curve.
Finding AdviseOnCaches(const CacheDemand& demand, const CacheCurve& curve,
                       const CacheLimits& limits);
// Nothing unless it names settings.
std::optional<Action> AsAction(const Finding& advice);

// Each of the others happens only within an open-table miss.
enum class Miss { kOpenTable, kDictionary, kDefinition };

// One of the loads that take turns.
struct CacheLoad {
  auto operator<=>(const CacheLoad&) const = default;  // NOLINT(modernize-use-nullptr): false alarm

  uint64_t active = 0;
  uint64_t table_open_cache = 0;  // To be set meanwhile, unless it is zero.
};

// Two loads that differ by one kind of miss, besides those of earlier contrasts.
struct Contrast {
  Miss miss;
  CacheLoad missing;
  CacheLoad holding;
};

// Why a kind of miss on the curve gets no cost of its own.
enum class Entanglement { kNone, kNeedsSetGlobal, kDictionaryUnknown, kLimitsTooClose };

// Which loads to compare for the cost of each kind of miss.
struct CostPlan {
  // The share of operations that had `miss`.
  double ShareOf(Miss miss, const CachePoint& point) const;
  // The groups of loads that take turns with each other, each in ascending order.
  std::vector<std::vector<CacheLoad>> Groups() const;
  bool lowers_open_cache() const { return Groups().size() > 1; }

  CacheLoad holding;  // Has no misses.
  CacheLoad deepest;  // Has the most kinds of them.
  std::vector<Contrast> contrasts;
  std::optional<DictionaryCache> dictionary;  // Only if its misses are told apart.
  // If so, the first contrast serves only to take both out of the next.
  bool open_includes_dictionary = false;
  bool reads_pages = false;  // At the deepest load.
  Entanglement entanglement = Entanglement::kNone;
};

// Nothing unless the curve has points with and without misses. If none misses open tables alone,
// `may_set_global` allows a load with a smaller table_open_cache.
std::optional<CostPlan> PlanCosts(const CacheCurve& curve, const CacheLimits& limits,
                                  bool may_set_global);

// What each load measured in a few neighbouring turns.
using TurnBlock = std::map<CacheLoad, std::vector<CachePoint>>;

// What a miss adds to an operation, in microseconds. A cost is absent if too few missed.
struct MissCosts {
  std::optional<double> overall;  // Per operation that missed, at the deepest load.
  std::map<Miss, double> apart;
  double hit = 0;  // What an operation takes without one.
};

MissCosts CostsOf(const CostPlan& plan, const TurnBlock& block);

// For a curve that PlanCosts has no plan for.
Finding ExplainLackOfCosts(const CacheCurve& curve);

// Gives `result` the mean of `blocks` with its interval, and says how that came about.
Findings ReportCosts(const CostPlan& plan, const std::vector<MissCosts>& blocks, Result& result);
// For a single point of the curve.
void ReportCostAt(const CachePoint& point, const CacheCurve& earlier, Result& result);

void ConcludeCosts(const Row& row, Conclusions& conclusions);

// Whether two windows of warming differ by no more than chance and a little drift.
bool AreSteady(const CachePoint& earlier, const CachePoint& later);

// Under uniform choices a full cache misses at the same rate whichever of the tables it holds, and
// each set contains the smaller ones. So a group's largest load needs no warming between turns.
bool NeedsTour(const CacheLoad& load, const std::vector<CacheLoad>& group);

}  // namespace mtbench
