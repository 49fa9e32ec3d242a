#include "mtbench/steps/building.h"

#include "mtbench/base/disk.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/observe/growth_per_table.h"
#include "mtbench/steps/row_loading.h"
#include "mtbench/steps/tenant_by_tenant.h"

#include "steps/server_leftovers.h"

namespace mtbench {

namespace {

constexpr Metric kTablesExisting{"tables_existing", Unit::kCount, Better::kNeither,
                                 "tables that were there"};

constexpr FindingKind kCreationPace{"creation_pace", "",
                                    "{operations} tables were created at {rate} a second; 1 in 100 "
                                    "took over {p99}, against a median of {p50}."};
constexpr FindingKind kSignUpPace{"creation_pace", "",
                                  "Tenants signed up at {tenants} a second ({operations} tables, "
                                  "at {rate} a second); 1 sign-up in 100 took over {p99}."};
constexpr FindingKind kLatencyOfSignUps{"latency_is", "Latency is", "that of a whole sign-up"};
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
constexpr FindingKind kByCensus = SetupKind("by_census", "Catalog",
                                            "complete by its record, with all {schemas} schemas "
                                            "there; tables are checked as they are used");

// In a pass of their own over all tables, so that a killed run leaves none without.
void AddTriggers(Trial& trial) {
  if (const auto sql = TriggerSqlOf(trial.spec().shape)) {
    trial.Prepare(
        AsAdmin(EachTable(trial, "Adding triggers", IndexSet::FirstOf(trial.spec().tables), *sql,
                          SendUnless(ErrorKind::kAlreadyExists))));
  }
}

IndexSet TenantsWith(const IndexSet& tables, const CatalogSpec& spec) {
  IndexSet tenants;
  for (auto table = tables.NextFrom(0); table;
       table = tables.NextFrom(spec.FirstTableOf(tenants.extent())))
    tenants.Append(spec.SchemaOf(*table));
  return tenants;
}

// A killed run can leave a tenant with all its tables, and without what follows them.
void FinishTenants(Trial& trial, const IndexSet& missing_tables) {
  const CatalogSpec& spec = trial.spec();
  if (!spec.has_tenants() || trial.catalog().has_census()) return;
  const IndexSet tenants = TenantsWith(missing_tables, spec).MissingBelow(spec.schemas());
  if (tenants.empty()) return;
  Phase phase = SignUps(trial, tenants, tenants);
  phase.title = "Finishing tenants";
  trial.Prepare(phase);
}

// Makes the missing schemas, and gives the phase that makes the missing tables in them.
Phase TablesInSchemas(Trial& trial, const Inventory& present, const IndexSet& missing,
                      const WalkOptions& options) {
  const CatalogSpec& spec = trial.spec();
  // What a killed run had in flight can still appear after the inventory was taken.
  const TableAction create = SendUnless(ErrorKind::kAlreadyExists);
  const IndexSet schemas = present.schemas.MissingBelow(spec.schemas());
  const std::string create_schema = CreateMarkedSchemaSql(spec, trial.node().dialect());
  if (trial.Prepare(EachSchema(trial, "Creating schemas", schemas, create_schema, create))
          .operations < schemas.size()) {
    if (const auto taken = trial.catalog().inventory().foreign.NextFrom(0))
      throw NameWasTaken(spec.SchemaName(*taken));
  }
  if (spec.layout == Layout::kGeneral) {
    trial.Prepare(AsAdmin(EachSchema(trial, "Creating tablespaces",
                                     present.tablespaces.MissingBelow(spec.schemas()),
                                     kCreateTablespaceSql, create)));
  }
  for (const std::string& sql : CreateAccountSql(spec, trial.node().info()))
    trial.Prepare(
        AsAdmin(EachSchema(trial, "Creating accounts", TenantsWith(missing, spec), sql, Send)));
  return EachTable(trial, "Creating tables", missing, CreateTableSql(spec, trial.node().info()),
                   create, options);
}

// Claims the catalog, and gives the phase that makes what is missing of it.
Phase BeginCreation(Trial& trial, const WalkOptions& options = {}) {
  const CatalogSpec& spec = trial.spec();
  Catalog& catalog = trial.catalog();
  // Afterwards every table is looked for, so none may be taken for granted now.
  if (catalog.trusts_census()) catalog.Forget();
  const Inventory present = catalog.inventory();
  const IndexSet missing = present.tables.MissingBelow(spec.tables);
  FinishTenants(trial, missing);
  if (const auto first = missing.NextFrom(0)) {
    RemoveOrphanFolders(trial);
    catalog.Claim(spec, trial.node().globals());
    catalog.ForgetRowsFrom(spec.FirstTableOf(spec.SchemaOf(*first)));
    catalog.BeginChange();
  }
  Phase phase = spec.has_tenants()
                    ? SignUps(trial, TenantsWith(missing, spec), present.schemas, options.reconnect)
                    : TablesInSchemas(trial, present, missing, options);
  phase.lead.operations = missing.size();
  phase.fills_disk = true;
  return phase;
}

LayoutEvidence FinishCreation(Trial& trial, const Phase& phase, const Measurement& measured) {
  // Only a name that turned out to be taken could be a view's.
  const bool made_all = measured.operations == phase.lead.operations;
  const LayoutEvidence evidence = trial.catalog().VerifyComplete(
      trial.spec(), made_all ? Listing::kNames : Listing::kNamesAndTypes);
  AddTriggers(trial);
  if (trial.spec().design) TradeMarksForRecords(trial);
  trial.catalog().NoteComplete(trial.spec());
  return evidence;
}

}  // namespace

Result& MeasureCreation(Trial& trial, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers) {
  const CatalogSpec& spec = trial.spec();
  Phase phase = BeginCreation(trial, options);
  phase.name = phase_name;
  phase.figures.Set(kTablesExisting, spec.tables - phase.lead.operations.value());
  phase.observers.push_back(ObserveGrowthPerTable(
      trial.node(), spec.has_tenants() ? std::optional(spec.tables_per_schema) : std::nullopt));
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

  if (spec.has_tenants() && !result.error)
    result.findings.insert(result.findings.begin(), kLatencyOfSignUps);
  CountInTenants(spec, result);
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

void ConcludeCreation(const Row& row, Conclusions& conclusions) {
  ConcludePace(row, kCreationPace, kSignUpPace, conclusions);
}

void TradeMarksForRecords(Trial& trial) {
  const IndexSet marked = trial.catalog().inventory().marked_by_collation;
  trial.catalog().RecordSchemas(marked);
  trial.Prepare(EachSchema(trial, "Setting the schemas' collation", marked,
                           SetSchemaDefaultsSql(trial.spec()), Send));
}

void BuildCatalog(Trial& trial) {
  Catalog& catalog = trial.catalog();
  if (!catalog.inventory().tables.MissingBelow(trial.spec().tables).empty()) {
    const Phase phase = BeginCreation(trial);
    FinishCreation(trial, phase, trial.Prepare(phase));
  } else if (!catalog.has_census()) {
    FinishTenants(trial, {});
    AddTriggers(trial);
    if (trial.spec().design) TradeMarksForRecords(trial);
    catalog.NoteComplete(trial.spec());
  } else if (catalog.trusts_census()) {
    trial.Conclude({kByCensus, {{"schemas", as::Count(trial.spec().schemas())}}});
  }
  LoadRows(trial);
}

}  // namespace mtbench
