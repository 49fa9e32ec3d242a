#include "mtbench/steps/building.h"

#include "mtbench/base/disk.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/observe/growth_per_table.h"

#include "steps/orphan_folders.h"

namespace mtbench {

namespace {

constexpr Metric kTablesExisting{"tables_existing", Unit::kCount, Better::kNeither,
                                 "tables that were there"};

constexpr FindingKind kAllCreated{
    "all_created", "Checked",
    "the server lists all {tables} tables: {engine}, shape {shape}, layout {layout}"};
constexpr FindingKind kLayoutUnchecked{
    "layout_unchecked", "Checked",
    "the server lists all {tables} tables: {engine}, shape {shape}\n"
    "not checked: the layout of each, which needs the PROCESS privilege",
    Severity::kCaveat};
constexpr FindingKind kSomeExisted{"some_existed", "",
                                   "{tables} were there already, and do not count"};
constexpr FindingKind kByCensus{"by_census", "Catalog",
                                "complete by its record, with all {schemas} schemas there; tables "
                                "are checked as they are used"};

// In a pass of their own over all tables, so that a killed run leaves none without.
void AddTriggers(Trial& trial) {
  if (const auto sql = TriggerSqlOf(trial.spec().shape)) {
    trial.Prepare(EachTable(trial, "Adding triggers", IndexSet::FirstOf(trial.spec().tables), *sql,
                            SendUnless(ErrorKind::kAlreadyExists)));
  }
}

// Claims the catalog and makes its missing schemas and tablespaces, then gives the phase that makes
// its missing tables.
Phase BeginCreation(Trial& trial, const WalkOptions& options = {}) {
  const CatalogSpec& spec = trial.spec();
  // Afterwards every table is looked for, so none may be taken for granted now.
  if (trial.catalog().trusts_census()) trial.catalog().Forget();
  const Inventory present = trial.catalog().inventory();
  IndexSet missing = present.tables.MissingBelow(spec.tables);
  if (!missing.empty()) {
    RemoveOrphanFolders(trial);
    trial.catalog().Claim(spec, trial.node().globals());
    trial.catalog().BeginChange();
  }
  // What a killed run had in flight can still appear after the inventory was taken.
  const TableAction create = SendUnless(ErrorKind::kAlreadyExists);
  trial.Prepare(EachSchema(trial, "Creating schemas", present.schemas.MissingBelow(spec.schemas()),
                           kCreateSchemaSql, create));
  if (spec.layout == Layout::kGeneral) {
    trial.Prepare(EachSchema(trial, "Creating tablespaces",
                             present.tablespaces.MissingBelow(spec.schemas()), kCreateTablespaceSql,
                             create));
  }
  Phase phase = EachTable(trial, "Creating tables", std::move(missing),
                          CreateTableSql(spec, trial.node().dialect()), create, options);
  phase.fills_disk = true;
  return phase;
}

LayoutEvidence FinishCreation(Trial& trial, const Phase& phase, const Measurement& measured) {
  // Only a name that turned out to be taken could be a view's.
  const bool made_all = measured.operations == phase.lead.operations;
  const LayoutEvidence evidence = trial.catalog().VerifyComplete(
      trial.spec(), made_all ? Listing::kNames : Listing::kNamesAndTypes);
  AddTriggers(trial);
  trial.catalog().NoteComplete(trial.spec());
  return evidence;
}

}  // namespace

Result& MeasureCreation(Trial& trial, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers) {
  Phase phase = BeginCreation(trial, options);
  phase.name = phase_name;
  phase.figures.Set(kTablesExisting, trial.spec().tables - phase.lead.operations.value());
  phase.observers.push_back(ObserveGrowthPerTable(trial.node()));
  ObserveAsUsual(trial, phase, options);
  phase.observers.insert(phase.observers.end(), observers.begin(), observers.end());
  Result& result = trial.Measure(phase);
  const LayoutEvidence evidence = FinishCreation(trial, phase, result.measurement);
  if (const auto& folder = trial.node().local().data_folder;
      folder && FileSystem(*folder).InMemory()) {
    trial.Warn(
        "the data is in memory (tmpfs), where syncs cost nothing; whatever the settings claim, "
        "this is no durable run");
  }

  const CatalogSpec& spec = trial.spec();
  const uint64_t existing = spec.tables - result.measurement.operations;
  result.figures.Set(kTablesExisting, existing);
  Finding checked(evidence == LayoutEvidence::kFromServer ? kAllCreated : kLayoutUnchecked,
                  {{"tables", as::Count(spec.tables)},
                   {"engine", spec.engine},
                   {"shape", spec.shape.name},
                   {"layout", kLayouts.Name(spec.layout)}});
  if (existing > 0) checked.With({kSomeExisted, {{"tables", as::Count(existing)}}});
  result.findings.push_back(checked);
  return result;
}

void BuildCatalog(Trial& trial) {
  Catalog& catalog = trial.catalog();
  if (!catalog.inventory().tables.MissingBelow(trial.spec().tables).empty()) {
    const Phase phase = BeginCreation(trial);
    FinishCreation(trial, phase, trial.Prepare(phase));
  } else if (!catalog.has_census()) {
    AddTriggers(trial);
    catalog.NoteComplete(trial.spec());
  } else if (catalog.trusts_census()) {
    trial.Conclude({kByCensus, {{"schemas", as::Count(trial.spec().schemas())}}});
  }
}

}  // namespace mtbench
