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

// What a dump holds. Without a tenant, that is the whole catalog.
struct DumpScope {
  bool with_history = false;  // For system-versioned tables that have old rows.
  std::optional<uint64_t> tenant{};
  Strings tables{};   // If any: only these of the tenant's, for a server that has its schema.
  Strings options{};  // Beyond the usual ones.
};

// Those that come with the server, which take no lock but on the table at hand. Throws Refusal if
// they are missing, or if the schemas are too many to name.
DumpTools ToolsOfServer(const ServerProgram& program, const CatalogSpec& spec,
                        const DumpScope& scope = {});

// Nothing unless both mydumper and myloader are installed. They take a global lock.
std::optional<DumpTools> FindMydumper(const CatalogSpec& spec, size_t threads);

// For people: without the login, and with no more than the first of a long list of schemas.
std::string DescribeCommand(const Command& command);

// For a spare server that is to load a dump of the trial's.
SandboxSettings SettingsForRestore(const Trial& trial);
// Gives that server what no dump has: the general tablespaces of `contents`, and each account that
// defines a view or a program there, with privileges on the catalog's schemas only. That can be
// root, so the server's own login gets another name.
void PrepareForRestore(Server& empty, const CatalogSpec& spec, const CatalogContents& contents);

// One dump of the catalog by the server's own tool, which is thrown away as it is written.
class Dump : public Operation {
 public:
  std::string name() const override { return "backup"; }
  Needs needs() const override {
    return {.privileges = {"SELECT", "SHOW VIEW", "TRIGGER", "EVENT"},
            .server_tools = true,
            .effort = {.per_table = 1}};
  }
  Strings SampleSql(const CatalogSpec& /*spec*/) const override {
    return {"SHOW CREATE TABLE {schema}.{table}", "SELECT * FROM {schema}.{table}"};
  }
  void Check(const CatalogSpec& spec, const ServerFacts& facts) const override;
  Phase Begin(Trial& trial) const override;
  bool needs_stable_tables() const override { return true; }
};

}  // namespace mtbench
