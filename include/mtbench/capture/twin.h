#pragma once

#include "mtbench/db/server_info.h"
#include "mtbench/log/query_log.h"

namespace mtbench {

// What a twin's folder knows of its production, beyond the dumps, the log and the settings. It is
// stored as twin.json. Plain data.
struct Twin {
  static constexpr int kFormatVersion = 1;  // Of the whole folder.

  struct Totals {
    uint64_t tenants = 0;
    uint64_t tables = 0;
    uint64_t bytes = 0;
    double statements_per_second = 0;
  };
  // The figures are those of one of its tenants.
  struct Class {
    std::string name;
    uint64_t tenants = 0;
    uint64_t tables = 0;
    uint64_t bytes = 0;
    double statements_per_second = 0;
  };

  // Throws UsageError.
  static Twin Read(const fs::path& file);
  std::string Json() const;

  Totals totals() const;
  // Sets it beside the fleet, and says what it lacks.
  std::string Describe() const;

  int format_version = kFormatVersion;
  std::string server;  // As Dialect names it.
  std::optional<ServerMachine> machine;
  bool is_masked = false;
  Totals fleet;
  std::vector<Class> classes;
  std::optional<FleetTraffic> traffic;
  Strings lacks;
};

}  // namespace mtbench
