#pragma once

#include "mtbench/trial/topology.h"

namespace mtbench {

namespace metric {
inline constexpr Metric kVerifiedTables{"verified_tables", Unit::kCount, Better::kNeither,
                                        "tables verified"};
inline constexpr Metric kVerifiedRows{"verified_rows", Unit::kCount, Better::kNeither,
                                      "rows verified"};
}  // namespace metric

// For each of a catalog's schemas. Nothing for one that does not exist.
using CatalogContents = std::vector<std::optional<SchemaContents>>;

// Reads every table on the primary, which also fills its caches.
CatalogContents ReadContents(Topology& topology, const std::string& title);

// How a copy is named in a sentence, and in figures.
struct CopyNames {
  std::string subject;
  const Metric* tables = &metric::kVerifiedTables;
  const Metric* rows = &metric::kVerifiedRows;
};

// Gives `result` the counts of tables and rows, if the copy holds just what the original
// does. If not, `result` gets an error, and this throws Failure.
void VerifyCopy(Topology& copy, const CatalogContents& original, const CopyNames& names,
                Result& result);

// The same for a row that times the making of the copy. Unless the copy proves whole, the row loses
// its time and all that followed from it.
void VerifyTimedCopy(Topology& copy, const CatalogContents& original, const std::string& subject,
                     Result& result);

// Warns if the primary holds more than the catalog, and says whether it does.
bool WarnOfOtherSchemas(const Topology& topology);

}  // namespace mtbench
