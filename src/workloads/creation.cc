#include "mtbench/workloads/creation.h"

#include "mtbench/base/disk.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/observe/growth_per_table.h"
#include "mtbench/workloads/orphan_folders.h"

namespace mtbench {

namespace {

// In a pass of their own over all tables, so that a killed run leaves none without.
void AddTriggers(Bench& bench) {
  if (const auto sql = TriggerSqlOf(bench.spec().shape)) {
    bench.Prepare(EachTable(bench, "Adding triggers", IndexSet::FirstOf(bench.spec().tables), *sql,
                            SendUnless(ErrorKind::kAlreadyExists)));
  }
}

// Claims the catalog and makes its missing schemas and tablespaces, then gives the phase that makes
// its missing tables.
Phase BeginCreation(Bench& bench, const WalkOptions& options = {}) {
  const CatalogSpec& spec = bench.spec();
  const Inventory present = bench.catalog().inventory();
  IndexSet missing = present.tables.MissingBelow(spec.tables);
  if (!missing.empty()) {
    RemoveOrphanFolders(bench);
    bench.catalog().Claim(spec, bench.globals());
    bench.catalog().Changed();
  }
  // What a killed run had in flight can still appear after the inventory was taken.
  const TableAction create = SendUnless(ErrorKind::kAlreadyExists);
  bench.Prepare(EachSchema(bench, "Creating schemas", present.schemas.MissingBelow(spec.schemas()),
                           kCreateSchemaSql, create));
  if (spec.layout == Layout::kGeneral) {
    bench.Prepare(EachSchema(bench, "Creating tablespaces",
                             present.tablespaces.MissingBelow(spec.schemas()), kCreateTablespaceSql,
                             create));
  }
  Phase phase = EachTable(bench, "Creating tables", std::move(missing),
                          CreateTableSql(spec, bench.server().dialect), create, options);
  phase.fills_disk = true;
  return phase;
}

LayoutEvidence FinishCreation(Bench& bench, const Phase& phase, const Measurement& measured) {
  // Only a name that turned out to be taken could be a view's.
  const bool made_all = measured.operations == phase.operations;
  const LayoutEvidence evidence = bench.catalog().VerifyComplete(
      bench.spec(), made_all ? Listing::kNames : Listing::kNamesAndTypes);
  AddTriggers(bench);
  return evidence;
}

}  // namespace

Result& MeasureCreation(Bench& bench, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers) {
  Phase phase = BeginCreation(bench, options);
  phase.name = phase_name;
  phase.observers.push_back(ObserveGrowthPerTable(bench.local()));
  ObserveAsUsual(bench, phase, options);
  phase.observers.insert(phase.observers.end(), observers.begin(), observers.end());
  Result& result = bench.Measure(phase);
  const LayoutEvidence evidence = FinishCreation(bench, phase, result.measurement);
  if (const auto& folder = bench.local().data_folder; folder && FileSystem(*folder).InMemory()) {
    bench.Warn(
        "the data is in memory (tmpfs), where syncs cost nothing; whatever the settings claim, "
        "this is no durable run");
  }

  const CatalogSpec& spec = bench.spec();
  const uint64_t existing = spec.tables - result.measurement.operations;
  result.counters["tables_existing"] = static_cast<double>(existing);
  std::string text = fmt::format("the server lists all {} tables: {}, shape {}",
                                 FormatCount(spec.tables), spec.engine, spec.shape.name);
  text += evidence == LayoutEvidence::kFromServer
              ? ", layout " + kLayouts.Name(spec.layout)
              : "\nnot checked: the layout of each, which needs the PROCESS privilege";
  if (existing > 0)
    text += fmt::format("\n{} were there already, and do not count", FormatCount(existing));
  result.findings.push_back({"Checked", text});
  return result;
}

void BuildCatalog(Bench& bench) {
  if (bench.catalog().inventory().tables.MissingBelow(bench.spec().tables).empty())
    return AddTriggers(bench);
  const Phase phase = BeginCreation(bench);
  FinishCreation(bench, phase, bench.Prepare(phase));
}

}  // namespace mtbench
