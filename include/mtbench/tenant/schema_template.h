#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "mtbench/sql/table_text.h"
#include "mtbench/tenant/table_model.h"
#include "mtbench/tenant/user_script.h"

namespace mtbench {

// All SQL here is in the form that SqlTemplate reads, for a session in the tenant's schema.
struct TemplateTable {
  std::string name;
  TableText text;
  uint64_t trees = 1;  // Over all its partitions.
  uint64_t partitions = 1;
  bool has_primary_key = true;
  std::vector<std::string> rows{};  // INSERTs of the script's own.
};

// Any other object.
struct TemplateObject {
  SchemaObject object;
  std::vector<std::string> sql;  // With the settings that it remembers.
};

// What a server made of a user's script, as that server describes it.
struct SchemaTemplate {
  // A guess from the script's words alone, for as long as no server has been asked. It has no
  // models. Throws UsageError if the script makes no table, or more than its use allows.
  static SchemaTemplate Sketch(const UserScript& script);

  // Runs the script in an empty schema, and reads the result back. Whatever happens, that schema is
  // only fit to be dropped afterwards. With `engine`, all tables have that. Throws Refusal.
  static SchemaTemplate Study(const UserScript& script, const Workbench& bench,
                              const std::optional<std::string>& engine);

  std::string ToJson() const;
  static std::optional<SchemaTemplate> FromJson(
      std::string_view json);  // Nothing if it is damaged.

  bool Has(ObjectKind kind) const;
  bool is_sketch() const { return models.empty(); }

  std::string digest;  // The script's.
  // If not, its one table stands for each of a catalog's, under their usual names.
  bool is_tenant = true;
  std::string schema_options{};
  std::vector<TemplateTable> tables{};      // Parents come first.
  std::vector<TableModel> models{};         // One for each table.
  std::vector<TemplateObject> others{};     // In an order in which they can be made.
  std::vector<std::string> lost_parents{};  // Of a lone table's foreign keys.
  uint64_t disk_bytes = 0;                  // Of its folder, if that could be measured.
  // Settings of the session that the script changed, and without which its tables may be refused.
  std::map<std::string, std::string> settings{};
};

// What a server made of a migration's script.
struct Migration {
  // Runs the script on what the schema holds. Throws Refusal.
  static Migration Study(const UserScript& script, const Workbench& bench);

  std::string ToJson() const;
  static std::optional<Migration> FromJson(std::string_view json);

  std::vector<std::string> sql;
  std::vector<SchemaObject> added;  // Even for a moment, since it may stop there.
};

// Throws Refusal if a table of the schema has come to be linked to something outside. No privilege
// guards the engine of a table, nor on MariaDB the parent of a foreign key.
void RefuseLinksToOutside(const Workbench& bench);

// The accounts, as USER@HOST, with whose privileges the schema's views and programs run.
std::set<std::string> ListDefiners(Connection& connection, const std::string& schema);

// The statements that make a view or a program of the session's schema anew, for that session's
// account.
std::vector<std::string> RemakingSql(Connection& session, const Dialect& dialect,
                                     const std::string& schema, const SchemaObject& object);

// All that a schema holds, but for its indexes. It needs the privileges to see them.
std::vector<SchemaObject> ListObjects(Connection& connection, const std::string& schema);

}  // namespace mtbench
