#pragma once

#include "mtbench/flags/flags.h"
#include "mtbench/steps/load.h"
#include "mtbench/steps/migrating.h"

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
inline const Flag kAlterToolFlag(
    "alter-tool", takes::List(takes::OneOf("TOOL", kAlterTools)), AlterTool::kServer,
    "What makes each ALTER TABLE: server, or pt-osc for pt-online-schema-change");

// From those four flags, of which `alter` has the mode's default. Throws UsageError.
std::shared_ptr<const Operation> ReadSchemaChange(const Arguments& arguments,
                                                  const Flag<Change>& alter);

// The ways of moving a tenant to another server.
enum class MoveWay { kDump, kTablespaces, kReplication };
inline constexpr Choices<MoveWay, 3> kMoveWays{{"dump", "tablespaces", "replication"}};

inline const Flag kMoveByFlag("move-by", takes::List(takes::OneOf("WAY", kMoveWays)),
                              "How a tenant is moved: dump, tablespaces or replication");

// Of one of the largest tenants that `load` serves. Its copy on the first server stays.
std::shared_ptr<const Operation> MakeMove(MoveWay way, const Load& load);

// The headline of its row, in any mode. Any other row gets none.
void ConcludeMove(const Row& row, Conclusions& conclusions);

// Throws Refusal unless an operation, by this name, can single out a tenant and leave others.
void RequireOtherTenants(const CatalogSpec& spec, std::string_view name);

}  // namespace mtbench
