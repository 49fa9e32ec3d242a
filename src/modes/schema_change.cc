#include "modes/operations.h"

#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

// The text of --alter-sql without its ALTER TABLE. It may reach no table but the one that it is
// sent for, and must leave that where the manifest says it is. Throws UsageError.
std::string ReadUserChange(const std::string& sql) {
  const std::string named =
      ReplaceAll(ReplaceAll(ReplaceAll(sql, "`{schema}`", "{schema}"), "`{table}`", "{table}"),
                 "{schema}.{table}", "{table}");
  std::vector<SqlToken> tokens = TokenizeSql(named);
  if (!tokens.empty() && tokens.back().Is(";")) tokens.pop_back();
  if (tokens.size() >= 2 && tokens[0].Is("ALTER") && tokens[1].Is("TABLE")) {
    if (tokens.size() < 5 || JoinTokens({tokens.begin() + 2, tokens.begin() + 5}) != "{table}")
      throw UsageError("--alter-sql must name its table as {{schema}}.{{table}}");
    tokens.erase(tokens.begin(), tokens.begin() + 5);
  }
  if (tokens.empty()) throw UsageError("--alter-sql holds no change");
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool renames_table =
        tokens[i].Is("RENAME") &&
        (i + 1 == tokens.size() || !tokens[i + 1].IsAny({"COLUMN", "INDEX", "KEY"}));
    if (renames_table || tokens[i].IsAny({";", "TABLE", "TABLESPACE", "REFERENCES", "ENGINE",
                                          "UNION", "CONNECTION", "DIRECTORY"}))
      throw UsageError(
          "--alter-sql may not use {}: the table must stay what and where the manifest says, and "
          "touch no other",
          tokens[i].text);
  }
  return JoinTokens(tokens);
}

// The text of --alter-sql as a script, if it is whole statements that name their own tables.
std::optional<std::string> AsMigration(const std::string& sql) {
  const Statement statement(sql);
  const bool is_whole =
      statement[1].Is("TABLE") ||
      statement[0].IsAny({"CREATE", "INSERT", "UPDATE", "DELETE", "SET", "USE", "START", "BEGIN"});
  if (!is_whole || Contains(sql, "{table}")) return std::nullopt;
  return ReplaceAll(ReplaceAll(sql, "`{schema}`.", ""), "{schema}.", "");
}

constexpr std::string_view kAlterTable = "ALTER TABLE {schema}.{table} ";

// That is work, although it leaves the table's definition and rows as they were.
bool Rebuilds(std::string_view sql) {
  const Statement statement(sql);
  return statement[0].IsAny({"OPTIMIZE", "ANALYZE"}) ||
         (statement[0].Is("ALTER") && statement.Has({"FORCE", "ENGINE", "REBUILD"}));
}

constexpr auto kNotIndexed =
    WarningKind("not_indexed", "going on without {table}: it has no column for a plain index");

// A change of the whole catalog: an ALTER TABLE for each table, or a script for each tenant.
class SchemaChange : public Operation {
 public:
  SchemaChange(const Arguments& arguments, const Flag<Change>& alter)
      : built_in_(arguments.Get(alter)), tool_(arguments.Get(kAlterToolFlag)) {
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

  std::string name() const override { return "migrate"; }
  Needs needs() const override {
    const bool is_users = script_ || clause_;
    Needs needs{.effect = is_users ? Effect::kLastingChange : Effect::kWrites,
                .privileges = {"ALTER", "CREATE", "INSERT"},
                .users_sql = is_users,
                // For the journal and for the tool.
                .spare_connections = (is_users ? 1U : 0U) + (is_online() ? 2U : 0U),
                .effort = {.per_table = is_online() ? 30.0 : 1.0}};
    if (script_ || is_online()) Extend(needs.privileges, {"DROP", "INDEX"});
    if (is_online()) Extend(needs.privileges, {"SELECT", "UPDATE", "DELETE", "TRIGGER"});
    return needs;
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    Labels labels = {{"alter", clause_ ? "custom" : kChanges.Name(built_in_)}};
    if (script_) labels.back().second = "migration";
    if (is_online()) labels.emplace_back(kAlterToolFlag.name, kAlterTools.Name(tool_));
    return labels;
  }

  Strings SampleSql(const CatalogSpec& spec) const override {
    return {script_ ? script_->preview().statements.front().sql
                    : AlterSql(SampleRowSql(spec.TemplateOf(0)).column)};
  }

  Strings Omissions() const override {
    return script_ ? InFile(script_->origin(), script_->preview().notes) : Strings();
  }

  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    if (is_online()) FindPtOsc();
    if (!script_ || !spec.AnyTemplate(&SchemaTemplate::is_series)) return;
    throw UsageError(
        "{} names its own tables, so it needs a --tenant that has them; for any other catalog, "
        "--alter-sql must name its table as {{schema}}.{{table}}",
        script_->origin());
  }

