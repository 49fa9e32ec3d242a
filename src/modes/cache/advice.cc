#include "modes/cache/advice.h"

#include <algorithm>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

constexpr FindingKind kSettingsHold{"settings_hold", "Advice",
                                    "the present settings hold {active} active tables"};
constexpr FindingKind kNoSettingHolds{
    "no_setting_holds", "Advice",
    "no setting holds {active} active tables: {server} caches at most {most}", Severity::kProblem,
    "split them over several servers"};
constexpr FindingKind kLargerCaches{
    "larger_caches", "Advice", "", Severity::kInfo,
    "to hold {active} active tables, start the server with\n  {settings}"};
constexpr FindingKind kMoreDescriptors{"more_descriptors", "", "", Severity::kInfo,
                                       "and with a descriptor limit of {descriptors} or more "
                                       "(ulimit -n, LimitNOFILE), or it shrinks the caches"};
constexpr FindingKind kDictionaryByConnections{
    "dictionary_size", "",
    "max_connections sizes the dictionary cache, at start-up only; it also admits that many "
    "clients"};
constexpr FindingKind kAdviceUntried{"advice_untried", "",
                                     "these settings were not tried; once filled, they may take "
                                     "{memory} more, going by {each} for an "
                                     "open table",
                                     Severity::kInfo, "--mode tune measures gain and memory"};
constexpr FindingKind kHoldTables{
    "hold_tables", "", "To hold {active} active tables, start the server with larger caches."};

// With its definition, as the example shop's have on MySQL 8.4. Wide tables take more.
constexpr uint64_t kBytesOfOpenTable = 32 * kKiB;

// The point that is most like `tables`, which the catalog may be too small for.
const CachePoint& PointFor(const CacheCurve& curve, uint64_t tables) {
  const auto found = std::ranges::lower_bound(curve, tables, {}, &CachePoint::active);
  return found == curve.end() ? curve.back() : *found;
}

// A table's pages are either in the pool or read when it is chosen. A quarter is added, since
// InnoDB keeps pages free, and it grows its pool in chunks.
uint64_t PoolBytesFor(uint64_t tables, const CachePoint& point, const CacheLimits& limits) {
  const double pages_each = Ratio(limits.pool_pages, point.active) + point.rates.page_reads.value();
  const double bytes = 1.25 * pages_each * static_cast<double>(tables * limits.page_bytes);
  return limits.pool_rounding.Up(
      std::max(limits.pool_rounding.chunk, static_cast<uint64_t>(bytes)));
}

// Settings, as NAME=VALUE, and what follows from them.
struct Remedy {
  void Add(std::string_view name, uint64_t value) {
    settings.push_back(fmt::format("{}={}", name, value));
  }

  std::vector<std::string> settings;
  uint64_t descriptors = 0;
  uint64_t bytes = 0;  // Of memory, beyond what the present settings take.
  bool sizes_dictionary = false;
};

Remedy EnlargeTableCaches(const CacheDemand& demand, uint64_t most, const CacheLimits& limits) {
  const uint64_t need = std::min(WithHeadroom(demand.tables), most);
  const bool sizes_dictionary = limits.dictionary && *limits.dictionary < demand.tables;
  CacheLimits larger = limits;
  if (sizes_dictionary) larger.connections = std::min(need, kMostConnections);
  const uint64_t parts =
      larger.InstancesFor(need, limits.instances, demand.descriptor_ceiling.value_or(UINT64_MAX));

  Remedy remedy{.descriptors = limits.dialect.DescriptorsFor(need * parts, larger.connections),
                .sizes_dictionary = sizes_dictionary};

  remedy.bytes = (need * parts - std::min(need * parts, limits.open_tables)) * kBytesOfOpenTable;
  remedy.Add("table_open_cache", limits.OpenCacheFor(need, parts));
  if (parts != limits.instances) remedy.Add("table_open_cache_instances", parts);

  remedy.Add("table_definition_cache", std::max(need, limits.table_definition_cache));
  if (sizes_dictionary) remedy.Add("max_connections", larger.connections);
  for (const auto& [name, value] : limits.SchemaCacheSettings(demand.schemas))
    remedy.Add(name, value);

  return remedy;
}

}  // namespace

Finding AdviseOnCaches(const CacheDemand& demand, const CacheCurve& curve,
                       const CacheLimits& limits) {
  const Fact tables{"active", as::Count(demand.tables)};
  const Dialect& dialect = limits.dialect;
  const uint64_t most =
      std::min(dialect.max_table_open_cache(), dialect.max_table_definition_cache());
  if (demand.tables > most)
    return {kNoSettingHolds, {tables, {"server", dialect.Series()}, {"most", as::Count(most)}}};

  Remedy remedy;
  if (demand.tables > limits.open_tables * 9 / 10)
    remedy = EnlargeTableCaches(demand, most, limits);
  const CachePoint& point = PointFor(curve, demand.tables);
  if (point.EvictsPages(limits)) {
    const uint64_t pool = PoolBytesFor(demand.tables, point, limits);
    remedy.Add("innodb_buffer_pool_size", pool);
    remedy.bytes += pool - std::min(pool, limits.pool_pages * limits.page_bytes);
  }
  // Its files need no descriptors of their own: a server asks for two for each open table.
  if (point.ReopensFiles(limits)) remedy.Add("innodb_open_files", WithHeadroom(demand.tables));
  if (remedy.settings.empty()) return {kSettingsHold, {tables}};

  Finding advice(kLargerCaches, {tables, {"settings", Join(remedy.settings, " ")}});
  if (remedy.descriptors > demand.descriptor_ceiling.value_or(limits.descriptors))
    advice.With({kMoreDescriptors, {{"descriptors", std::to_string(remedy.descriptors)}}});
  if (remedy.sizes_dictionary) advice.With(kDictionaryByConnections);
  return advice.With(
      {kAdviceUntried,
       {{"memory", as::RoughBytes(remedy.bytes)}, {"each", as::Bytes(kBytesOfOpenTable)}}});
}

std::optional<Action> AsAction(const Finding& advice) {
  if (advice.kind != &kLargerCaches) return std::nullopt;
  Action action{advice, Split(advice.Text("settings"), ' ')};
  action.finding.kind = &kHoldTables;
  return action;
}

}  // namespace mtbench
