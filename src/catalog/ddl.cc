#include "mtbench/catalog/ddl.h"

#include "mtbench/catalog/manifest.h"

namespace mtbench {
namespace {

// By layout.
constexpr std::array kTablespaces = {"innodb_file_per_table", "{schema}", "innodb_system"};

std::string Mark(const Dialect& dialect) {
  return dialect.has_schema_comments() ? "COMMENT " + QuoteText(kOwnComment)
                                       : fmt::format("COLLATE {}", kOwnCollation);
}

// None if the catalog has no accounts. {value} is the schema's number.
Strings CreateAccountSql(const CatalogSpec& spec, const ServerInfo& server) {
  if (!spec.accounts) return {};
  const std::string_view underscore = server.settings.IsOn("partial_revokes") ? "_" : "\\_";
  return {"CREATE USER IF NOT EXISTS {schema}@localhost",
          fmt::format("GRANT ALL ON `{}{{value}}`.* TO {{schema}}@localhost",
                      ReplaceAll(spec.prefix + "_", "_", underscore))};
}

using Role = TenantStatement::Role;

void AddObjects(const SchemaTemplate& contents, bool sequences, TenantScript& script) {
  std::string last_settings;
  for (const auto& [object, statements] : contents.others) {
    if ((object.kind == ObjectKind::kSequence) != sequences) continue;
    for (const std::string& sql : statements) {
      if (!sql.starts_with("SET ") || std::exchange(last_settings, sql) != sql)
        script.push_back({Role::kMakesOther, sql});
    }
  }
}

// In one transaction, and before there are triggers, whose work they already show.
void AddOwnRows(const SchemaTemplate& contents, TenantScript& script) {
  const size_t start = script.size();
  for (const TemplateTable& table : contents.tables) {
    if (table.rows.empty()) continue;
    // No row may go through a stranger's view that has taken the table's name.
    script.push_back({Role::kSeeksRows,
                      EscapeTemplate(fmt::format(
                          "SELECT 1 FROM information_schema.views WHERE table_schema=DATABASE() "
                          "AND table_name={} UNION ALL (SELECT 1 FROM {} LIMIT 1)",
                          QuoteText(table.name), QuoteName(table.name)))});
    for (const std::string& insert : table.rows) script.push_back({Role::kAddsRows, insert});
  }
  if (script.size() == start) return;
  script.insert(script.begin() + static_cast<ptrdiff_t>(start), {Role::kPlain, "BEGIN"});
  script.push_back({Role::kPlain, "COMMIT"});
}

// The schema, its tablespace and its account.
TenantScript SchemaScript(const CatalogSpec& sample, const ServerInfo& server) {
  const SchemaTemplate& contents = sample.TemplateOf(0);
  TenantScript script = {{Role::kMakesSchema, CreateMarkedSchemaSql(contents, server.dialect)}};
  // A program keeps the collation that its schema had when it was made. Without any, the mark can
  // stay until the timing is over.
  const auto is_program = [](const TemplateObject& other) { return IsProgram(other.object.kind); };
  if (!server.dialect.has_schema_comments() && std::ranges::any_of(contents.others, is_program)) {
    script.push_back(
        {Role::kPlain, Manifest::RecordSchemaSql(sample.prefix), /*needs_admin=*/true});
    script.push_back({Role::kPlain, SetSchemaDefaultsSql(contents)});
  }
  if (sample.layout == Layout::kGeneral)
    script.push_back({Role::kMakesOther, std::string(kCreateTablespaceSql), /*needs_admin=*/true});
  for (const std::string& sql : CreateAccountSql(sample, server))
    script.push_back({Role::kPlain, sql, /*needs_admin=*/true});
  return script;
}

// All that a tenant holds.
TenantScript ContentsScript(const CatalogSpec& sample, const ServerInfo& server) {
  const SchemaTemplate& contents = sample.TemplateOf(0);
  TenantScript script = {{Role::kPlain, "USE {schema}"},
                         {Role::kPlain, EnterTemplateSql(contents)}};
  AddObjects(contents, /*sequences=*/true, script);
  for (size_t place = 0; place < contents.tables.size(); ++place)
    script.push_back({Role::kMakesTable, CreateTableSql(sample, server, place)});
  AddOwnRows(contents, script);
  AddObjects(contents, /*sequences=*/false, script);
  script.push_back({Role::kPlain, LeaveTemplateSql(contents)});
  return script;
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
    sql += fmt::format(" TABLESPACE={}", kTablespaces.at(static_cast<size_t>(spec.layout)));
  // Or it would inherit its schema's mark.
  if (!server.dialect.has_schema_comments() && !own.schema.is_from_script() &&
      !Statement(text.options).Has({"CHARSET", "CHARACTER", "COLLATE"}))
    sql += " " + own.schema.schema_options;
  return text.options.empty() ? sql : sql + " " + text.options;
}

std::string DropObjectSql(const SchemaObject& object) {
  return fmt::format("DROP {} IF EXISTS {{schema}}.{}", kObjectKinds.Name(object.kind),
                     EscapeTemplate(QuoteName(object.name)));
}

std::string DropTablespaceSql(const Dialect& dialect) {
  return "DROP TABLESPACE {schema}" + std::string(dialect.DropTablespaceSuffix());
}

std::string EnterTemplateSql(const SchemaTemplate& contents) {
  std::string sql =
      fmt::format("SET foreign_key_checks=0, sql_mode='{},NO_AUTO_VALUE_ON_ZERO'", kSqlMode);
  for (const auto& [name, value] : contents.settings) sql += fmt::format(", {}={}", name, value);
  return sql;
}

std::string LeaveTemplateSql(const SchemaTemplate& contents) {
  std::string sql = LeaveClientSession();
  for (const auto& [name, value] : contents.settings) sql += fmt::format(", {}=DEFAULT", name);
  return sql;
}

BuildScripts::BuildScripts(const CatalogSpec& sample, const ServerInfo& server) {
  if (sample.TemplateOf(0).is_series) {
    before = SchemaScript(sample, server);
    unit = {{Role::kMakesTable, CreateTableSql(sample, server)}};
    return;
  }
  unit = SchemaScript(sample, server);
  Extend(unit, ContentsScript(sample, server));
}

Strings ScratchContentsSql(const CatalogSpec& spec, const ServerInfo& server,
                           const std::string& tablespace) {
  const CatalogSpec sample = spec.Samples()[spec.numbering().ClassOf(0)];
  const auto placed = [&](std::string_view sql) {
    return ReplaceAll(sql, "TABLESPACE={schema}", "TABLESPACE=" + tablespace);
  };
  Strings statements;
  const SchemaTemplate& contents = sample.TemplateOf(0);
  if (!contents.is_series) {
    for (const TenantStatement& each : ContentsScript(sample, server)) {
      if (each.role != Role::kSeeksRows)
        statements.push_back(InSchema(placed(each.sql), spec.ScratchName()));
    }
    return statements;
  }
  for (uint64_t table = 0; table < sample.tables; ++table) {
    for (const std::string& sql : {CreateTableSql(sample, server), contents.tables[0].trigger}) {
      if (!sql.empty())
        statements.push_back(
            sample.Template(ReplaceAll(placed(sql), "{schema}", spec.ScratchName())).For(table));
    }
  }
  return statements;
}

TenantScript MigrationScript(const Migration& migration) {
  TenantScript script = {{Role::kPlain, "USE {schema}"},
                         {Role::kPlain, std::string(kEnterClientSession)}};
  for (const std::string& sql : migration.sql) script.push_back({Role::kPlain, sql});
  return script;
}

}  // namespace mtbench
