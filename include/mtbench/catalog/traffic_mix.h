#pragma once

#include "mtbench/catalog/mix_statement.h"

namespace mtbench {

struct MixTransaction {
  // In place of a bound: a number that no run on the catalog has had.
  static constexpr uint64_t kUnique = 0;

  uint8_t kind = 0;  // The place of its name. Several transactions can share one.
  double weight = 1;
  size_t tenant_class = 0;         // In whose schemas it runs.
  std::vector<uint64_t> bounds{};  // For each run, a number below each of these is drawn.
  std::vector<MixStatement> statements{};
};

// The transactions of a traffic run, fitted to a catalog and its rows. Pure. The catalog's tables
// must have their models.
struct TrafficMix {
  // Each connection keeps room for the longest statement.
  static constexpr size_t kMostValueBytes = 4 * kMiB;

  // Throws Refusal, with every line that asks for a key that the catalog lacks, or for more than
  // kMostValueBytes of values.
  static TrafficMix FromFile(const WorkloadFile& file, const std::string& origin,
                             const CatalogSpec& spec);
  // Notes those lines instead, and puts stand-ins there, so that the rest can be tried.
  static TrafficMix AsFarAsItFits(const WorkloadFile& file, const std::string& origin,
                                  const CatalogSpec& spec, Mistakes& mistakes);
  // Reads and updates by the tables' own keys; for a series, one point select.
  static TrafficMix ByDefault(const CatalogSpec& spec);

  std::string origin;  // Empty for the default.
  std::vector<std::string> names;
  std::vector<MixTransaction> transactions;
  bool uses_generated_rows = false;
  std::vector<std::string> lone_keys;  // The tables whose {key} has only one row to choose from.
  std::vector<std::string> left_out;   // The tables that the default has to do without, and why.
};

}  // namespace mtbench
