#include "mtbench/catalog/placement_check.h"

namespace mtbench {
namespace {

Layout LayoutByDefault(Connection& connection) {
  return connection.Value("SELECT @@innodb_file_per_table+0") == "1" ? Layout::kFile
                                                                     : Layout::kSystem;
}

Layout LayoutFromDefinition(Connection& connection, std::string_view schema,
                            std::string_view table) {
  const std::string sql =
      fmt::format("SHOW CREATE TABLE {}.{}", QuoteName(schema), QuoteName(table));
  const std::string definition = connection.Rows(sql).at(0).at(1);
  if (Contains(definition, "TABLESPACE `innodb_system`")) return Layout::kSystem;
  if (Contains(definition, "TABLESPACE " + QuoteName(schema))) return Layout::kGeneral;
  if (Contains(definition, "TABLESPACE `innodb_file_per_table`")) return Layout::kFile;
  return LayoutByDefault(connection);
}

// Visits the schema and the name of each table that InnoDB has not placed as `layout` says, in the
// schemas that start with `prefix`. False without the PROCESS privilege.
bool ForEachMisplaced(Connection& connection, Layout layout, const std::string& prefix,
                      const std::function<void(const std::string&, const std::string&)>& visit) {
  const std::string sql = fmt::format(
      "SELECT SUBSTRING_INDEX(name,'#',1) FROM information_schema.innodb_sys_tables "
      "WHERE name LIKE {} AND space{}0",
      QuoteText(prefix + "%"), layout == Layout::kFile ? "=" : "<>");
  try {
    connection.ForEachRow(sql, [&](Connection::Row row) {
      const std::vector<std::string> parts = Split(row[0], '/');
      visit(parts.front(), parts.back());
    });
    return true;
  } catch (const ServerError& error) {
    if (error.kind() != ErrorKind::kDenied) throw;
    return false;
  }
}

Failure WrongLayout(std::string_view schema, std::string_view table, Layout wanted) {
  return Failure(
      "table {}.{} does not have the layout '{}'; has somebody changed innodb_file_per_table? "
      "Remove the catalog with --mode drop, and run again",
      schema, table, kLayouts.Name(wanted));
}

void CheckEngine(Connection& connection, const CatalogSpec& spec, std::string_view schema,
                 std::string_view table) {
  const auto engine = connection.Value(fmt::format(
      "SELECT engine FROM information_schema.tables WHERE table_schema={} AND table_name={}",
      QuoteText(schema), QuoteText(table)));
  if (!EqualsIgnoreCase(engine.value_or(""), spec.engine)) {
    throw Failure("the server made a table of engine '{}' instead of {}", engine.value_or(""),
                  spec.engine);
  }
}

// Checks one table; and where a global setting places them, all that `is_ours` picks.
LayoutEvidence Check(Connection& connection, const Dialect& dialect, const CatalogSpec& spec,
                     std::string_view schema, std::string_view table,
                     const std::function<bool(const std::string&, const std::string&)>& is_ours) {
  CheckEngine(connection, spec, schema, table);
  if (!spec.is_innodb()) return LayoutEvidence::kFromServer;
  if (dialect.obeys_tablespace_clause()) {
    if (LayoutFromDefinition(connection, schema, table) != spec.layout)
      throw WrongLayout(schema, table, spec.layout);
    return LayoutEvidence::kFromServer;
  }
  const auto fail_if_ours = [&](const std::string& its_schema, const std::string& name) {
    if (is_ours(its_schema, name)) throw WrongLayout(its_schema, name, spec.layout);
  };
  if (ForEachMisplaced(connection, spec.layout, spec.prefix, fail_if_ours))
    return LayoutEvidence::kFromServer;
  if (LayoutByDefault(connection) != spec.layout) throw WrongLayout(schema, table, spec.layout);
  return LayoutEvidence::kSettingOnly;
}

}  // namespace

void ChooseLayout(const CatalogSpec& spec, const Dialect& dialect, GlobalChanges& globals) {
  if (spec.is_innodb() && !dialect.obeys_tablespace_clause())
    globals.Set("innodb_file_per_table", spec.layout == Layout::kFile ? 1 : 0);
}

void CheckPlacement(Connection& connection, const Dialect& dialect, const CatalogSpec& spec,
                    std::string_view schema, std::string_view table) {
  Check(connection, dialect, spec, schema, table,
        [&](const std::string& its_schema, const std::string& name) {
          return its_schema == schema && name == table;
        });
}

LayoutEvidence CheckPlacementOfAll(Connection& connection, const Dialect& dialect,
                                   const CatalogSpec& spec) {
  uint64_t last = spec.tables - 1;
  while (last > 0 && spec.EngineOf(spec.DefinitionOf(last)) != spec.engine) --last;
  return Check(connection, dialect, spec, spec.SchemaName(spec.SchemaOf(last)),
               spec.TableName(last), [&](const std::string& schema, const std::string& name) {
                 const auto number = spec.SchemaNumber(schema);
                 return number && spec.TableNumber(*number, name);
               });
}

}  // namespace mtbench
