#pragma once

#include "mtbench/catalog/spec.h"
#include "mtbench/db/server_info.h"

namespace mtbench {

// What decides how much disk a table takes, apart from the catalog itself.
struct Storage {
  static Storage Of(const ServerInfo& server) {
    return {server.dialect, server.page_size(), server.settings.IsOn("log_bin")};
  }

  Dialect dialect;
  uint64_t page_size = 16384;
  bool binary_log = false;
  // If a second server on the same disk gets a copy of the tables: what that takes without them.
  std::optional<uint64_t> second_server{};
};

// What `tables` more tables of `spec` would take, with their share of the dictionary, the undo log
// and the binary log. Errs on the high side.
DiskSpace EstimateFootprint(const CatalogSpec& spec, uint64_t tables, const Storage& storage);

// Says why `tables` more tables do not fit in `usable`, and names the flags with which they would.
// Nothing if they fit. Only a new catalog can change its layout, only a new sandbox its page size.
struct Freedom {
  bool layout = false;
  bool page_size = false;
};

std::optional<std::string> ExplainLackOfSpace(const CatalogSpec& spec, uint64_t tables,
                                              const Storage& storage, const DiskSpace& usable,
                                              Freedom freedom);

inline constexpr Layout kDensestLayout = Layout::kSystem;
inline constexpr uint64_t kDensestPageSize = 4096;

}  // namespace mtbench
