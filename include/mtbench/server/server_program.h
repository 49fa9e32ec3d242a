#pragma once

#include <optional>

#include "mtbench/base/files.h"
#include "mtbench/db/dialect.h"

namespace mtbench {

// The absolute path of the program that a user named with `flag`. Throws UsageError if there is
// none.
fs::path ResolveServerProgram(const fs::path& name, std::string_view flag);

// A mysqld or mariadbd on this machine.
struct ServerProgram {
  // The program at `path`; without one, the first that is installed, MariaDB before MySQL.
  // Throws Refusal if there is none, or if it is no such server.
  static ServerProgram Find(const std::optional<fs::path>& path);

  // The folder above the program's own, with its share/ and bin/.
  fs::path base_folder() const { return fs::canonical(path).parent_path().parent_path(); }

  // One that was installed or built with it. Throws Refusal if there is none.
  fs::path FindTool(Tool tool) const;

  fs::path path;
  Dialect dialect;
};

}  // namespace mtbench
