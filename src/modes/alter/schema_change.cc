#include "modes/alter/schema_change.h"

#include "modes/alter/user_change.h"
#include "mtbench/base/files.h"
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

// The same change in every table.
class TableChange : public SchemaChange {
 public:
  TableChange(Change change, const std::optional<std::string>& user_sql) : change_(change) {
    if (user_sql) user_change_ = ReadUserChange(*user_sql);
  }

  Needs needs() const override {
    return {.privileges = {"ALTER", "CREATE", "INSERT"},
            .writes = true,
            .lasting_change = user_change_};
  }

  std::string label() const override { return user_change_ ? "custom" : kChanges.Name(change_); }

  std::string SampleSql(const CatalogSpec& spec) const override {
    const std::string built_in =
        change_ == Change::kAddColumn
            ? "ADD COLUMN mtbench_added INT"
            : fmt::format("ADD INDEX mtbench_added ({})", RowSqlOf(spec.shape).column);
    return std::string(kAlterTable) + user_change_.value_or(built_in);
  }

  void Furnish(Trial& trial) const override {
    trial.catalog().ChooseLayout(trial.spec(), trial.node().globals());
    for (const char* undo : {"DROP INDEX mtbench_added", "DROP COLUMN mtbench_added"}) {
      trial.Prepare(AsAdmin(
          EachTable(trial, "Undoing earlier changes", IndexSet::FirstOf(trial.spec().tables),
                    std::string(kAlterTable) + undo, SendUnless(ErrorKind::kMissing))));
    }
  }

  std::optional<std::string> Fingerprint(Trial& trial) const override {
    if (!user_change_ || Rebuilds(SampleSql(trial.spec()))) return std::nullopt;
    return trial.node().admin().Rows("SHOW CREATE TABLE " + trial.spec().FullName(0)).at(0).at(1);
  }

  Phase Begin(Trial& trial) const override {
    const CatalogSpec& spec = trial.spec();
    const bool picks_columns =
        !user_change_ && change_ == Change::kAddIndex && !IsBuiltIn(spec.shape);
    Phase phase = picks_columns ? IndexOwnColumns(trial)
                                : EachTable(trial, "Altering tables",
                                            IndexSet::FirstOf(spec.tables), SampleSql(spec), Send);
    phase.fills_disk = true;
    if (!picks_columns) phase.lead.login = user_change_ ? Login::kTenant : Login::kAdmin;
    return phase;
  }

 private:
  static Phase IndexOwnColumns(Trial& trial) {
    const CatalogSpec& spec = trial.spec();
    const std::vector<TableModel> models = ModelsOf(trial);
    std::vector<std::string> each;
    for (const TableModel& model : models) {
      each.push_back(fmt::format("ALTER TABLE {{schema}}.{} ADD INDEX mtbench_added ({})",
                                 spec.TableInTemplate(each.size()),
                                 EscapeTemplate(model.indexable)));
      if (model.indexable.empty())
        trial.Warn(
            fmt::format("going on without {}: it has no column for a plain index", model.name));
    }
    IndexSet tables;
    for (uint64_t table = 0; table < spec.tables; ++table) {
      if (!models[table % models.size()].indexable.empty()) tables.Append(table);
    }
    return EachTable(trial, "Altering tables", tables, TableSql(spec, each, nullptr), Send);
  }

  Change change_;
  std::optional<std::string> user_change_;
};

// A script that runs once in every tenant.
class TenantChange : public SchemaChange {
 public:
  TenantChange(std::string text, std::string origin, const std::optional<fs::path>& folder = {})
      : script_(std::make_shared<UserScript>(std::move(text), std::move(origin), ScriptUse::kTimed,
                                             folder)) {
    if (script_->preview().statements.empty())
      throw UsageError("{} holds no change", script_->origin());
  }

  Needs needs() const override {
    return {.privileges = {"ALTER", "CREATE", "DROP", "INDEX", "INSERT"},
            .writes = true,
            .migration = script_};
  }

  std::string label() const override { return "migration"; }

  std::string SampleSql(const CatalogSpec& /*spec*/) const override {
    return script_->preview().statements.front().sql;
  }

  void Check(const CatalogSpec& spec) const override {
    if (spec.has_tenants()) return;
    throw UsageError(
        "{} names its own tables, so it needs a --tenant that has them; for any other catalog, "
        "--alter-sql must name its table as {{schema}}.{{table}}",
        script_->origin());
  }

  std::optional<std::string> Fingerprint(Trial& trial) const override {
    if (std::ranges::any_of(script_->preview().statements, Rebuilds, &ScriptStatement::sql))
      return std::nullopt;
    Connection session(trial.EndpointOf(Login::kTenant));
    const std::string schema = trial.spec().SchemaName(0);
    std::string text = std::to_string(SchemaContents::Read(session, schema).values);
    for (const auto& [kind, name] : ListObjects(session, schema))
      text += Join(session
                       .Rows(fmt::format("SHOW CREATE {} {}.{}", kObjectKinds.Name(kind), schema,
                                         QuoteName(name)))
                       .at(0),
                   "\n");
    return text;
  }

  Phase Begin(Trial& trial) const override {
    trial.catalog().ChooseLayout(trial.spec(), trial.node().globals());
    const Migration migration = trial.catalog().TryMigration(trial.spec(), *script_);
    trial.catalog().BeginMigration(migration);
    return Migrations(trial, migration);
  }

 private:
  std::shared_ptr<const UserScript> script_;
};

}  // namespace

std::unique_ptr<SchemaChange> SchemaChange::Read(const Arguments& arguments,
                                                 const Flag<Change>& alter) {
  const std::optional<std::string> sql = arguments.Find(kAlterSqlFlag);
  const std::optional<fs::path> file = arguments.Find(kMigrationFlag);
  if (arguments.Has(alter) && sql) throw UsageError("give --alter or --alter-sql, not both");
  if (file && (arguments.Has(alter) || sql))
    throw UsageError("--migration is the whole change; leave --alter and --alter-sql out");
  if (file)
    return std::make_unique<TenantChange>(ReadUserText(*file, "--migration file"), file->string(),
                                          file->parent_path());
  if (const auto script = sql ? AsMigration(*sql) : std::nullopt)
    return std::make_unique<TenantChange>(*script, "--alter-sql");
  return std::make_unique<TableChange>(arguments.Get(alter), sql);
}

}  // namespace mtbench
