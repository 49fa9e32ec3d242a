#pragma once

#include <functional>
#include <optional>
#include <string>

#include "mtbench/catalog/spec.h"
#include "mtbench/server/server_program.h"
#include "mtbench/server/tool_login.h"

namespace mtbench {

// A program that dumps a catalog's schemas into a file or a folder, and the one that loads that.
struct DumpTools {
  using Maker = std::function<Command(const ToolLogin& login, const fs::path& dump)>;

  std::string dump_row;
  std::string restore_row;
  Maker dump;
  Maker restore;
};

// Those that come with the server, which take no lock but on the table at hand. Throws Refusal if
// they are missing, or if the schemas are too many to name. `with_history` is for
// system-versioned tables that have old rows.
DumpTools ToolsOfServer(const ServerProgram& program, const CatalogSpec& spec,
                        bool with_history = false);

// Nothing unless both mydumper and myloader are installed. They take a global lock.
std::optional<DumpTools> FindMydumper(const CatalogSpec& spec, size_t threads);

// For people: without the login, and with no more than the first of a long list of schemas.
std::string DescribeCommand(const Command& command);

}  // namespace mtbench
