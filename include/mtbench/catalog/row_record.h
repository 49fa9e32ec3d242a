#pragma once

#include "mtbench/catalog/manifest.h"

namespace mtbench {

// Which generated rows a catalog has. It lies beside the manifest.
struct RowRecord {
  // All zero if there is none.
  static RowRecord Read(Connection& connection, const Manifest& manifest);
  // A catalog works without, so this gives up in silence if the account or the server forbids it.
  void Write(Connection& connection, const Manifest& manifest) const;

  bool operator==(const RowRecord&) const = default;
  // Whether the first `tables` had their rows, and a workload may since have deleted some.
  bool needs_refill() const { return rows == 0 && tables > 0; }

  uint64_t wanted = 0;  // By --tenant-rows, also for tables that are added later.
  // So many rows have been loaded into each of so many tables, from the first on.
  uint64_t rows = 0;
  uint64_t tables = 0;
  uint64_t next_index = 0;  // No inserted row has had this one, or a higher.
};

}  // namespace mtbench
