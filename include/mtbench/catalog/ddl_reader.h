#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/catalog/shape.h"

namespace mtbench {

struct UserTable {
  Shape shape;
  std::optional<std::string> engine;  // The one that the statement names.
  std::vector<std::string> warnings;  // About what was left out.
};

// Takes the one CREATE TABLE out of `text`, as mysqldump or the mysql client printed it, and makes
// it fit for many copies: without its name, engine, tablespace, AUTO_INCREMENT start, constraint
// names and foreign keys to other tables. No other statement in `text` ever reaches a server.
// Throws UsageError, also for a table that would reach data outside the catalog.
UserTable ReadCreateTable(std::string_view text);

}  // namespace mtbench
