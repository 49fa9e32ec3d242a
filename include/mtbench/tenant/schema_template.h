#pragma once

#include "mtbench/sql/statement.h"
#include "mtbench/tenant/rows.h"
#include "mtbench/tenant/user_script.h"

namespace mtbench {

// All SQL here is in the form that SqlTemplate reads, for a session in the tenant's schema.

inline constexpr std::string_view kCustomShape = "custom";  // Of a --ddl file.
inline constexpr std::string_view kTenantShape = "tenant";

// Statements that work on single rows of a table.
struct RowSql {
  std::string seed;    // Stores the first row, holding {value} if the table has room for it.
  std::string check;   // Finds the first row, if it holds {value}.
  std::string select;  // A point select of the first row.
  std::string insert;  // One more row. {value} is random.
  std::string column;  // One that can take another index.
};

struct TemplateTable {
  std::string name;
  TableText text;
  uint64_t trees = 1;  // Over all its partitions.
  uint64_t partitions = 1;
  bool has_primary_key = true;
  Strings rows{};  // INSERTs of the script's own.

  // These two come with a built-in shape, and are not stored.
  std::optional<RowSql> row_sql{};  // Without it, such statements follow from the table's model.
  std::string trigger{};            // Made after the table, outside the timing.
};

// Any other object.
struct TemplateObject {
  SchemaObject object;
  Strings sql;  // With the settings that it remembers.
};

// What each schema of a class holds: a built-in shape, or what a server made of a user's script.
struct SchemaTemplate {
  // A guess from the script's words alone, for as long as no server has been asked. It has no
  // models. Throws UsageError if the script makes no table, or more than its use allows.
  static SchemaTemplate Guess(const UserScript& script);

  // Runs the script in an empty schema, and reads the result back. Whatever happens, that schema is
  // only fit to be dropped afterwards. With `engine`, all tables have that. Throws Refusal.
  static SchemaTemplate Introspect(const UserScript& script, const ScratchSchema& scratch,
                                   const std::optional<std::string>& engine);

  bool Has(ObjectKind kind) const;
  bool is_from_script() const { return !digest.empty(); }
  bool is_guessed() const { return is_from_script() && models.empty(); }

  std::string shape;  // What flags and results call it.
  // If so, a schema holds any number of copies of its one table, and each is made by itself.
  // Otherwise it holds each table once, and is made as a whole.
  bool is_series = true;
  bool is_own_sql = false;  // Whether it is word for word mtbench's, and so needs no tenant login.
  std::string digest{};     // Of the script.

  std::string schema_options{};
  std::vector<TemplateTable> tables{};   // Parents come first.
  std::vector<TableModel> models{};      // One for each table, once a server has described it.
  std::vector<TemplateObject> others{};  // In an order in which they can be made.
  Strings lost_parents{};                // Of a lone table's foreign keys.
  uint64_t disk_bytes = 0;               // Of its folder, if that could be measured.
  // Settings of the session that the script changed, and without which its tables may be refused.
  std::map<std::string, std::string> settings{};

  static SchemaTemplate EmptyFor(const UserScript& script);
};

using SharedTemplate = std::shared_ptr<const SchemaTemplate>;

// What a server made of a migration's script.
struct Migration {
  // Runs the script on what the schema holds. Throws Refusal.
  static Migration Introspect(const UserScript& script, const ScratchSchema& scratch);

  Strings sql;
  std::vector<SchemaObject> added;  // Even for a moment, since it may stop there.
};

// Throws Refusal if a table of the schema has come to be linked to something outside. No privilege
// guards the engine of a table, nor on MariaDB the parent of a foreign key.
void RefuseLinksToOutside(const ScratchSchema& scratch);

// The accounts, as USER@HOST, with whose privileges the schema's views and programs run.
std::set<std::string> ListDefiners(Connection& connection, const std::string& schema);

// The statements that make a view or a program of the session's schema anew, for its account.
Strings RemakingSql(Connection& session, const Dialect& dialect, const std::string& schema,
                    const SchemaObject& object);

std::string ShowCreateTable(Connection& connection, std::string_view schema,
                            std::string_view table);

// All that a schema holds, but for its indexes. It needs the privileges to see them.
std::vector<SchemaObject> ListObjects(Connection& connection, const std::string& schema);

}  // namespace mtbench
