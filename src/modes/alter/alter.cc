#include "mtbench/steps/row_loading.h"
#include "mtbench/steps/tenant_by_tenant.h"

#include "modes/all_modes.h"
#include "modes/alter/migrate.h"
#include "modes/alter/projection.h"
#include "modes/alter/user_change.h"
#include "modes/shared_flags.h"

namespace mtbench {
namespace {

enum class Change { kAddColumn, kAddIndex };
constexpr Choices<Change, 2> kChanges{{"add-column", "add-index"}};

const auto kAlterFlag = Flag("alter", takes::OneOf("CHANGE", kChanges), "add-column or add-index")
                            .WithDefault(Change::kAddColumn)
                            .AsList();
const auto kAlterSqlFlag =
    Flag("alter-sql", takes::Text("SQL"),
         "Your own change: \"ALTER TABLE {schema}.{table} ...\", or just what follows that")
        .Once();
const auto kMigrationFlag =
    Flag("migration", takes::Path("FILE"), "A script to run once in each --tenant")
        .AsInput()
        .Once();
const auto kProjectToFlag =
    Flag("project-to", takes::Count(1, kMostTables), "Project the time for a catalog of this size")
        .WithDefault(1'000'000);

constexpr FindingKind kAlterPace{
    "alter_pace", "",
    "{operations} tables were altered at {rate} a second; 1 in 100 took over {p99}."};

constexpr FindingKind kMigrationPace{
    "alter_pace", "",
    "{operations} tenants were migrated at {rate} a second; 1 in 100 took over {p99}."};

constexpr std::string_view kAlterTable = "ALTER TABLE {schema}.{table} ";

// The same change in every table.
class AlterTables : public Workload {
 public:
  explicit AlterTables(const Arguments& arguments)
      : options_(ReadWalkOptions(arguments)),
        change_(arguments.Get(kAlterFlag)),
        project_to_(arguments.Get(kProjectToFlag)) {
    if (const auto sql = arguments.Find(kAlterSqlFlag)) user_change_ = ReadUserChange(*sql);
  }

  Needs needs() const override {
    return {.privileges = {"ALTER", "CREATE", "INSERT"},
            .writes = true,
            .lasting_change = user_change_};
  }

  void Furnish(Trial& trial) const override {
    BuildCatalog(trial);
    trial.catalog().ChooseLayout(trial.spec(), trial.node().globals());
    for (const char* undo : {"DROP INDEX mtbench_added", "DROP COLUMN mtbench_added"}) {
      trial.Prepare(EachTable(trial, "Undoing earlier changes",
                              IndexSet::FirstOf(trial.spec().tables),
                              std::string(kAlterTable) + undo, SendUnless(ErrorKind::kMissing)));
    }
  }

  void Run(Trial& trial) const override {
    const CatalogSpec& spec = trial.spec();
    const bool picks_columns =
        !user_change_ && change_ == Change::kAddIndex && !IsBuiltIn(spec.shape);
    Phase phase = picks_columns ? IndexOwnColumns(trial)
                                : EachTable(trial, "Altering tables",
                                            IndexSet::FirstOf(spec.tables), Sql(spec), Send);
    phase.fills_disk = true;
    ObserveAsUsual(trial, phase, options_);
    Result& result = trial.Measure(phase);
    if (phase.lead.operations == spec.tables) CountInTenants(spec, result);
    Project(result, project_to_, result.measurement.PerSecond());
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    return {Sql(spec)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"alter", user_change_ ? "custom" : kChanges.Name(change_)}};
  }

 private:
  std::string Sql(const CatalogSpec& spec) const {
    const std::string built_in =
        change_ == Change::kAddColumn
            ? "ADD COLUMN mtbench_added INT"
            : fmt::format("ADD INDEX mtbench_added ({})", RowSqlOf(spec.shape).column);
    return std::string(kAlterTable) + user_change_.value_or(built_in);
  }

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

  WalkOptions options_;
  Change change_;
  uint64_t project_to_;
  std::optional<std::string> user_change_;
};

std::unique_ptr<Workload> MakeAlter(const Arguments& arguments) {
  const std::optional<std::string> sql = arguments.Find(kAlterSqlFlag);
  const std::optional<fs::path> file = arguments.Find(kMigrationFlag);
  if (arguments.Has(kAlterFlag) && sql) throw UsageError("give --alter or --alter-sql, not both");
  if (file && (arguments.Has(kAlterFlag) || sql))
    throw UsageError("--migration is the whole change; leave --alter and --alter-sql out");
  const auto migration = [&](std::string text, std::string origin) {
    return MakeMigration({std::move(text), std::move(origin), ScriptUse::kMigration},
                         ReadWalkOptions(arguments), arguments.Get(kProjectToFlag));
  };
  if (file) return migration(ReadUserText(*file, "--migration file"), file->string());
  if (const auto script = sql ? AsMigration(*sql) : std::nullopt)
    return migration(*script, "--alter-sql");
  return Make<AlterTables>(arguments);
}

void ConcludeAlter(const Row& row, Conclusions& conclusions) {
  conclusions.AddPace(row, row.first().unit == "tenant" ? kMigrationPace : kAlterPace);
}

}  // namespace

Mode AlterMode() {
  return {.name = "alter",
          .summary = "Make one schema change in every table, or run a migration in every tenant",
          .flags = {&kAlterFlag, &kAlterSqlFlag, &kMigrationFlag, &kProjectToFlag, &kBystanderFlag},
          .make = MakeAlter,
          .conclude_row = ConcludeAlter};
}

}  // namespace mtbench
