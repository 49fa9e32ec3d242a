#include "modes/cache/limits.h"

#include <set>

namespace mtbench {
namespace {

// A small pool reports a smaller chunk, and one instance, whatever a larger one would get.
PoolRounding PoolRoundingOf(const NamedValues& settings) {
  const std::optional<uint64_t> instances = settings.Number("innodb_buffer_pool_instances");
  if (!instances) return {};  // MariaDB has none, and fits its chunks to the pool.
  return {std::max(PoolRounding::kUsualChunk,
                   settings.Number("innodb_buffer_pool_chunk_size").value_or(0)),
          std::max(PoolRounding::kUsualInstances, *instances)};
}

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
      page_bytes(server.page_size()),
      pool_pages(server.settings.Number("innodb_buffer_pool_size").value_or(0) / page_bytes),
      pool_rounding(PoolRoundingOf(server.settings)),
      connections(server.settings.Number("max_connections").value_or(0)),
      dictionary(dialect.has_data_dictionary() ? std::optional(connections) : std::nullopt),
      schemas(server.settings.Number("schema_definition_cache")),
      descriptors(server.settings.Number("open_files_limit").value_or(0)) {}

std::vector<uint64_t> CacheLimits::Points(uint64_t tables, uint64_t wanted) const {
  std::vector<uint64_t> candidates = {tables, wanted};
  const auto surround = [&](uint64_t limit) {
    candidates.insert(candidates.end(), {limit * 4 / 5, limit * 5 / 4, limit * 2});
  };
  surround(open_tables);
  surround(definitions);
  if (dictionary > open_tables) surround(*dictionary);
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

uint64_t CacheLimits::MostOpenTables(uint64_t parts, uint64_t most_descriptors) const {
  const uint64_t spare =
      most_descriptors - std::min(most_descriptors, dialect.DescriptorsFor(0, connections));
  return std::min(spare / 2 / parts, dialect.max_table_open_cache() / OpenCacheFor(1, parts));
}

uint64_t CacheLimits::InstancesFor(uint64_t tables, uint64_t parts,
                                   uint64_t most_descriptors) const {
  while (parts > 1 && tables > MostOpenTables(parts, most_descriptors)) --parts;
  return parts;
}

Settings CacheLimits::OpenCacheSettings(uint64_t tables, uint64_t parts) const {
  Settings settings;
  if (const uint64_t size = OpenCacheFor(tables, parts); size > table_open_cache)
    settings["table_open_cache"] = size;
  if (parts != instances) settings["table_open_cache_instances"] = parts;
  return settings;
}

Settings CacheLimits::SchemaCacheSettings(uint64_t all_schemas) const {
  if (!schemas || *schemas >= all_schemas) return {};
  return {{"schema_definition_cache",
           std::min(WithHeadroom(all_schemas), dialect.max_table_definition_cache())}};
}

}  // namespace mtbench
