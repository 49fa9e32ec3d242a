#include "modes/cache/limits.h"

#include <set>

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
                                       "(ulimit -n, LimitNOFILE), or it shrinks the cache"};

// Room for the server's own tables, and a round number.
uint64_t WithHeadroom(uint64_t tables) { return (tables + tables / 10 + 50 + 99) / 100 * 100; }

}  // namespace

CacheLimits::CacheLimits(const ServerInfo& server)
    : dialect(server.dialect),
      table_open_cache(server.settings.Number("table_open_cache").value_or(0)),
      instances(
          std::max<uint64_t>(1, server.settings.Number("table_open_cache_instances").value_or(1))),
      open_tables(table_open_cache / (dialect.divides_table_cache() ? instances : 1)),
      table_definition_cache(server.settings.Number("table_definition_cache").value_or(0)),
      definitions(std::max(table_definition_cache, open_tables)),
      innodb_open_files(server.settings.Number("innodb_open_files").value_or(0)),
      pool_pages(server.settings.Number("innodb_buffer_pool_size").value_or(0) /
                 server.page_size()),
      connections(server.settings.Number("max_connections").value_or(0)),
      descriptors(server.settings.Number("open_files_limit").value_or(0)) {}

std::vector<uint64_t> CacheLimits::Points(uint64_t tables, uint64_t wanted) const {
  std::vector<uint64_t> candidates = {tables, wanted};
  for (const uint64_t limit : {open_tables, definitions}) {
    candidates.insert(candidates.end(), {limit * 4 / 5, limit * 5 / 4, limit * 2});
  }
  candidates.insert(candidates.end(), {innodb_open_files * 5 / 4, pool_pages * 5 / 4});
  for (uint64_t power = 100; power < tables; power *= 10) candidates.push_back(power);

  // Earlier candidates win over later ones that are nearly the same.
  std::set<uint64_t> points;
  for (const uint64_t candidate : candidates) {
    const auto near = points.lower_bound(candidate - candidate / 16);
    const bool crowded =
        near != points.end() && *near <= candidate + candidate / 16 && candidate != wanted;
    if (candidate > 0 && candidate <= tables && !crowded) points.insert(candidate);
  }
  return {points.begin(), points.end()};
}

Finding CacheLimits::AdviceFor(uint64_t active, std::optional<uint64_t> descriptor_ceiling) const {
  const Fact tables{"active", as::Count(active)};
  if (active <= open_tables * 9 / 10) return {kSettingsHold, {tables}};

  const uint64_t most =
      std::min(dialect.max_table_open_cache(), dialect.max_table_definition_cache());
  const uint64_t need = std::min(WithHeadroom(active), most);
  if (active > most)
    return {kNoSettingHolds, {tables, {"server", dialect.Series()}, {"most", as::Count(most)}}};

  // Every instance needs room for every table, since any connection may use any of them. Fewer
  // instances mean more contention, so give up only as many as the limits demand.
  const auto cache_with = [&](uint64_t parts) {
    return need * (dialect.divides_table_cache() ? parts : 1);
  };
  const auto descriptors_with = [&](uint64_t parts) {
    return dialect.DescriptorsFor(need * parts, connections);
  };
  uint64_t parts = instances;
  while (parts > 1 && (cache_with(parts) > most ||
                       descriptors_with(parts) > descriptor_ceiling.value_or(UINT64_MAX)))
    --parts;

  std::string settings = fmt::format("table_open_cache={}", cache_with(parts));
  if (parts != instances) settings += fmt::format(" table_open_cache_instances={}", parts);
  settings += fmt::format(" table_definition_cache={}", std::max(need, table_definition_cache));
  Finding advice(kLargerCaches, {tables, {"settings", settings}});
  if (descriptors_with(parts) > descriptor_ceiling.value_or(descriptors))
    advice.With({kMoreDescriptors, {{"descriptors", std::to_string(descriptors_with(parts))}}});
  return advice;
}

}  // namespace mtbench
