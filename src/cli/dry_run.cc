#include "cli/dry_run.h"

#include <algorithm>

#include "cli/preview.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/preflight.h"
#include "mtbench/experiment/forecast.h"
#include "mtbench/report/summary.h"

namespace mtbench {
namespace {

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
      spec.counts_tenants()
          ? fmt::format("{} of {} and {}", FormatCountOf(spec.schemas(), "tenant"),
                        FormatCountOf(spec.classes()[0].tables, "table"),
                        FormatCountOf(spec.TemplateOf(0).others.size(), "other object"))
          : fmt::format("{} of shape {} in {}", FormatCountOf(spec.tables, spec.engine + " table"),
                        spec.shape(), FormatCountOf(spec.schemas(), "schema"));
  const bool is_guess = spec.AnyTemplate(&SchemaTemplate::is_sketch);
  return fmt::format("{}, {} to {};\n{} about {} and {} inodes{}", tables, spec.SchemaName(0),
                     spec.SchemaName(spec.schemas() - 1),
                     is_guess ? "by the script's words, until a server has run it," : "at most",
                     FormatBytes(static_cast<double>(need.bytes)), FormatCount(need.inodes),
                     test.storage().second_server ? ", on two servers" : "");
}

std::vector<Line> DescribeObstacles(const ResolvedCase& test) {
  std::vector<Line> lines;
  try {
    test.asked->Check(test.spec, test.prospect);
    for (const auto& part : test.asked->Parts()) part->CheckOnPaper(test.spec);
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
    statements.push_back(CreateMarkedSchemaSql(spec.TemplateOf(0), server.dialect));
    if (spec.layout == Layout::kGeneral) statements.emplace_back(kCreateTablespaceSql);
    statements.push_back(CreateTableSql(spec, server));
  }
  for (const std::string& sql : test.asked->SampleSql(spec, server)) {
    if (std::count(statements.begin(), statements.end(), sql) == 0) statements.push_back(sql);
  }
  for (std::string& sql : statements) sql = spec.Template(sql).For(0) + ";";
  return Join(statements, "\n");
}

std::vector<Line> DescribeCase(const ResolvedCase& test, const RunSettings& settings,
                               ProspectFinder& prospects) {
  std::vector<Line> lines = {{"Server", DescribeServer(test, settings, prospects)}};
  if (const std::string aim = test.asked->strategy->Aim(); !aim.empty())
    lines.push_back({"Looks for", aim});
  if (test.spec.tables > 0) lines.push_back({"Catalog", DescribeCatalog(test)});
  if (test.traits().finds_size) {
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

// What the case before has too is only named.
std::vector<Line> NewsIn(const std::vector<Line>& lines, const std::vector<Line>& before) {
  std::vector<Line> news;
  std::vector<std::string> same;
  for (const Line& line : lines)
    std::ranges::count(before, line) > 0 ? same.push_back(line.topic) : news.push_back(line);
  if (!same.empty()) news.insert(news.begin(), {"As above", Join(same, ", ")});
  return news;
}

}  // namespace

std::string DescribeDryRun(const Options& options) {
  const RunSettings& settings = options.settings;
  Preview preview(options);
  auto& [prospects, found, is_kept, cases, note] = preview;
  if (const auto& first = cases.front(); found.catalog && first.needs().use != CatalogUse::kNone) {
    if (const auto disagreement = ExplainDisagreement(first.spec, *found.catalog))
      throw Refusal("{}", *disagreement);
  }

  std::string text = fmt::format("Dry run; nothing is changed. {}\n", options.DescribeSize());
  if (note) text += *note + "\n";
  if (is_kept)
    text += "The sandbox has a catalog, whose manifest will decide what the flags leave open.\n";
  std::vector<Line> before;
  for (const ResolvedCase& test : cases) {
    const std::vector<Line> lines = DescribeCase(test, settings, prospects);
    text += fmt::format("\n{}\n{}", test.name.Text(), FormatLines(NewsIn(lines, before)));
    before = lines;
  }
  try {
    const Plan plan =
        MakePlan(cases, settings.repetitions, found, /*may_skip=*/true, [](const TrialOrder&) {});
    for (const auto& [name, reason] : plan.skipped)
      text += fmt::format("\n{} would not run: {}\n", name, reason);
    text += fmt::format(
        "\nThe run would take about {} on a small machine with an SSD. Its disk can change that "
        "several times over.\n",
        FormatRoughDuration(Forecast(plan, settings).total()));
  } catch (const Refusal& refusal) {
    text += fmt::format("\nThe run would be refused: {}\n", refusal.what());
  }
  return Printable(text);
}

}  // namespace mtbench
