#include "mtbench/run/dry_run.h"

#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/footprint.h"
#include "mtbench/catalog/sql_template.h"
#include "mtbench/report/summary.h"
#include "mtbench/run/naming.h"
#include "mtbench/run/sandbox_plan.h"

namespace mtbench {
namespace {

// What is known of a case's server without starting or changing anything.
struct Prospect {
  Storage storage;
  CatalogSpec spec;
  std::vector<Finding> findings;
};

Prospect LookAtOwnServer(const Endpoint& endpoint, const Case& test) {
  Connection connection(endpoint);
  const ServerInfo server(connection);
  const auto stored = Manifest(connection, test.catalog.prefix).Read();
  return {{server.dialect, server.page_size(), server.settings.IsOn("log_bin")},
          stored ? test.catalog.Within(*stored)
                 : test.catalog.ForNewCatalog(test.workload->DefaultTables(&server), Layout::kFile),
          {{"Server", fmt::format("{} at {}", server.dialect.Name(), endpoint.Describe())}}};
}

Prospect LookAtSandbox(const Case& test) {
  const SandboxPlan sandbox(test, /*force=*/true);
  const Dialect& dialect = sandbox.program.dialect;
  Prospect prospect{
      {dialect, sandbox.page_size, HasBinaryLog(test.sandbox.durability, dialect)},
      test.catalog.ForNewCatalog(test.workload->DefaultTables(nullptr), sandbox.auto_layout),
      {{"Server",
        fmt::format("a sandbox of {} ({}) in {},\ndurability {}, {} KiB pages", dialect.Name(),
                    sandbox.program.path.string(), SandboxLocation(test.sandbox).string(),
                    kDurabilities.Name(test.sandbox.durability), sandbox.page_size / kKiB)}}};
  if (sandbox.note) prospect.findings.push_back({"Note", *sandbox.note});
  const DiskSpace usable = FileSystem(SandboxLocation(test.sandbox)).Usable();
  if (const auto lack = ExplainLackOfSpace(prospect.spec, prospect.spec.tables, prospect.storage,
                                           usable, {true, true})) {
    prospect.findings.push_back({"Does not fit", *lack});
  }
  return prospect;
}

std::string DescribeCase(const Plan& plan, const Case& test) {
  auto [storage, spec, findings] =
      plan.own_server ? LookAtOwnServer(*plan.own_server, test) : LookAtSandbox(test);
  std::vector<std::string> statements;
  if (test.mode->catalog_use != CatalogUse::kNone && spec.tables > 0) {
    const DiskSpace need = EstimateFootprint(spec, spec.tables, storage);
    findings.push_back(
        {"Catalog",
         fmt::format(
             "{} {} tables of shape {} in {} schemas, {} to {};\nat most about {} and {} inodes",
             FormatCount(spec.tables), spec.engine, spec.shape.name, FormatCount(spec.schemas()),
             spec.SchemaName(0), spec.SchemaName(spec.schemas() - 1),
             FormatBytes(static_cast<double>(need.bytes)), FormatCount(need.inodes))});
    if (!storage.dialect.Supports(spec.layout))
      findings.push_back({"Cannot run", "this server has no such layout"});
    statements.emplace_back(kCreateSchemaSql);
    if (spec.layout == Layout::kGeneral) statements.emplace_back(kCreateTablespaceSql);
    statements.push_back(CreateTableSql(spec, storage.dialect));
  }
  for (const std::string& sql : test.workload->SampleSql(spec, storage.dialect)) {
    if (std::count(statements.begin(), statements.end(), sql) == 0) statements.push_back(sql);
  }
  for (std::string& sql : statements) sql = SqlTemplate(spec, sql).For(0) + ";";
  findings.push_back(
      {"Workers", fmt::format("{}, {}", test.threads,
                              plan.worker_cpus.empty()
                                  ? "not pinned"
                                  : "pinned to CPUs " + FormatCpuList(plan.worker_cpus))});
  findings.push_back({"Sample SQL", Join(statements, "\n")});
  return fmt::format("\n{}\n{}", RowName(test, "", RowLabels(test, spec)),
                     FormatFindings(findings));
}

}  // namespace

std::string DescribePlan(const Plan& plan) {
  std::string text = fmt::format("Dry run; nothing is changed. {}\n", plan.DescribeSize());
  for (const Case& test : plan.cases) text += DescribeCase(plan, test);
  return Printable(text);
}

}  // namespace mtbench
