#pragma once

#include "mtbench/sql/statement.h"
#include "mtbench/tenant/rows.h"
#include "mtbench/tenant/user_script.h"

namespace mtbench {

// All SQL here is in the form that SqlTemplate reads, for a session in the tenant's schema.

inline constexpr std::string_view kCustomShape = "custom";  // Of a --ddl file.
inline constexpr std::string_view kTenantShape = "tenant";

inline constexpr std::string_view kOriginalStem = "mtbench_original_";
inline bool IsOriginal(std::string_view table) {
  return table.starts_with(kOriginalStem) && IsPlainName(table);
}

// Statements that work on single rows of a table.
struct RowSql {
  std::string seed;    // Stores the first row, holding {value} if the table has room for it.
  std::string check;   // Finds the first row, if it holds {value}.
  std::string select;  // A point select of the first row.
  std::string insert;  // One more row. {value} is random.
  std::string column;  // One that can take another index.
};

struct TemplateTable {
  bool has_own_rows() const { return !rows.empty() || !original.empty(); }
  bool is_in_memory() const { return text.engine == "MEMORY"; }  // A restart empties it.
  std::optional<uint64_t> NextId() const;  // Where its AUTO_INCREMENT starts, if it says.

  std::string name;
  TableText text;
  uint64_t trees = 1;  // Over all its partitions.
  uint64_t partitions = 1;
  bool has_primary_key = true;

  // The script's own rows are INSERTs, or else lie in an original: a table beside the manifest.
  Strings rows{};
  std::string original{};
  uint64_t row_count = 0;
  uint64_t original_bytes = 0;  // With its indexes.
  uint64_t checksum = 0;        // By CHECKSUM TABLE.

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
  // Up to so much, as SQL, a script's rows are part of a sign-up. More go into originals.
  static constexpr uint64_t kMostSignUpBytes = kMiB;

  // A guess from the script's words alone, for as long as no server has been asked. It has no
  // models. Throws UsageError if the script makes no table, or more than its use allows.
  static SchemaTemplate Guess(const SharedScript& script);

  // Runs the script in an empty schema, and reads the result back. Whatever happens, that schema is
  // only fit to give up its originals and be dropped. With `engine`, all tables have that. The
  // models take values from `workload`, if there is one. Throws Refusal.
  static SchemaTemplate Introspect(const SharedScript& script, const ScratchSchema& scratch,
                                   const std::optional<std::string>& engine,
                                   const WorkloadFile* workload = nullptr);
  // Notes in the models which generated rows the tables take, and puts parents first. The schema
  // must hold this template, and is spoilt.
  void TryRows(const ScratchSchema& scratch);

  std::string InWords() const;  // "12 tables, 3 other objects and 900 rows"
  bool Has(ObjectKind kind) const;
  uint64_t original_bytes() const { return SumOf(tables, &TemplateTable::original_bytes); }
  bool has_originals() const { return original_bytes() > 0; }
  // Whether the script brings a customer's rows, and not just a few that a schema needs.
  bool has_real_rows() const {
    return has_originals() || SumOf(tables, &TemplateTable::row_count) > tables.size();
  }
  bool is_from_script() const { return !digest.empty(); }
  bool is_guessed() const { return is_from_script() && models.empty(); }

  std::string shape;  // What flags and results call it.
  // If so, a schema holds any number of copies of its one table, and each is made by itself.
  // Otherwise it holds each table once, and is made as a whole.
  bool is_series = true;
  bool is_own_sql = false;  // Whether it is word for word mtbench's, and so needs no tenant login.
  std::string digest{};     // Of the script.
  SharedScript script{};    // Not stored.

  std::string schema_options{};
  std::vector<TemplateTable> tables{};   // Parents come first.
  std::vector<TableModel> models{};      // One for each table, once a server has described it.
  std::vector<TemplateObject> others{};  // In an order in which they can be made.
  Strings lost_parents{};                // Of a lone table's foreign keys.
  uint64_t disk_bytes = 0;               // Of its folder, if that could be measured.
  // Settings of the session that the script changed, and without which its tables may be refused.
  std::map<std::string, std::string> settings{};

  static SchemaTemplate EmptyFor(const SharedScript& script);
};

using SharedTemplate = std::shared_ptr<const SchemaTemplate>;

// A user's lasting change to a catalog, and how far it has come.
struct Migration {
  // Runs a script on what the schema holds. Throws Refusal.
  static Migration Introspect(const UserScript& script, const ScratchSchema& scratch);

  bool changes_tables() const { return !sql.empty() || !clause.empty(); }

  // Either a script for each tenant, or what follows ALTER TABLE for each table.
  Strings sql{};
  std::string clause{};
  std::string digest{};               // Of the script.
  std::vector<SchemaObject> added{};  // Even for a moment, since it may stop there.

  // From the first on, so many tables have had all of it. Nothing if no more are to get it: it has
  // been given up, or an earlier release made it.
  std::optional<uint64_t> tables_done{};
  bool is_under_way = false;  // If so, some later tables may have it too.
  Strings unchanged{};        // For a clause: the definitions of the tables that lack it.
};

// The model of a table that a migration may have changed. As far as it can, it keeps what the
// earlier one has, so that it goes on with the same rows.
TableModel DescribeAnew(Connection& connection, const std::string& schema, const std::string& table,
                        const TableText& was, const TableModel& earlier);

// Throws Refusal if a table of the schema has come to be linked to something outside. No privilege
// guards the engine of a table, nor on MariaDB the parent of a foreign key.
void RefuseLinksToOutside(const ScratchSchema& scratch);

// The accounts, as USER@HOST, with whose privileges the schema's views and programs run.
std::set<std::string> ListDefiners(Connection& connection, const std::string& schema);

// The statements that make anything but a table of the session's schema anew, for its account.
Strings RemakingSql(Connection& session, const Dialect& dialect, const std::string& schema,
                    const SchemaObject& object);

// Of the session's schema, as CREATE DATABASE takes them.
std::string SchemaOptionsOf(Connection& session);

// Nothing if the table cannot be read.
std::optional<uint64_t> ChecksumOf(Connection& session, std::string_view table);

std::string ShowCreateTable(Connection& connection, std::string_view schema,
                            std::string_view table);

// All that a schema holds, but for its indexes. It needs the privileges to see them.
std::vector<SchemaObject> ListObjects(Connection& connection, const std::string& schema);

}  // namespace mtbench
