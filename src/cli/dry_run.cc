#include <regex>

#include "cli/printouts.h"
#include "mtbench/experiment/experiment.h"
#include "mtbench/experiment/server_supply.h"
#include "mtbench/report/summary.h"

namespace mtbench {
namespace {

// Goes by the manifest alone, and takes no lock.
CatalogState LookAtOwnServer(const Options& options, ServerSurvey& survey) {
  const Case& first = options.cases.front();
  Connection connection(options.settings.own_server.value());
  survey.See(first, ServerInfo(connection));
  const std::optional<CatalogSpec> stored = Manifest(connection, first.catalog.prefix).Read();
  if (!stored) return {};
  return {.catalog = stored, .tables = stored->tables, .extent = stored->tables, .was_found = true};
}

// The cases of a run, as far as they can be told without starting or changing anything.
struct Preview {
  // Borrows `options`. Throws Refusal.
  explicit Preview(const Options& options) : survey(options.settings) {
    const RunSettings& settings = options.settings;
    if (settings.own_server) found = LookAtOwnServer(options, survey);
    // Only its server could read the manifest, but that has a folder of its own.
    const Case& first = options.cases.front();
    is_kept = first.sandbox.folder && Exists(*first.sandbox.folder / "data" / first.catalog.prefix);
    cases.reserve(options.cases.size());
    for (const Case& test : options.cases) {
      cases.push_back({&test, survey.FactsFor(test)});
      if (is_kept) cases.back().facts.room.reset();
    }
    note = Resolve(cases, found.catalog, settings);
  }