  void Rehearse(const CatalogSpec& spec, Catalog& catalog,
                const RehearsalTerms& terms) const override {
    if (IsUnfinishedIn(catalog)) return;
    if (clause_) RehearseAlter(catalog, spec, *clause_, terms.times);
    if (script_) RehearseMigration(catalog, spec, *script_, terms.times);
  }

  bool Resumes(const Migration& migration) const override {
    return script_ ? migration.digest == script_->digest() : clause_ == migration.clause;
  }

  // Takes back what can be taken back of earlier changes.
  void Prepare(Trial& trial) const override {
    ChooseLayout(trial);
    if (script_) return;
    for (const char* undo : {"DROP INDEX mtbench_added", "DROP COLUMN mtbench_added"})
      trial.Prepare(AsAdmin(
          EachTable(trial, "Undoing earlier changes", IndexSet::FirstOf(trial.spec().tables),
                    std::string(kAlterTable) + undo, SendUnless(ErrorKind::kMissing))));
  }

  Phase Begin(Trial& trial) const override {
    if (!script_ && !clause_) return MakeBuiltInChange(trial);
    Catalog& catalog = trial.catalog();
    if (trial.spec().has_real_rows()) catalog.record().NoteAlteration();
    if (!IsUnfinishedIn(catalog)) {
      Migration migration = script_ ? RehearseMigration(catalog, trial.spec(), *script_)
                                    : Migration{.clause = *clause_};
      migration.tables_done = 0;
      catalog.BeginMigration(migration);
    }
    return Migrate(trial, catalog.migrations().size() - 1, tool_);
  }

  std::optional<std::string> Fingerprint(Trial& trial) const override {
    if (IsUnfinishedIn(trial.catalog())) return std::nullopt;
    if (!script_) {
      if (!clause_ || Rebuilds(AlterSql(""))) return std::nullopt;
      return ShowCreateTable(trial.server().admin(), trial.spec().SchemaName(0),
                             trial.spec().TableName(0));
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

 private:
  bool is_online() const { return tool_ == AlterTool::kPtOsc; }
  bool IsUnfinishedIn(Catalog& catalog) const {
    const Migration* unfinished = UnfinishedMigration(catalog);
    return unfinished != nullptr && Resumes(*unfinished);
  }

  // `column` is what a new index is on.
  std::string AlterSql(const std::string& column) const {
    const std::string built_in = built_in_ == Change::kAddColumn
                                     ? "ADD COLUMN mtbench_added INT"
                                     : fmt::format("ADD INDEX mtbench_added ({})", column);
    return std::string(kAlterTable) + clause_.value_or(built_in);
  }

  Phase MakeBuiltInChange(Trial& trial) const {
    const bool picks_columns =
        built_in_ == Change::kAddIndex && CatalogRows(trial.spec()).inserts_generated_rows();
    const CatalogSpec spec = picks_columns ? DescribedSpec(trial) : trial.spec();
    const auto column_of = [&](const TableDefinition& each) {
      if (each.table.row_sql) return each.table.row_sql->column;
      return each.model() != nullptr ? EscapeTemplate(each.model()->indexable) : "";
    };
    const IndexSet tables = spec.TablesWhere([&](const TableDefinition& each) {
      if (!picks_columns || !column_of(each).empty()) return true;
      trial.recorder().Warn(kNotIndexed("table"_a = each.table.name));
      return false;
    });
    const TableSql sql(spec, [&](const TableDefinition& each) {
      return TableSql::Text{AlterSql(column_of(each))};
    });
    Phase phase = AlterEach(trial, tables, sql, tool_);
    if (!picks_columns) phase.lead.login = Login::kAdmin;
    return phase;
  }

  Change built_in_;
  AlterTool tool_;
  // At most one of these takes the place of the built-in change.
  std::optional<std::string> clause_;
  std::shared_ptr<const UserScript> script_;
};

}  // namespace

std::shared_ptr<const Operation> ReadSchemaChange(const Arguments& arguments,
                                                  const Flag<Change>& alter) {
  return std::make_shared<SchemaChange>(arguments, alter);
}

}  // namespace mtbench
