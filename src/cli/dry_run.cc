#include "cli/dry_run.h"

#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/preflight.h"
#include "mtbench/experiment/plan.h"
#include "mtbench/experiment/prospect_finder.h"
#include "mtbench/experiment/resolve_cases.h"
#include "mtbench/report/summary.h"

namespace mtbench {
namespace {

// Goes by the manifest alone, and takes no lock.
Standing LookAtOwnServer(const Options& options, ProspectFinder& prospects) {
  const Case& first = options.cases.front();
  Connection connection(options.settings.own_server.value());
  prospects.See(first, ServerInfo(connection));
  const std::optional<CatalogSpec> stored = Manifest(connection, first.catalog.prefix).Read();
  if (!stored) return {};
  return {.catalog = stored, .tables = stored->tables, .extent = stored->tables, .was_found = true};
}

// Only its server could read the manifest, but that has a folder of its own.
bool SeemsToHoldCatalog(const Case& test) {
  std::error_code ignored;
  return test.sandbox.folder &&
         fs::exists(*test.sandbox.folder / "data" / test.catalog.prefix, ignored);
}

std::string DescribeServer(const ResolvedCase& test, const RunSettings& settings,
                           ProspectFinder& prospects) {
  const std::string server = test.prospect.server->dialect.Name();
  if (settings.own_server) return fmt::format("{} at {}", server, settings.own_server->Describe());
  const SandboxSettings& sandbox = test.prospect.sandbox.value();
  return fmt::format("a sandbox of {} ({}) in {},\ndurability {}, {} KiB pages", server,
                     prospects.SurveyOf(*test.asked).program.path.string(),
                     SandboxLocation(sandbox).string(), DurabilityNameOf(sandbox),
                     test.storage().page_size / kKiB);
}

std::string DescribeCatalog(const ResolvedCase& test) {
  const CatalogSpec& spec = test.spec;
  const DiskSpace need = test.footprint();
  const std::string tables =
      spec.has_tenants()
          ? fmt::format("{} tenants of {} tables and {} other objects", FormatCount(spec.schemas()),
                        spec.tables_per_schema, spec.design->others.size())
          : fmt::format("{} {} tables of shape {} in {} schemas", FormatCount(spec.tables),
                        spec.engine, spec.shape.name, FormatCount(spec.schemas()));
  const bool is_guess = spec.design && spec.design->is_sketch();
  return fmt::format("{}, {} to {};\n{} about {} and {} inodes{}", tables, spec.SchemaName(0),
                     spec.SchemaName(spec.schemas() - 1),
                     is_guess ? "by the script's words, until a server has run it," : "at most",
                     FormatBytes(static_cast<double>(need.bytes)), FormatCount(need.inodes),
                     test.storage().second_server ? ", on two servers" : "");
}

std::vector<Line> DescribeObstacles(const ResolvedCase& test) {
  std::vector<Line> lines;
  try {
    test.workload().Check(test.spec, test.prospect);
    Judge(FindMismatches(test.prospect.server->dialect, test.spec), /*force=*/true);
  } catch (const Refusal& refusal) {
    lines.push_back({"Cannot run", refusal.what()});
  }
  if (const auto lack = test.ExplainLackOfRoom()) lines.push_back({"Does not fit", *lack});
  return lines;
}

std::string SampleSqlOf(const ResolvedCase& test) {
  const CatalogSpec& spec = test.spec;
  const ServerInfo& server = *test.prospect.server;
  std::vector<std::string> statements;
  if (spec.tables > 0) {
    statements.push_back(CreateSchemaSql(spec));
    if (spec.layout == Layout::kGeneral) statements.emplace_back(kCreateTablespaceSql);
    statements.push_back(CreateTableSql(spec, server));
  }
  for (const std::string& sql : test.workload().SampleSql(spec, server)) {
    if (std::count(statements.begin(), statements.end(), sql) == 0) statements.push_back(sql);
  }
  for (std::string& sql : statements) sql = spec.Template(sql).For(0) + ";";
  return Join(statements, "\n");
}

std::vector<Line> DescribeCase(const ResolvedCase& test, const RunSettings& settings,
                               ProspectFinder& prospects) {
  std::vector<Line> lines = {{"Server", DescribeServer(test, settings, prospects)}};
  if (const std::string aim = test.workload().Aim(); !aim.empty())
    lines.push_back({"Looks for", aim});
  if (test.spec.tables > 0) lines.push_back({"Catalog", DescribeCatalog(test)});
  if (test.needs().finds_size) {
    const std::string bound = test.most_tables
                                  ? FormatCount(*test.most_tables) + " tables at most"
                                  : "as many tables as the search needs, and the disk holds";
    lines.push_back(
        {"Grows to", bound + ";\na later mode without a size takes the catalog as it is then"});
  }
  for (const Line& obstacle : DescribeObstacles(test)) lines.push_back(obstacle);
  const CpuList& cpus = settings.worker_cpus;
  lines.push_back({"Workers", fmt::format("{}, {}", test.name.threads,
                                          cpus.empty() ? "not pinned"
                                                       : "pinned to CPUs " + FormatCpuList(cpus))});
  lines.push_back({"Sample SQL", SampleSqlOf(test)});
  return lines;
}

}  // namespace

std::string DescribeDryRun(const Options& options) {
  const RunSettings& settings = options.settings;
  ProspectFinder prospects(settings);
  const Standing found = settings.own_server ? LookAtOwnServer(options, prospects) : Standing();
  std::vector<ResolvedCase> cases;
  cases.reserve(options.cases.size());
  for (const Case& test : options.cases) cases.push_back({&test, prospects.Foresee(test)});
  const bool is_kept = !settings.own_server && SeemsToHoldCatalog(options.cases.front());
  for (ResolvedCase& test : cases) {
    if (is_kept) test.prospect.room.reset();
  }
  const std::optional<std::string> note = Resolve(cases, found.catalog, settings);
  if (const auto& first = cases.front(); found.catalog && first.needs().use != CatalogUse::kNone) {
    if (const auto disagreement = ExplainDisagreement(first.spec, *found.catalog))
      throw Refusal("{}", *disagreement);
  }

  std::string text = fmt::format("Dry run; nothing is changed. {}\n", options.DescribeSize());
  if (note) text += *note + "\n";
  if (is_kept)
    text += "The sandbox has a catalog, whose manifest will decide what the flags leave open.\n";
  for (const ResolvedCase& test : cases) {
    text += fmt::format("\n{}\n{}", test.name.Text(),
                        FormatLines(DescribeCase(test, settings, prospects)));
  }
  try {
    const Plan plan =
        MakePlan(cases, settings.repetitions, found, /*may_skip=*/true, [](const TrialOrder&) {});
    for (const auto& [name, reason] : plan.skipped)
      text += fmt::format("\n{} would not run: {}\n", name, reason);
  } catch (const Refusal& refusal) {
    text += fmt::format("\nThe run would be refused: {}\n", refusal.what());
  }
  return Printable(text);
}

}  // namespace mtbench
