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

constexpr std::string_view kOwnCharacterSet = "CHARACTER SET utf8mb4";

// For mtbench's own shapes it is fixed, so that no server's default changes the size of a row.
std::string_view SchemaDefaults(const CatalogSpec& spec) {
  return spec.design ? std::string_view(spec.design->schema_options) : kOwnCharacterSet;
}

std::string Mark(const Dialect& dialect) {
  return dialect.has_schema_comments() ? "COMMENT " + QuoteText(kOwnComment)
                                       : fmt::format("COLLATE {}", kOwnCollation);
}

bool NamesCharacterSet(const Shape& shape) {
  const Statement options(shape.options);
  return options.Find(0, {"CHARSET", "CHARACTER", "COLLATE"}) < options.size();
}

}  // namespace

std::string CreateMarkedSchemaSql(const CatalogSpec& spec, const Dialect& dialect) {
  return (dialect.has_schema_comments() ? CreateSchemaSql(spec) : "CREATE DATABASE {schema}") +
         " " + Mark(dialect);
}

std::string MarkSchemaSql(const Dialect& dialect) {
  return "ALTER DATABASE {schema} " + Mark(dialect);
}

std::string CreateSchemaSql(const CatalogSpec& spec) {
  return std::string(Trim(fmt::format("CREATE DATABASE {{schema}} {}", SchemaDefaults(spec))));
}

std::string SetSchemaDefaultsSql(const CatalogSpec& spec) {
  return fmt::format("ALTER DATABASE {{schema}} {}", SchemaDefaults(spec));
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
  // Or it would inherit its schema's mark.
  if (!server.dialect.has_schema_comments() && !spec.design && !NamesCharacterSet(shape))
    sql += fmt::format(" {}", kOwnCharacterSet);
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
