#pragma once

#include "mtbench/flags/flags.h"
#include "mtbench/server/tool_login.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

enum class Change { kAddColumn, kAddIndex };
inline constexpr Choices<Change, 2> kChanges{{"add-column", "add-index"}};

inline const Flag kAlterFlag("alter", takes::List(takes::OneOf("CHANGE", kChanges)),
                             Change::kAddColumn, "add-column or add-index");
inline const Flag kAlterSqlFlag(
    "alter-sql", takes::Once(takes::Text("SQL")),
    "Your own change: \"ALTER TABLE {schema}.{table} ...\", or just what follows that");
inline const Flag kMigrationFlag("migration", takes::InputFile(),
                                 "A script to run once in each --tenant");

// From those three flags, of which `alter` has the mode's default. Throws UsageError.
std::shared_ptr<const Operation> ReadSchemaChange(const Arguments& arguments,
                                                  const Flag<Change>& alter);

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
void RunDumpTool(const Command& command, const Server& server);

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
