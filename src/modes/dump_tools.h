#pragma once

#include "mtbench/server/tool_login.h"
#include "mtbench/trial/trial.h"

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

// Runs a tool on `server` to its end. Throws Failure, with no value of a row.
void RunDumpTool(const Command& command, const Node& server);

// One dump of the catalog by the server's own tool, which is thrown away as it is written.
class Dump : public Operation {
 public:
  std::string name() const override { return "backup"; }
  Needs needs() const override {
    return {.privileges = {"SELECT", "SHOW VIEW", "TRIGGER", "EVENT"}, .effort = {.per_table = 1}};
  }
  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const ServerInfo& /*server*/) const override {
    return {"SHOW CREATE TABLE {schema}.{table}", "SELECT * FROM {schema}.{table}"};
  }
  void Check(const CatalogSpec& spec, const Prospect& prospect) const override;
  Phase Begin(Trial& trial) const override;
};

}  // namespace mtbench
