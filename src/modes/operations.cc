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

  std::string name() const override { return "migrate"; }
  Needs needs() const override {
    const bool is_users = script_ || clause_;
    Needs needs{.effect = is_users ? Effect::kLastingChange : Effect::kWrites,
                .privileges = {"ALTER", "CREATE", "INSERT"},
                .users_sql = is_users,
                .effort = {.per_table = 1}};
    if (script_) Extend(needs.privileges, {"DROP", "INDEX"});
    return needs;
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    if (script_) return {{"alter", "migration"}};
    return {{"alter", clause_ ? "custom" : kChanges.Name(built_in_)}};
  }

  Strings SampleSql(const CatalogSpec& spec) const override {
    return {script_ ? script_->preview().statements.front().sql
                    : AlterSql(SampleRowSql(spec.TemplateOf(0)).column)};
  }

  Strings Omissions() const override {
    return script_ ? InFile(script_->origin(), script_->preview().notes) : Strings();
  }

  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    if (!script_ || !spec.AnyTemplate(&SchemaTemplate::is_series)) return;
    throw UsageError(
        "{} names its own tables, so it needs a --tenant that has them; for any other catalog, "
        "--alter-sql must name its table as {{schema}}.{{table}}",
        script_->origin());
  }

  void Rehearse(const CatalogSpec& spec, Catalog& catalog,
                const RehearsalTerms& terms) const override {
    if (clause_) RehearseAlter(catalog, spec, *clause_, terms.times);
    if (script_) RehearseMigration(catalog, spec, *script_, terms.times);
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
    if ((script_ || clause_) && trial.spec().has_real_rows())
      trial.catalog().record().NoteAlteration();
    return script_ ? MigrateTenants(trial) : AlterTables(trial);
  }

  std::optional<std::string> Fingerprint(Trial& trial) const override {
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
  // `column` is what a new index is on.
  std::string AlterSql(const std::string& column) const {
    const std::string built_in = built_in_ == Change::kAddColumn
                                     ? "ADD COLUMN mtbench_added INT"
                                     : fmt::format("ADD INDEX mtbench_added ({})", column);
    return std::string(kAlterTable) + clause_.value_or(built_in);
  }

  Phase AlterTables(Trial& trial) const {
    const bool picks_columns = !clause_ && built_in_ == Change::kAddIndex &&
                               CatalogRows(trial.spec()).inserts_generated_rows();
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
    Phase phase = EachTable(trial, "Altering tables", tables, sql, Send);
    phase.fills_disk = true;
    if (!picks_columns) phase.lead.login = clause_ ? Login::kTenant : Login::kAdmin;
    return phase;
  }

  // Each tenant gets a new session.
  Phase MigrateTenants(Trial& trial) const {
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
        {spec, trial.server(), std::vector(spec.classes().size(), MigrationScript(migration))},
        migrate);
    phase.lead.unit = "tenant";
    return phase;
  }

  Change built_in_;
  // At most one of these takes its place.
  std::optional<std::string> clause_;
  std::shared_ptr<const UserScript> script_;
};

// What --meanwhile can name.

enum class OperationName { kSignUp, kMigrate, kScrape, kBackup };
constexpr Choices<OperationName, 4> kOperationNames{{"signup", "migrate", "scrape", "backup"}};

std::set<OperationName> NamedOperations(const Arguments& arguments) {
  std::set<OperationName> named;
  for (const std::string& list : arguments.All(kMeanwhileFlag)) {
    for (const std::string& word : Split(list, ',')) {
      const std::optional<OperationName> name = kOperationNames.Find(Trim(word));
      if (!name) throw arguments.Wrong(kMeanwhileFlag, "one or more of " + kOperationNames.List());
      named.insert(*name);
    }
  }
  return named;
}

template <typename Value>
Flag<Value> ForMigration(const Flag<Value>& flag) {
  return flag.OnlyWith("--meanwhile migrate", [](const Arguments& given) {
    return NamedOperations(given).contains(OperationName::kMigrate);
  });
}

// An added column is instant on most servers, and would show little.
const auto kMeanwhileAlterFlag = ForMigration(kAlterFlag.WithDefault(Change::kAddIndex));
const auto kMeanwhileAlterSqlFlag = ForMigration(kAlterSqlFlag);
const auto kMeanwhileMigrationFlag = ForMigration(kMigrationFlag);

