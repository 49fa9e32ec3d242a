#include "mtbench/catalog/ddl.h"

namespace mtbench {
namespace {

std::string_view TablespaceClause(Layout layout) {
  switch (layout) {
    case Layout::kFile:
      return " TABLESPACE=innodb_file_per_table";
    case Layout::kGeneral:
      return " TABLESPACE={schema}";
    case Layout::kSystem:
      return " TABLESPACE=innodb_system";
  }
  return "";
}

}  // namespace

std::string CreateSchemaSql(const CatalogSpec& spec) {
  // For mtbench's own shapes it is fixed, so that no server's default changes the size of a row.
  const std::string options = spec.design ? spec.design->schema_options : "CHARACTER SET utf8mb4";
  return std::string(Trim("CREATE DATABASE {schema} " + options));
}

std::string CreateTableSql(const CatalogSpec& spec, const ServerInfo& server, uint64_t place) {
  const Shape shape = spec.ShapeAt(place);
  std::string sql = fmt::format("CREATE TABLE {{schema}}.{} {} ENGINE={}",
                                spec.TableInTemplate(place), shape.columns, spec.EngineAt(place));
  // The clause stays in a table's definition, so a user's table gets it only where it matters.
  const bool goes_without = spec.design && spec.layout == Layout::kFile &&
                            server.settings.Text("innodb_file_per_table") != "OFF";
  if (spec.IsInnoDbAt(place) && server.dialect.obeys_tablespace_clause() && !goes_without)
    sql += TablespaceClause(spec.layout);
  if (!shape.options.empty()) sql += " " + shape.options;
  return sql;
}

std::vector<std::string> CreateAccountSql(const CatalogSpec& spec, const ServerInfo& server) {
  if (!spec.accounts) return {};
  const std::string_view underscore = server.settings.IsOn("partial_revokes") ? "_" : "\\_";
  return {"CREATE USER IF NOT EXISTS {schema}@localhost",
          fmt::format("GRANT ALL ON `{}{{value}}`.* TO {{schema}}@localhost",
                      ReplaceAll(spec.prefix + "_", "_", underscore))};
}

std::string DropObjectSql(const SchemaObject& object) {
  return fmt::format("DROP {} IF EXISTS {{schema}}.{}", kObjectKinds.Name(object.kind),
                     EscapeTemplate(QuoteName(object.name)));
}

std::string DropTablespaceSql(const Dialect& dialect) {
  return "DROP TABLESPACE {schema}" + std::string(dialect.DropTablespaceSuffix());
}

}  // namespace mtbench
