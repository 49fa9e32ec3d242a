#pragma once

#include <optional>

#include "mtbench/catalog/active_set.h"
#include "mtbench/catalog/manifest.h"

namespace mtbench {

// A record that all tables of a large catalog were there, so that not every case has to list them.
// It lies beside the manifest, and goes before mtbench adds or drops any of them.
struct Census {
  static bool IsSlowToList(const CatalogSpec& spec) {
    return spec.tables > 2000 || spec.schemas() > 20;
  }
  // Tenants get one at any size, since no listing of tables shows that they are whole.
  static bool IsKeptFor(const CatalogSpec& spec) {
    return IsSlowToList(spec) || spec.has_tenants();
  }

  // Nothing if there is none, or if it cannot be read.
  static std::optional<Census> Read(Connection& connection, const Manifest& manifest);
  static void Erase(Connection& connection, const Manifest& manifest);
  // False if the account or the server does not allow it; a catalog works without.
  bool Write(Connection& connection, const Manifest& manifest) const;

  uint64_t& seeded(Placement placement) {
    return placement == Placement::kSpread ? spread : packed;
  }

  uint64_t tables = 0;
  // How many active tables have the row that selects look for, in each placement.
  uint64_t spread = 0;
  uint64_t packed = 0;
};

}  // namespace mtbench
