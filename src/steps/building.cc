#include "mtbench/steps/lifecycle.h"

#include "mtbench/steps/migrating.h"
#include "steps/spread_work.h"

namespace mtbench {
namespace {

constexpr Metric kTablesExisting{"tables_existing", kCount, kNeither, "tables that were there"};

constexpr FindingKind kLatencyOfSignUps{
    "latency_is", "Latency is",
    "that of a whole sign-up[, without the rows of a class that has over {without}]"};
constexpr FindingKind kAllCreated{
    "all_created", "Checked",
    "the server lists all {tables} tables: {engine}, shape {shape}, layout {layout}"};
constexpr auto kLayoutUnchecked =
    CaveatKind("layout_unchecked", "Checked",
               "the server lists all {tables} tables: {engine}, shape {shape}\n"
               "not checked: the layout of each, which needs the PROCESS privilege");
constexpr FindingKind kSomeExisted{"some_existed", "",
                                   "{tables} were there already, and do not count"};
constexpr FindingKind kByMark = SetupKind("by_census", "Catalog",
                                          "complete by its record, with all {schemas} schemas "
                                          "there; tables are checked as they are used");

constexpr auto kInMemory = WarningKind("data_in_memory",
                                       "the data is in memory (tmpfs), where syncs cost nothing; "
                                       "whatever the settings claim, this is no durable run");

ScriptRunner RunnerOf(Trial& trial, TenantScript BuildScripts::*which,
                      const IndexSet& own_schemas) {
  const auto script_for = [&](const CatalogSpec& sample) {
    return BuildScripts(sample, trial.server().info()).*which;
  };
  return {trial.spec(), trial.server(), Map(trial.spec().Samples(), script_for), own_schemas};
}

StepResult RunOnce(ScriptRunner& runner, Client& /*client*/, uint64_t table) {
  runner.Run(table);
  return kOneOperation;
}

// The tables that stand for the units of BuildScripts which have any of `tables`.
IndexSet UnitsWith(const CatalogSpec& spec, const IndexSet& tables) {
  IndexSet units;
  tables.ForEach([&](uint64_t table) {
    if (const uint64_t first = table - spec.DefinitionOf(table).place; first >= units.extent())
      units.Append(first);
  });
  return units;
}

// A killed run can leave a tenant with all its tables, and without what follows them.
void FinishTenants(Trial& trial, const Inventory& present, const IndexSet& missing) {
  if (trial.catalog().record().is_complete()) return;
  const IndexSet all = trial.spec().TablesWhere(
      [](const TableDefinition& each) { return !each.schema.is_series && each.place == 0; });
  trial.Prepare(RunScripts(trial, "Finishing tenants",
                           all.Without(UnitsWith(trial.spec(), missing)),
                           RunnerOf(trial, &BuildScripts::unit, present.schemas), RunOnce));
}

// Claims the catalog, and gives the phase that makes what is missing of it. Its operations are the
// tables that it makes, and its latency is that of a unit.
Phase BeginCreation(Trial& trial, bool reconnect = false) {
  const CatalogSpec& spec = trial.spec();
  Catalog& catalog = trial.catalog();
  // Afterwards every table is looked for, so none may be taken for granted now.
  if (catalog.trusts_mark()) catalog.Forget();
  const Inventory present = catalog.inventory();
  const IndexSet missing = present.tables.MissingBelow(spec.tables);
  FinishTenants(trial, present, missing);
  if (const auto first = missing.NextFrom(0)) {
    RemoveOrphanFolders(trial);
    ChooseLayout(trial);
    RehearseCreation(catalog, spec);
    ProvideOriginals(trial);
    catalog.Claim(spec);
    catalog.record().ForgetRowsFrom(spec.FirstTableOf(spec.SchemaOf(*first)));
    catalog.BeginChange();
  }
  trial.Prepare(RunScripts(trial, "Creating schemas", FirstOfTheirSchemas(spec, missing),
                           RunnerOf(trial, &BuildScripts::before, present.schemas), RunOnce));
  return CreationWork{missing, present.schemas, reconnect}.ShareOf(trial);
}

// What follows once all tables are there. Triggers get a pass of their own over all tables, so that
// a killed run leaves none without.
void Complete(Trial& trial) {
  const CatalogSpec& spec = trial.spec();
  const IndexSet with_trigger =
      spec.TablesWhere([](const TableDefinition& each) { return !each.table.trigger.empty(); });
  const TableSql trigger(
      spec, [](const TableDefinition& each) { return TableSql::Text{each.table.trigger}; });
  trial.Prepare(AsAdmin(EachTable(trial, "Adding triggers", with_trigger, trigger,
                                  SendUnless(ErrorKind::kAlreadyExists))));
  if (spec.AnyTemplate(&SchemaTemplate::is_from_script)) TradeMarksForRecords(trial);
  if (spec.tables == trial.catalog().stored().value().tables)
    trial.catalog().record().MarkComplete(spec);
}

// Checks with the server that every table is there, and has its layout.
LayoutEvidence FinishCreation(Trial& trial, const Phase& phase, const Measurement& measured) {
  const CatalogSpec& spec = trial.spec();
  // Only a name that turned out to be taken could be a view's.
  const Listing listing =
      measured.operations == phase.lead.operations ? Listing::kNames : Listing::kNamesAndTypes;
  trial.catalog().Forget();
  const IndexSet missing = trial.catalog().inventory(listing).tables.MissingBelow(spec.tables);
  if (const auto first = missing.NextFrom(0))
    throw Failure(
        "the server does not list {} of the tables, such as {}; has somebody dropped them, or "
        "given their names to views?",
        FormatCount(missing.size()), spec.FullName(*first));
  const LayoutEvidence evidence =
      CheckPlacementOfAll(trial.server().admin(), trial.server().dialect(), spec);
  Complete(trial);
  return evidence;
}

// False if there are none.
bool CreateMissingTables(Trial& trial) {
  if (trial.catalog().inventory().tables.MissingBelow(trial.spec().tables).empty()) return false;
  const Phase phase = BeginCreation(trial);
  FinishCreation(trial, phase, trial.Prepare(phase));
  return true;
}

}  // namespace

Phase CreationWork::ShareOf(Trial& trial) const {
  const auto make = [reconnect = reconnect](ScriptRunner& runner, Client& client, uint64_t table) {
    if (reconnect) client.connection().Reopen();
    return StepResult{.succeeded = runner.Run(table)};
  };
  const CatalogSpec& spec = trial.spec();
  Phase phase = RunScripts(trial, spec.counts_tenants() ? "Creating tenants" : "Creating tables",
                           UnitsWith(spec, missing),
                           RunnerOf(trial, &BuildScripts::unit, own_schemas), make, trial.share());
  phase.lead.unit = "table";
  phase.lead.operations = missing.size();
  if (!missing.empty()) phase.lead.spread = SpreadOf(trial, *this);
  return phase;
}

void ProvideOriginals(Trial& trial) {
  for (const TenantClass& each : trial.spec().classes()) {
    const LoadingProgress progress(trial.recorder().listener, trial.server(), each.name);
    ProvideOriginals(trial.catalog(), *each.contents, progress.Terms());
  }
}

LoadingProgress::~LoadingProgress() { listener_.Show(std::nullopt); }

ScriptTerms LoadingProgress::Terms() const {
  const auto watch = [this, began = Clock::now(), shown = Duration()](uint64_t done,
                                                                      uint64_t all) mutable {
    const Duration elapsed = Clock::now() - began;
    if (elapsed - shown < kTick) return;
    shown = elapsed;
    if (folder_) FileSystem(*folder_).StopBeforeFull();
    listener_.Show(Progress{.activity = title_,
                            .unit = Progress::kByte,
                            .elapsed = elapsed,
                            .operations = done,
                            .share = std::min(1.0, Ratio(done, all)),
                            .per_second = Ratio(done, Seconds(elapsed))});
  };
  return {.data_folder = folder_, .watch = watch};
}

Result& MeasureCreation(Trial& trial, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers) {
  const CatalogSpec& spec = trial.spec();
  Phase phase = BeginCreation(trial, options.reconnect);
  phase.name = phase_name;
  phase.figures.Set(kTablesExisting, spec.tables - phase.lead.operations.value());
  phase.observers.push_back(ObserveGrowthPerTable(
      trial.server(),
      spec.counts_tenants() ? std::optional(spec.tables_per_schema()) : std::nullopt));
  ObserveAsUsual(trial, phase, options);
  Extend(phase.observers, observers);
  Result& result = trial.Measure(phase);
  const LayoutEvidence evidence = FinishCreation(trial, phase, result.measurement);
  if (const auto& folder = trial.server().local().data_folder;
      folder && FileSystem(*folder).InMemory())
    result.doubts.emplace_back(kInMemory);

  if (spec.counts_tenants() && !result.error)
    result.AddFirst(
        kLatencyOfSignUps("without"_a = spec.AnyTemplate(&SchemaTemplate::has_originals)
                                            ? FormatBytes(SchemaTemplate::kMostSignUpBytes)
                                            : ""));
  CountInTenants(spec, result);
  const uint64_t existing = spec.tables - result.measurement.operations;
  result.figures.Set(kTablesExisting, existing);
  Finding checked = (evidence == LayoutEvidence::kFromServer ? kAllCreated : kLayoutUnchecked)(
      "tables"_a = spec.tables, "engine"_a = spec.engine, "shape"_a = spec.shape(),
      "layout"_a = kLayouts.Name(spec.layout));
  if (existing > 0) checked.With(kSomeExisted("tables"_a = existing));
  result.Add(checked);
  return result;
}

void TradeMarksForRecords(Trial& trial) {
  const IndexSet marked = trial.catalog().inventory().marked_by_collation;
  trial.catalog().RecordSchemas(marked);
  const TableSql defaults(trial.spec(), [](const TableDefinition& each) {
    return TableSql::Text{SetSchemaDefaultsSql(each.schema)};
  });
  trial.Prepare(EachSchema(trial, "Setting the schemas' collation", marked, defaults, Send));
}

void BuildCatalog(Trial& trial) {
  Catalog& catalog = trial.catalog();
  if (CreateMissingTables(trial)) return FillTenants(trial);
  if (!catalog.record().is_complete()) {
    FinishTenants(trial, catalog.inventory(), {});
    Complete(trial);
  } else if (catalog.trusts_mark()) {
    trial.recorder().Conclude(kByMark("schemas"_a = trial.spec().schemas()));
  }
  FillTenants(trial);
}

void FillTenants(Trial& trial) {
  CopyRealRows(trial);
  if (CatchUpWithMigrations(trial)) {
    trial.catalog().Forget();
    // The catalog keeps all its tables, also one that a migration drops.
    if (CreateMissingTables(trial)) CopyRealRows(trial);
  }
  LoadRows(trial);
}

}  // namespace mtbench
