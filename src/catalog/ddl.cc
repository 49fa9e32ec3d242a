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

std::string Mark(const Dialect& dialect) {
  return dialect.has_schema_comments() ? "COMMENT " + QuoteText(kOwnComment)
                                       : fmt::format("COLLATE {}", kOwnCollation);
}

bool NamesCharacterSet(const TableText& text) {
  const Statement options(text.options);
  return options.Find(0, {"CHARSET", "CHARACTER", "COLLATE"}) < options.size();
}

}  // namespace

std::string CreateMarkedSchemaSql(const SchemaTemplate& schema, const Dialect& dialect) {
  return (dialect.has_schema_comments() ? CreateSchemaSql(schema) : "CREATE DATABASE {schema}") +
         " " + Mark(dialect);
}

std::string MarkSchemaSql(const Dialect& dialect) {
  return "ALTER DATABASE {schema} " + Mark(dialect);
}

std::string CreateSchemaSql(const SchemaTemplate& schema) {
  return std::string(Trim(fmt::format("CREATE DATABASE {{schema}} {}", schema.schema_options)));
}

std::string SetSchemaDefaultsSql(const SchemaTemplate& schema) {
  return fmt::format("ALTER DATABASE {{schema}} {}", schema.schema_options);
}

std::string CreateTableSql(const CatalogSpec& spec, const ServerInfo& server, size_t definition) {
  const TableDefinition& own = spec.definitions()[definition];
  const TableText& text = own.table.text;
  std::string sql = fmt::format("CREATE TABLE {{schema}}.{} {} ENGINE={}", own.NameInTemplate(),
                                text.columns, spec.EngineOf(own));
  // The clause stays in a table's definition, so a user's table gets it only where it matters.
  const bool goes_without = own.schema.is_from_script() && spec.layout == Layout::kFile &&
                            server.settings.Text("innodb_file_per_table") != "OFF";
  if (spec.IsInnoDb(own) && server.dialect.obeys_tablespace_clause() && !goes_without)
    sql += TablespaceClause(spec.layout);
  // Or it would inherit its schema's mark.
  if (!server.dialect.has_schema_comments() && !own.schema.is_from_script() &&
      !NamesCharacterSet(text))
    sql += " " + own.schema.schema_options;
  return text.options.empty() ? sql : sql + " " + text.options;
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