  ServerSurvey survey;
  CatalogState found;
  bool is_kept = false;  // Whether a sandbox has a catalog, which could not be looked at.
  std::vector<ResolvedCase> cases;
  std::optional<std::string> note;
};

std::regex CompileFilter(const std::string& pattern) {
  try {
    return std::regex(pattern, std::regex::extended);
  } catch (const std::regex_error& error) {
    throw UsageError("--benchmark_filter takes a POSIX extended regular expression: {}",
                     error.what());
  }
}

// For each case, a number that only its partner in a pair has too.
std::vector<size_t> NumberComparisons(const std::vector<Case>& cases) {
  std::array<size_t, 2> so_far{};
  return Map(cases, [&](const Case& test) { return so_far.at(test.side)++; });
}

std::string DescribeServer(const ResolvedCase& test, const RunSettings& settings,
                           ServerSurvey& survey) {
  const std::string server = test.facts.server->dialect.Name();
  if (settings.own_server) return fmt::format("{} at {}", server, settings.own_server->Describe());
  const SandboxSettings& sandbox = test.facts.sandbox.value();
  return fmt::format("a sandbox of {} ({}) in {},\ndurability {}, {} KiB pages", server,
                     survey.SurveyOf(*test.asked).program.path.string(),
                     SandboxLocation(sandbox).string(), DurabilityNameOf(sandbox),
                     test.storage().page_size / kKiB);
}

std::string DescribeTenants(const CatalogSpec& spec) {
  const std::vector<uint64_t> counts = spec.CountClasses(spec.schemas());
  Strings lines;
  for (size_t i = 0; i < counts.size(); ++i) {
    const TenantClass& each = spec.classes()[i];
    lines.push_back(fmt::format("{}{} of {}", FormatCountOf(counts[i], "tenant"),
                                counts.size() > 1 ? " (" + each.name + ")" : "",
                                each.contents->InWords()));
  }
  return Join(lines, ";\n");
}

std::string DescribeCatalog(const ResolvedCase& test) {
  const CatalogSpec& spec = test.spec;
  const DiskSpace need = test.footprint();
  const std::string tables =
      spec.counts_tenants()
          ? DescribeTenants(spec)
          : fmt::format("{} of shape {} in {}", FormatCountOf(spec.tables, spec.engine + " table"),
                        spec.shape(), FormatCountOf(spec.schemas(), "schema"));
  const bool is_guess = spec.AnyTemplate(&SchemaTemplate::is_guessed);
  return fmt::format("{}, {} to {};\n{} about {} and {} inodes{}", tables, spec.SchemaName(0),
                     spec.SchemaName(spec.schemas() - 1),
                     is_guess ? "by the script's words, until a server has run it," : "at most",
                     FormatBytes(need.bytes), FormatCount(need.inodes),
                     test.storage().second_server ? ", on two servers" : "");
}

std::vector<Line> DescribeObstacles(const ResolvedCase& test) {
  std::vector<Line> lines;
  try {
    test.asked->Check(test.spec, test.facts);
    for (const auto& part : test.asked->Parts()) part->CheckOnPaper(test.spec);
    Judge(FindMismatches(test.facts.server->dialect, test.spec), /*force=*/true);
  } catch (const Refusal& refusal) {
    lines.push_back({"Cannot run", refusal.what()});
  }
  if (const auto lack = test.ExplainLackOfRoom()) lines.push_back({"Does not fit", *lack});
  return lines;
}

std::string SampleSqlOf(const ResolvedCase& test) {
  const CatalogSpec& spec = test.spec;
  const ServerInfo& server = *test.facts.server;
  Strings statements;
  if (spec.tables > 0) {
    statements.push_back(CreateMarkedSchemaSql(spec.TemplateOf(0), server.dialect));
    if (spec.layout == Layout::kGeneral) statements.emplace_back(kCreateTablespaceSql);
    statements.push_back(CreateTableSql(spec, server));
  }
  Extend(statements, test.asked->SampleSql(spec));

  for (std::string& sql : statements) sql = spec.Template(sql).For(0) + ";";
  return Join(statements, "\n");
}

std::vector<Line> DescribeCase(const ResolvedCase& test, const RunSettings& settings,
                               ServerSurvey& survey) {
  std::vector<Line> lines = {{"Server", DescribeServer(test, settings, survey)}};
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
  Extend(lines, DescribeObstacles(test));
  const CpuList& cpus = settings.worker_cpus;
  lines.push_back({"Workers", fmt::format("{}, {}", test.name.threads,
                                          cpus.empty() ? "not pinned"
                                                       : "pinned to CPUs " + FormatCpuList(cpus))});
  if (test.asked->ranks > 1) lines.back().text += fmt::format(", on {} ranks", test.asked->ranks);
  if (const std::optional<Address> via = test.asked->via())
    lines.push_back({"Proxy", Endpoint().At(*via).Describe()});
  lines.push_back({"Sample SQL", SampleSqlOf(test)});
  return lines;
}

// What the case before has too is only named.
std::vector<Line> NewsIn(const std::vector<Line>& lines, const std::vector<Line>& before) {
  std::vector<Line> news;
  Strings same;
  for (const Line& line : lines)
    Includes(before, line) ? same.push_back(line.topic) : news.push_back(line);
  if (!same.empty()) news.insert(news.begin(), {"As above", Join(same, ", ")});
  return news;
}

}  // namespace

std::string ListCases(const Options& options) {
  std::string text;
  for (const ResolvedCase& test : Preview(options).cases) text += test.name.Text() + "\n";
  return Printable(text);
}

void FilterCases(const std::string& pattern, Options& options) {
  if (pattern.empty() || pattern == "all") return;  // As in Google Benchmark.
  const bool is_negative = pattern.starts_with('-');
  const std::regex expression = CompileFilter(pattern.substr(is_negative ? 1 : 0));
  const std::vector<size_t> numbers = NumberComparisons(options.cases);
  const Preview preview(options);
  std::set<size_t> matching;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (std::regex_search(preview.cases[i].name.Text(), expression)) matching.insert(numbers[i]);
  }
  std::vector<Case> kept;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (matching.contains(numbers[i]) != is_negative) kept.push_back(options.cases[i]);
  }
  if (kept.empty())
    throw UsageError(
        "--benchmark_filter leaves no case, such as {}; --benchmark_list_tests names them",
        preview.cases.front().name.Text());
  options.cases = std::move(kept);
}

std::string DescribeDryRun(const Options& options) {
  const RunSettings& settings = options.settings;
  Preview preview(options);
  auto& [survey, found, is_kept, cases, note] = preview;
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
    const std::vector<Line> lines = DescribeCase(test, settings, survey);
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
