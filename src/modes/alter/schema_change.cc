#include "modes/alter/schema_change.h"

#include "modes/alter/user_change.h"
#include "mtbench/base/files.h"
#include "mtbench/catalog/rehearsal.h"
#include "mtbench/catalog/schema_contents.h"
#include "mtbench/steps/row_loading.h"
#include "mtbench/steps/tenant_by_tenant.h"

namespace mtbench {
namespace {

constexpr std::string_view kAlterTable = "ALTER TABLE {schema}.{table} ";

// That is work, although it leaves the table's definition and rows as they were.
bool Rebuilds(std::string_view sql) {
  const Statement statement(sql);
  return statement[0].IsAny({"OPTIMIZE", "ANALYZE"}) ||
         (statement[0].Is("ALTER") &&
          statement.Find(0, {"FORCE", "ENGINE", "REBUILD"}) < statement.size());
}

constexpr auto kNotIndexed =
    WarningKind("not_indexed", "going on without {table}: it has no column for a plain index");

}  // namespace

SchemaChange::SchemaChange(const Arguments& arguments, const Flag<Change>& alter)
    : built_in_(arguments.Get(alter)) {
  const std::optional<std::string> sql = arguments.Find(kAlterSqlFlag);
  const std::optional<fs::path> file = arguments.Find(kMigrationFlag);
  if (arguments.Has(alter) && sql) throw UsageError("give --alter or --alter-sql, not both");
  if (file && (arguments.Has(alter) || sql))
    throw UsageError("--migration is the whole change; leave --alter and --alter-sql out");
  if (file) {
    script_ = std::make_shared<UserScript>(ReadSqlFile(*file, "--migration file"), file->string(),
                                           ScriptUse::kTimed, file->parent_path());
  } else if (const auto text = sql ? AsMigration(*sql) : std::nullopt) {
    script_ = std::make_shared<UserScript>(*text, "--alter-sql", ScriptUse::kTimed);
  } else if (sql) {
    clause_ = ReadUserChange(*sql);
  }
  if (script_ && script_->preview().statements.empty())
    throw UsageError("{} holds no change", script_->origin());
}

Needs SchemaChange::needs() const {
  const bool is_users = script_ || clause_;
  Needs needs{.effect = is_users ? Effect::kLastingChange : Effect::kWrites,
              .privileges = {"ALTER", "CREATE", "INSERT"},
              .users_sql = is_users,
              .effort = {.per_table = 1}};
  if (script_) needs.privileges.insert(needs.privileges.end(), {"DROP", "INDEX"});
  return needs;
}

Labels SchemaChange::RowLabels(const CatalogSpec& /*spec*/) const {
  if (script_) return {{"alter", "migration"}};
  return {{"alter", clause_ ? "custom" : kChanges.Name(built_in_)}};
}

std::string SchemaChange::AlterSql(const std::string& column) const {
  const std::string built_in = built_in_ == Change::kAddColumn
                                   ? "ADD COLUMN mtbench_added INT"
                                   : fmt::format("ADD INDEX mtbench_added ({})", column);
  return std::string(kAlterTable) + clause_.value_or(built_in);
}

std::vector<std::string> SchemaChange::SampleSql(const CatalogSpec& spec,
                                                 const ServerInfo& /*server*/) const {
  return {script_ ? script_->preview().statements.front().sql
                  : AlterSql(SampleRowSql(spec.TemplateOf(0)).column)};
}

std::vector<std::string> SchemaChange::Omissions() const {
  return script_ ? InFile(script_->origin(), script_->preview().notes) : std::vector<std::string>();
}

void SchemaChange::Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const {
  if (!script_ || !spec.AnyTemplate(&SchemaTemplate::is_series)) return;
  throw UsageError(
      "{} names its own tables, so it needs a --tenant that has them; for any other catalog, "
      "--alter-sql must name its table as {{schema}}.{{table}}",
      script_->origin());
}

void SchemaChange::Rehearse(const CatalogSpec& spec, Catalog& catalog,
                            const RehearsalTerms& terms) const {
  if (clause_) RehearseAlter(catalog, spec, *clause_, terms.times);
  if (script_) RehearseMigration(catalog, spec, *script_, terms.times);
}

void SchemaChange::Prepare(Trial& trial) const {
  ChooseLayout(trial);
  if (script_) return;
  for (const char* undo : {"DROP INDEX mtbench_added", "DROP COLUMN mtbench_added"}) {
    trial.Prepare(
        AsAdmin(EachTable(trial, "Undoing earlier changes", IndexSet::FirstOf(trial.spec().tables),
                          std::string(kAlterTable) + undo, SendUnless(ErrorKind::kMissing))));
  }
}

Phase SchemaChange::Begin(Trial& trial) const {
  return script_ ? MigrateTenants(trial) : AlterTables(trial);
}

Phase SchemaChange::AlterTables(Trial& trial) const {
  const bool picks_columns = !clause_ && built_in_ == Change::kAddIndex &&
                             CatalogRows(trial.spec()).inserts_generated_rows();
  const CatalogSpec spec = picks_columns ? DescribedSpec(trial) : trial.spec();
  const auto column_of = [&](const TableDefinition& each) {
    if (each.table.row_sql) return each.table.row_sql->column;
    return each.model() != nullptr ? EscapeTemplate(each.model()->indexable) : "";
  };
  const IndexSet tables = spec.TablesWhere([&](const TableDefinition& each) {
    if (!picks_columns || !column_of(each).empty()) return true;
    trial.recorder().Warn({kNotIndexed, {{"table", each.table.name}}});
    return false;
  });
  const TableSql sql(
      spec, [&](const TableDefinition& each) { return TableSql::Text{AlterSql(column_of(each))}; });
  Phase phase = EachTable(trial, "Altering tables", tables, sql, Send);
  phase.fills_disk = true;
  if (!picks_columns) phase.lead.login = clause_ ? Login::kTenant : Login::kAdmin;
  return phase;
}

// Each tenant gets a new session.
Phase SchemaChange::MigrateTenants(Trial& trial) const {
  const CatalogSpec& spec = trial.spec();
  const Migration migration = RehearseMigration(trial.catalog(), spec, *script_);
  trial.catalog().BeginMigration(migration);
  const auto migrate = [](ScriptRunner& runner, Client& client, uint64_t table) {
    runner.Run(table);
    client.connection().Reopen();
    return kOneOperation;
  };
  Phase phase = RunScripts(
      trial, "Migrating tenants", FirstOfTheirSchemas(spec, IndexSet::FirstOf(spec.tables)),
      {spec, trial.node(), std::vector(spec.classes().size(), MigrationScript(migration))},
      migrate);
  phase.lead.unit = "tenant";
  return phase;
}

std::optional<std::string> SchemaChange::Fingerprint(Trial& trial) const {
  if (!script_) {
    if (!clause_ || Rebuilds(AlterSql(""))) return std::nullopt;
    return trial.node().admin().Rows("SHOW CREATE TABLE " + trial.spec().FullName(0)).at(0).at(1);
  }
  if (std::ranges::any_of(script_->preview().statements, Rebuilds, &ScriptStatement::sql))
    return std::nullopt;
  Connection session(trial.topology().EndpointOf(Login::kTenant));
  const std::string schema = trial.spec().SchemaName(0);
  std::string text = std::to_string(SchemaContents::Read(session, schema).values);
  for (const auto& [kind, name] : ListObjects(session, schema)) {
    const std::string show =
        fmt::format("SHOW CREATE {} {}.{}", kObjectKinds.Name(kind), schema, QuoteName(name));
    text += Join(session.Rows(show).at(0), "\n");
  }
  return text;
}

}  // namespace mtbench
