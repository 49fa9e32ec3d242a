#include "mtbench/experiment/planner.h"

#include "mtbench/experiment/trial_checks.h"

namespace mtbench {
namespace {

using Names = std::vector<std::string>;

bool AreDistinct(const Names& names) {
  return std::set(names.begin(), names.end()).size() == names.size();
}

// `name` gets one case for each value of the label.
void Shorten(std::vector<ResolvedCase>& cases, const std::string& key,
             const std::function<Names(const std::vector<const ResolvedCase*>&)>& name) {
  std::vector<const ResolvedCase*> examples;
  std::map<std::string, size_t> places;
  for (const ResolvedCase& test : cases) {
    const std::string value = FindLabel(test.name.varied, key);
    if (!value.empty() && places.try_emplace(value, examples.size()).second)
      examples.push_back(&test);
  }
  if (examples.empty()) return;
  Names names = name(examples);
  if (!AreDistinct(names)) {
    for (size_t i = 0; i < names.size(); ++i) names[i] += fmt::format("-{}", i + 1);
  }
  for (ResolvedCase& test : cases)
    test.name.shortened.emplace_back(key, names[places.at(FindLabel(test.name.varied, key))]);
}

Names NamePrograms(const std::vector<const ResolvedCase*>& cases) {
  Names versions;
  std::vector<fs::path> programs;
  for (const ResolvedCase* test : cases) {
    versions.push_back(Split(test->prospect.server->dialect.Name(), ' ').back());
    programs.push_back(test->asked->sandbox.program.value());
  }
  const Names places = DistinguishPaths(programs);
  return AreDistinct(versions) || !AreDistinct(places) ? versions : places;
}

Names NameParents(const std::vector<const ResolvedCase*>& cases) {
  std::vector<fs::path> parents;
  parents.reserve(cases.size());
  for (const ResolvedCase* test : cases) parents.push_back(test->asked->sandbox.parent.value());
  return DistinguishPaths(parents);
}

// Gives the cases short forms of the labels that are paths. A program goes by its version, if that
// tells it from the others.
void ShortenLabels(std::vector<ResolvedCase>& cases) {
  Shorten(cases, "mysqld", NamePrograms);
  Shorten(cases, "sandbox-parent", NameParents);
}

bool HasAutomaticLayout(const ResolvedCase& test) {
  const CatalogRequest& request = test.asked->catalog;
  return test.needs().use != CatalogUse::kNone && !request.layout && !request.implied_layout &&
         (!request.engine || EqualsIgnoreCase(*request.engine, kInnoDb));
}

// The catalog that a case works on if it does not start one.
const CatalogSpec* InheritedBy(const ResolvedCase& test, const ResolvedCase* before,
                               const std::optional<CatalogSpec>& found) {
  const CatalogUse use = test.needs().use;
  if (use == CatalogUse::kBorrows) return nullptr;
  if (before == nullptr) return found ? &*found : nullptr;

  if (before->needs().drops_tables()) return nullptr;
  const auto name_of = [](const ResolvedCase& each) {
    return each.traits().shape ? each.traits().shape->shape : "";
  };
  const bool fits = use == CatalogUse::kUses && name_of(test) == name_of(*before);
  return fits || use == CatalogUse::kDrops ? &before->spec : nullptr;
}

// The size that was asked for is only a bound. The case begins with what is there, or one tenant.
void StartSmall(ResolvedCase& test, const CatalogSpec* inherited) {
  CatalogSpec& spec = test.spec;
  if (test.asked->catalog.has_size()) test.most_tables = spec.tables;
  spec.tables =
      inherited != nullptr ? inherited->tables : std::min(spec.tables, spec.FirstTableOf(1));
}

void ChooseCatalogs(std::vector<ResolvedCase>& cases, const std::optional<CatalogSpec>& found,
                    Layout automatic) {
  uint64_t least_tables = 0;
  for (const ResolvedCase& test : cases)
    least_tables = std::max(least_tables, test.asked->LeastTables());

  const ResolvedCase* before = nullptr;
  for (ResolvedCase& test : cases) {
    if (test.needs().use == CatalogUse::kNone) continue;
    if (before != nullptr && before->asked->varied != test.asked->varied) before = nullptr;
    CatalogRequest request = test.asked->catalog;
    if (test.studied) request.contents = test.studied;
    const CatalogSpec* inherited = InheritedBy(test, before, found);
    if (inherited != nullptr) {
      test.spec = request.Within(*inherited);
    } else {
      const uint64_t tables = test.asked->strategy->DefaultTables(test.prospect.server.get());
      const bool stands_apart = test.traits().shape || test.needs().use == CatalogUse::kDrops;
      test.spec = request.ForNewCatalog(stands_apart ? tables : std::max(tables, least_tables),
                                        HasAutomaticLayout(test) ? automatic : Layout::kFile);
    }
    if (test.traits().finds_size) StartSmall(test, inherited);
    test.continues = std::exchange(before, &test) != nullptr;
  }
}

std::optional<std::string> MakeDenseIfNeeded(std::vector<ResolvedCase>& cases) {
  const auto cramped = std::ranges::find_if(cases, [](const ResolvedCase& test) {
    return test.prospect.room && HasAutomaticLayout(test) &&
           !test.prospect.room->Holds(test.footprint());
  });
  if (cramped == cases.end()) return std::nullopt;
  const DiskSpace need = cramped->footprint();

  ChooseCatalogs(cases, std::nullopt, kDensestLayout);
  for (ResolvedCase& test : cases) {
    std::optional<uint64_t>& page_size = test.prospect.sandbox.value().page_size;
    page_size = page_size.value_or(kDensestPageSize);
  }
  return fmt::format(
      "A file per table would take about {} and {} inodes, more than the disk has to spare ({}), "
      "so the layout is '{}' with {} KiB pages.",
      FormatBytes(static_cast<double>(need.bytes)), FormatCount(need.inodes),
      FormatBytes(static_cast<double>(cramped->prospect.room->bytes)),
      kLayouts.Name(kDensestLayout), cramped->storage().page_size / kKiB);
}

constexpr auto kDenseLayout = WarningKind("dense_layout", "{reason}");

}  // namespace

Names DistinguishPaths(const std::vector<fs::path>& paths) {
  std::vector<Names> parts;
  for (const fs::path& path : paths)
    std::erase(parts.emplace_back(Split(path.string(), '/')), std::string());
  const auto all_share = [&](const auto& part_of) {
    return std::ranges::all_of(parts, [&](const Names& each) {
      return each.size() > 1 && part_of(each) == part_of(parts.front());
    });
  };
  while (all_share([](const Names& each) { return each.front(); })) {
    for (Names& each : parts) each.erase(each.begin());
  }
  while (all_share([](const Names& each) { return each.back(); })) {
    for (Names& each : parts) each.pop_back();
  }
  Names names;
  for (const Names& each : parts) names.push_back(Join(each, "_"));
  return names;
}

std::optional<std::string> Resolve(std::vector<ResolvedCase>& cases,
                                   const std::optional<CatalogSpec>& found,
                                   const RunSettings& settings) {
  ChooseCatalogs(cases, found, Layout::kFile);
  std::optional<std::string> note = found ? std::nullopt : MakeDenseIfNeeded(cases);

  for (ResolvedCase& test : cases) test.name = test.asked->NameFor(test.spec);
  ShortenLabels(cases);

  std::set<std::string> names;
  for (ResolvedCase& test : cases) {
    // Other rows keep the long forms, by which stored results know them.
    if (settings.pairing)
      test.name.varied = InShort(test.name.varied, std::exchange(test.name.shortened, {}));
    if (auto& sandbox = test.prospect.sandbox) {
      sandbox->page_size = test.storage().page_size;
      test.data_kind = DataKindOf(*sandbox, test.prospect.server->dialect);
    }
    if (!names.insert(test.name.Text()).second)
      throw UsageError(
          "two values of a list both give the case {}; to repeat it, use --benchmark_repetitions",
          test.name.Text());
  }
  return note;
}

Planner::Planner(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab,
                 Listener& listener)
    : cases_(cases),
      settings_(settings),
      lab_(lab),
      listener_(listener),
      may_skip_(cases.size() > 1 && !settings.pairing &&
                std::ranges::all_of(
                    cases, [&](const Case& each) { return each.mode == cases.front().mode; })) {}

void Planner::Prepare() {
  const auto began = Clock::now();
  try {
    AskServers();
  } catch (const std::exception& error) {
    if (ChangesNothing(error)) throw;
    const CaseName name = cases_.front().LikelyName();
    TrialReport report{.name = name.Text()};
    ShowFailure(report, name, began, error);
    listener_.Add(std::move(report));
    throw;
  }
  for (const Skip& skip : plan_.skipped) listener_.Add(skip);
}

void Planner::AskServers() {
  found_ = lab_.FindCatalog(cases_);
  const auto check = [&](const TrialOrder& order) {
    CheckProspect(order, settings_.force);
    lab_.Check(order);
  };
  // A draft refuses what it can before a sandbox is made or a script is run, and shows which
  // servers to ask.
  MakePlanWith(check);
  if (plan_.trials.empty()) return;
  for (const ResolvedCase& test : resolved_) {
    const bool size_is_open = !test.asked->catalog.has_size() && !found_.catalog && !test.continues;
    if (size_is_open && test.traits().sized_by_server) lab_.Visit(test);
  }
  lab_.Visit(*plan_.trials.front().test);
  StudyScripts();

  MakePlanWith([&](const TrialOrder& order) {
    check(order);
    lab_.Rehearse(order);
    for (const auto& part : order.test->asked->Parts()) part->CheckOnPaper(order.test->spec);
  });
}

void Planner::StudyScripts() {
  const auto is_due = [](const TrialOrder& order) {
    const CatalogSpec& spec = order.test->spec;
    return order.repetition == 0 && spec.tables > 0 && spec.AnyTemplate(&SchemaTemplate::is_sketch);
  };
  // Backwards, so that the server that runs first is the one left running.
  for (const TrialOrder& order : std::vector(plan_.trials.rbegin(), plan_.trials.rend())) {
    try {
      if (is_due(order)) studied_[order.test->asked] = lab_.Study(*order.test);
    } catch (const Refusal& refusal) {
      if (!may_skip_) throw;
      rejections_[order.test->asked] = refusal.what();
    }
  }
}

void Planner::MakePlanWith(const TrialCheck& check) {
  std::vector<Skip> without_server;
  resolved_.clear();
  for (const Case& test : cases_) {
    try {
      if (rejections_.contains(&test)) throw Refusal("{}", rejections_.at(&test));
      resolved_.push_back(
          {&test, lab_.Foresee(test), studied_.contains(&test) ? studied_.at(&test) : nullptr});
    } catch (const Refusal& refusal) {
      if (!may_skip_) throw;
      without_server.push_back({test.LikelyName().Text(), refusal.what()});
    }
  }
  const std::optional<std::string> note = Resolve(resolved_, found_.catalog, settings_);
  plan_ = MakePlan(resolved_, settings_.repetitions, found_, may_skip_, check);

  plan_.skipped.insert(plan_.skipped.begin(), without_server.begin(), without_server.end());
  if (note && !std::exchange(told_of_density_, true)) listener_.Warn(Because(kDenseLayout, *note));
}

}  // namespace mtbench
