#pragma once

#include "capture/production.h"

namespace mtbench {

// One tenant of production.
struct FleetTenant {
  std::string schema;
  uint64_t tables = 0;
  uint64_t structure = 0;  // The same for the same names of tables, digits aside.
  uint64_t bytes = 0;      // By InnoDB's statistics.
  uint64_t row_bytes = 0;  // Without the secondary indexes.
  double statements = 0;   // In the log.
};

// The schemas whose names match, and that have tables. It opens none of those. Adds to `lacks`.
// Throws Refusal if there is none, or if the account lacks a privilege on one.
std::vector<FleetTenant> ListFleet(Production& production, const std::string& pattern,
                                   Strings& lacks);

// Tenants that are alike, and the one that stands for them all.
struct FleetClass {
  double Mean(auto member) const { return Ratio(SumOf(tenants, member), tenants.size()); }

  std::vector<FleetTenant> tenants;
  FleetTenant sample{};
};

// At most so many, the largest tenants first. Pure.
std::vector<FleetClass> Classify(const std::vector<FleetTenant>& fleet, size_t most);

}  // namespace mtbench
