#include "modes/projection.h"

#include <algorithm>

namespace mtbench {
namespace {

// A projection multiplies the noise and the fixed costs of a measurement along with the rest.
constexpr uint64_t kFarthestProjection = 1000;

constexpr FindingKind kNoProjection{"no_projection", "Projected", "nothing, because {reason}",
                                    Severity::kCaveat, "{remedy}"};

bool MostTablesAreEmpty(const CatalogSpec& spec) {
  if (spec.rows > 0) return false;
  const auto is_empty = [](const TableDefinition& each) { return each.table.rows.empty(); };
  return 2 * spec.TablesWhere(is_empty).size() > spec.tables;
}

}  // namespace

Finding NoProjection(std::string reason, std::string remedy) {
  return {kNoProjection, {{"reason", std::move(reason)}, {"remedy", std::move(remedy)}}};
}

std::optional<Finding> ObjectionToProjecting(const CatalogSpec& spec, double tables) {
  if (MostTablesAreEmpty(spec)) {
    return NoProjection("all or most of the tables are empty", "give them rows with --tenant-rows");
  }
  if (tables > static_cast<double>(kFarthestProjection * spec.tables)) {
    return NoProjection(
        fmt::format("it would reach over {} times as far as the {} tables that were measured",
                    FormatCount(kFarthestProjection), FormatCount(spec.tables)),
        "use more tables");
  }
  return std::nullopt;
}

}  // namespace mtbench
