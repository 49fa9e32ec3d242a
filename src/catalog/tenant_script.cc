#include "mtbench/catalog/tenant_script.h"

#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/manifest.h"

namespace mtbench {
namespace {

using Role = TenantStatement::Role;

void AddObjects(const SchemaTemplate& design, bool sequences, TenantScript& script) {
  std::string last_settings;
  for (const auto& [object, statements] : design.others) {
    if ((object.kind == ObjectKind::kSequence) != sequences) continue;
    for (const std::string& sql : statements) {
      if (!sql.starts_with("SET ") || std::exchange(last_settings, sql) != sql)
        script.push_back({Role::kMakesOther, sql});
    }
  }
}

// In one transaction, and before there are triggers, whose work they already show.
void AddOwnRows(const SchemaTemplate& design, TenantScript& script) {
  const size_t start = script.size();
  for (const TemplateTable& table : design.tables) {
    if (table.rows.empty()) continue;
    // No row may go through a stranger's view that has taken the table's name.
    script.push_back(
        {Role::kSeeksRows,
         EscapeTemplate(
             fmt::format("SELECT 1 FROM information_schema.views WHERE table_schema=DATABASE() AND "
                         "table_name={} UNION ALL (SELECT 1 FROM {} LIMIT 1)",
                         QuoteText(table.name), QuoteName(table.name)))});
    for (const std::string& insert : table.rows) script.push_back({Role::kAddsRows, insert});
  }
  if (script.size() == start) return;
  script.insert(script.begin() + static_cast<ptrdiff_t>(start), {Role::kPlain, "BEGIN"});
  script.push_back({Role::kPlain, "COMMIT"});
}

}  // namespace

TenantScript SignUpScript(const CatalogSpec& spec, const ServerInfo& server) {
  TenantScript script = {{Role::kMakesSchema, CreateMarkedSchemaSql(spec, server.dialect)}};
  // A program keeps the collation that its schema had when it was made. Without any, the mark can
  // stay until the timing is over.
  const auto is_program = [](const TemplateObject& other) { return IsProgram(other.object.kind); };
  if (!server.dialect.has_schema_comments() &&
      std::ranges::any_of(spec.design->others, is_program)) {
    script.push_back({Role::kPlain, Manifest::RecordSchemaSql(spec.prefix), /*needs_admin=*/true});
    script.push_back({Role::kPlain, SetSchemaDefaultsSql(spec)});
  }
  if (spec.layout == Layout::kGeneral)
    script.push_back({Role::kMakesOther, std::string(kCreateTablespaceSql), /*needs_admin=*/true});
  for (const std::string& sql : CreateAccountSql(spec, server))
    script.push_back({Role::kPlain, sql, /*needs_admin=*/true});
  const TenantScript contents = ContentsScript(spec, server);
  script.insert(script.end(), contents.begin(), contents.end());
  return script;
}

TenantScript ContentsScript(const CatalogSpec& spec, const ServerInfo& server) {
  std::string enter =
      fmt::format("SET foreign_key_checks=0, sql_mode='{},NO_AUTO_VALUE_ON_ZERO'", kSqlMode);
  std::string leave = LeaveClientSession();
  for (const auto& [name, value] : spec.design->settings) {
    enter += fmt::format(", {}={}", name, value);
    leave += fmt::format(", {}=DEFAULT", name);
  }
  TenantScript script = {{Role::kPlain, "USE {schema}"}, {Role::kPlain, enter}};
  AddObjects(*spec.design, /*sequences=*/true, script);
  for (uint64_t place = 0; place < spec.tables_per_schema; ++place)
    script.push_back({Role::kMakesTable, CreateTableSql(spec, server, place)});
  AddOwnRows(*spec.design, script);
  AddObjects(*spec.design, /*sequences=*/false, script);
  script.push_back({Role::kPlain, leave});
  return script;
}

std::vector<std::string> DraftContentsSql(const CatalogSpec& spec, const ServerInfo& server,
                                          const std::string& tablespace) {
  const auto in_draft = [&](std::string_view sql, uint64_t table) {
    const std::string placed = ReplaceAll(sql, "TABLESPACE={schema}", "TABLESPACE=" + tablespace);
    return spec.has_tenants()
               ? InSchema(placed, spec.DraftName())
               : spec.Template(ReplaceAll(placed, "{schema}", spec.DraftName())).For(table);
  };
  std::vector<std::string> statements;
  if (spec.has_tenants()) {
    for (const TenantStatement& each : ContentsScript(spec, server)) {
      if (each.role != Role::kSeeksRows) statements.push_back(in_draft(each.sql, 0));
    }
    return statements;
  }
  for (uint64_t table = 0; table < std::min(spec.tables, spec.tables_per_schema); ++table) {
    for (const auto& sql :
         {std::optional(CreateTableSql(spec, server)), TriggerSqlOf(spec.shape)}) {
      if (sql) statements.push_back(in_draft(*sql, table));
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
