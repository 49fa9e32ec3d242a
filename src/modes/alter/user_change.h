#pragma once

#include <optional>
#include <string>

namespace mtbench {

// The text of --alter-sql without its ALTER TABLE. It may reach no table but the one that it is
// sent for, and must leave that where the manifest says it is. Throws UsageError.
std::string ReadUserChange(const std::string& sql);

// The text of --alter-sql as a script, if it is whole statements that name their own tables.
std::optional<std::string> AsMigration(const std::string& sql);

}  // namespace mtbench