Phase Repeating(Trial& trial, std::string unit, Login login, const Strings& statements) {
  const auto make_step = [statements, admin = trial.server().endpoint()](
                             Client& client, size_t /*worker*/) -> Step {
    return [statements, session = TenantSession(client, admin)]() mutable {
      for (const std::string& sql : statements) session.Run(sql);
      return kOneOperation;
    };
  };
  return {.lead = {.unit = std::move(unit), .make_step = make_step, .login = login}};
}

// Makes a tenant and drops it again. That is in the scratch schema, so that no run, however it
// ends, changes the number of tenants.
class SignUps : public Operation {
 public:
  std::string name() const override { return kOperationNames.Name(OperationName::kSignUp); }
  Needs needs() const override {
    return {.privileges = {"CREATE", "DROP", "INSERT"}, .trusts_mark = true};
  }
  bool uses_scratch_schema() const override { return true; }

  Strings SampleSql(const CatalogSpec& spec) const override {
    return {InSchema(kDropSchemaSql, spec.ScratchName())};
  }

  void Prepare(Trial& trial) const override { ChooseLayout(trial); }

  Phase Begin(Trial& trial) const override {
    const CatalogSpec& spec = trial.spec();
    Strings statements = ScratchContentsSql(spec, trial.server().info());
    statements.push_back(InSchema(kDropSchemaSql, spec.ScratchName()));
    statements.push_back(InSchema(CreateSchemaSql(spec.TemplateOf(0)), spec.ScratchName()));
    return Repeating(trial, "tenant", Login::kOfCatalog, statements);
  }
};

// What monitoring asks for. It finds the scratch schema too, as it would find any passing tenant.
class Scrapes : public Operation {
 public:
  std::string name() const override { return kOperationNames.Name(OperationName::kScrape); }
  Needs needs() const override { return {.trusts_mark = true}; }

  Strings SampleSql(const CatalogSpec& spec) const override {
    return {fmt::format(
        "SELECT table_schema, table_name, table_rows, data_length, index_length FROM "
        "information_schema.tables WHERE table_schema RLIKE '^{}_([0-9]+|mtbench_draft)$'",
        spec.prefix)};
  }

  Phase Begin(Trial& trial) const override {
    return Repeating(trial, "scan", Login::kAdmin, SampleSql(trial.spec()));
  }
};

void RefuseTakenRowNames(const Operations& operations, const WorkloadScript& script) {
  Strings taken = NamesOf(operations);
  taken.emplace_back(kAlone);
  for (const WorkloadTransaction& transaction : script.preview().transactions) {
    if (!Includes(taken, transaction.name)) continue;
    throw UsageError("cannot use {}: line {}: --meanwhile has a row named {} too; rename this one",
                     script.origin(), transaction.line, transaction.name);
  }
}

}  // namespace

std::shared_ptr<const Operation> ReadSchemaChange(const Arguments& arguments,
                                                  const Flag<Change>& alter) {
  return std::make_shared<SchemaChange>(arguments, alter);
}

FlagList OperationFlags() {
  return {&kMeanwhileFlag, &kMeanwhileAlterFlag, &kMeanwhileAlterSqlFlag, &kMeanwhileMigrationFlag};
}

Operations ReadOperations(const Arguments& arguments, const Load& load) {
  using enum OperationName;
  const std::set<OperationName> named = NamedOperations(arguments);

  Operations operations;
  if (named.contains(kSignUp)) operations.push_back(std::make_shared<SignUps>());
  if (named.contains(kMigrate))
    operations.push_back(ReadSchemaChange(arguments, kMeanwhileAlterFlag));
  if (named.contains(kScrape)) operations.push_back(std::make_shared<Scrapes>());
  if (named.contains(kBackup)) operations.push_back(std::make_shared<Dump>());
  const auto* reader = FirstWhere(operations, &Operation::needs_stable_tables);
  const auto* writer =
      FirstWhere(operations, [](auto& each) { return each->needs().effect != Effect::kNone; });
  if (reader != nullptr && writer != nullptr)
    throw UsageError("{0} fails if its tables are altered; run {1} and {0} apart",
                     (*reader)->name(), (*writer)->name());
  const auto* workload = std::get_if<Workload>(&load.work);
  if (!operations.empty() && workload != nullptr && workload->script)
    RefuseTakenRowNames(operations, *workload->script);
  return operations;
}

}  // namespace mtbench
