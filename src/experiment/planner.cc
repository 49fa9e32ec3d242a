#include "mtbench/experiment/experiment.h"

namespace mtbench {
namespace {

bool AreDistinct(const Strings& names) {
  return std::set(names.begin(), names.end()).size() == names.size();
}

// Gives the cases a short form of a label that is a path. `name` gets one case for each value.
void Shorten(std::vector<ResolvedCase>& cases, const std::string& key,
             const std::function<Strings(const std::vector<const ResolvedCase*>&)>& name) {
  std::vector<const ResolvedCase*> examples;
  std::map<std::string, size_t> places;
  for (const ResolvedCase& test : cases) {
    const std::string value = FindLabel(test.name.varied, key);
    if (!value.empty() && places.try_emplace(value, examples.size()).second)
      examples.push_back(&test);
  }
  if (examples.empty()) return;
  Strings names = name(examples);
  if (!AreDistinct(names)) {
    for (size_t i = 0; i < names.size(); ++i) names[i] += fmt::format("-{}", i + 1);
  }
  for (ResolvedCase& test : cases)
    test.name.shortened.emplace_back(key, names[places.at(FindLabel(test.name.varied, key))]);
}

// By their versions, if those tell them apart.
Strings NamePrograms(const std::vector<const ResolvedCase*>& cases) {
  Strings versions;
  std::vector<fs::path> programs;
  for (const ResolvedCase* test : cases) {
    versions.push_back(Split(test->facts.server->dialect.Name(), ' ').back());
    programs.push_back(test->asked->sandbox.program.value());
  }
  const Strings places = DistinguishPaths(programs);
  return AreDistinct(versions) || !AreDistinct(places) ? versions : places;
}

Strings NameParents(const std::vector<const ResolvedCase*>& cases) {
  return DistinguishPaths(
      Map(cases, [](auto* test) { return test->asked->sandbox.parent.value(); }));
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
  const uint64_t fewest = spec.FirstTableOf(std::max<uint64_t>(test.needs().least_tenants, 1));
  spec.tables = inherited != nullptr ? inherited->tables : std::min(spec.tables, fewest);
}

// Enough tenants for a rate of sign-ups, and few enough to take seconds however large they are.
void KeepToFewTenants(CatalogSpec& spec, const CatalogSpec* inherited) {
  constexpr uint64_t kFewTables = 500;
  constexpr uint64_t kFewBytes = 256 * kMiB;
  uint64_t tenants = 0;
  for (uint64_t bytes = 0; bytes < kFewBytes && spec.FirstTableOf(tenants) < kFewTables; ++tenants)
    bytes += spec.TemplateOf(tenants).original_bytes();
  spec.tables =
      inherited != nullptr ? inherited->tables : std::min(spec.tables, spec.FirstTableOf(tenants));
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
    if (!test.introspected.empty()) request.classes = test.introspected;
    const CatalogSpec* inherited = InheritedBy(test, before, found);
    if (inherited != nullptr) {
      test.spec = request.Within(*inherited);
    } else {
      const uint64_t tables =
          request.DefaultTables(test.asked->strategy->DefaultTables(test.facts.server.get()));
      const bool stands_apart = test.traits().shape || test.needs().use == CatalogUse::kDrops;
      test.spec = request.ForNewCatalog(stands_apart ? tables : std::max(tables, least_tables),
                                        HasAutomaticLayout(test) ? automatic : Layout::kFile);
    }
    if (test.asked->builds_few) KeepToFewTenants(test.spec, inherited);
    if (test.traits().finds_size) StartSmall(test, inherited);
    test.continues = std::exchange(before, &test) != nullptr;
  }
}

std::optional<std::string> MakeDenseIfNeeded(std::vector<ResolvedCase>& cases) {
  const ResolvedCase* cramped = FirstWhere(cases, [](const ResolvedCase& test) {
    return test.facts.room && HasAutomaticLayout(test) && !test.facts.room->Holds(test.footprint());
  });
  if (cramped == nullptr) return std::nullopt;
  const DiskSpace need = cramped->footprint();

  ChooseCatalogs(cases, std::nullopt, kDensestLayout);
  for (ResolvedCase& test : cases) {
    std::optional<uint64_t>& page_size = test.facts.sandbox.value().page_size;
    page_size = page_size.value_or(kDensestPageSize);
  }
  return fmt::format(
      "A file per table would take about {} and {} inodes, more than the disk has to spare ({}), "
      "so the layout is '{}' with {} KiB pages.",
      FormatBytes(need.bytes), FormatCount(need.inodes), FormatBytes(cramped->facts.room->bytes),
      kLayouts.Name(kDensestLayout), cramped->storage().page_size / kKiB);
}

constexpr auto kDenseLayout = WarningKind("dense_layout", "{reason}");

class Planner {
 public:
  Planner(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab)
      : cases_(cases), settings_(settings), lab_(lab) {
    const auto has_first_mode = [&](const Case& each) { return each.mode == cases.front().mode; };
    run_.may_skip =
        cases.size() > 1 && !settings.pairing && std::ranges::all_of(cases, has_first_mode);
    run_.found = lab.FindCatalog(cases);
  }

  RunPlan Run(Listener& listener) && {
    const auto check = [&](const TrialOrder& order) {
      CheckFacts(order, settings_.force);
      lab_.Check(order);
    };
    // A first plan refuses what it can before anything runs, and shows which servers to ask.
    MakePlanWith(check);
    if (run_.plan.trials.empty()) return std::move(run_);

    for (const ResolvedCase& test : run_.cases) {
      const bool size_is_open =
          !test.asked->catalog.has_size() && !run_.found.catalog && !test.continues;
      if (size_is_open && test.traits().sized_by_server) lab_.Visit(test);
    }
    lab_.Visit(*run_.plan.trials.front().test);
    IntrospectScripts();
    MakePlanWith([&](const TrialOrder& order) {
      check(order);
      lab_.Rehearse(order);
      for (const auto& part : order.test->asked->Parts()) part->CheckOnPaper(order.test->spec);
    });
    if (why_dense_) listener.Warn(kDenseLayout("reason"_a = *why_dense_));
    return std::move(run_);
  }

 private:
  void IntrospectScripts() {
    // Backwards, so that the server that runs first is the one left running.
    for (const TrialOrder& order :
         std::vector(run_.plan.trials.rbegin(), run_.plan.trials.rend())) {
      const CatalogSpec& spec = order.test->spec;
      try {
        if (order.repetition == 0 && spec.tables > 0 &&
            spec.AnyTemplate(&SchemaTemplate::is_guessed))
          introspected_[order.test->asked] = lab_.Introspect(*order.test);
      } catch (const Refusal& refusal) {
        if (!run_.may_skip) throw;
        rejections_[order.test->asked] = refusal.what();
      }
    }
  }

  void MakePlanWith(const TrialCheck& check) {
    std::vector<Skip> skipped;
    run_.cases.clear();
    for (const Case& test : cases_) {
      try {
        if (rejections_.contains(&test)) throw Refusal("{}", rejections_.at(&test));
        run_.cases.push_back({&test, lab_.FactsFor(test), introspected_[&test]});
      } catch (const Refusal& refusal) {
        if (!run_.may_skip) throw;
        skipped.push_back({test.LikelyName().Text(), refusal.what()});
      }
    }
    // Once dense, a run stays so: its server has small pages by now, with which files might fit.
    const std::optional<std::string> note = Resolve(run_.cases, run_.found.catalog, settings_,
                                                    why_dense_ ? kDensestLayout : Layout::kFile);
    if (!why_dense_) why_dense_ = note;
    run_.plan = MakePlan(run_.cases, settings_.repetitions, run_.found, run_.may_skip, check);
    run_.plan.skipped.insert(run_.plan.skipped.begin(), skipped.begin(), skipped.end());
  }

  const std::vector<Case>& cases_;
  const RunSettings& settings_;
  Lab& lab_;
  RunPlan run_;
  std::optional<std::string> why_dense_;
  std::map<const Case*, std::vector<TenantClass>> introspected_;
  std::map<const Case*, std::string> rejections_;  // Of their scripts.
};

}  // namespace

Strings DistinguishPaths(const std::vector<fs::path>& paths) {
  std::vector<Strings> parts;
  for (const fs::path& path : paths)
    std::erase(parts.emplace_back(Split(path.string(), '/')), std::string());
  const auto all_share = [&](const auto& part_of) {
    return std::ranges::all_of(parts, [&](const Strings& each) {
      return each.size() > 1 && part_of(each) == part_of(parts.front());
    });
  };
  while (all_share([](const Strings& each) { return each.front(); })) {
    for (Strings& each : parts) each.erase(each.begin());
  }
  while (all_share([](const Strings& each) { return each.back(); })) {
    for (Strings& each : parts) each.pop_back();
  }
  return Map(parts, [](const Strings& each) { return Join(each, "_"); });
}

std::optional<std::string> Resolve(std::vector<ResolvedCase>& cases,
                                   const std::optional<CatalogSpec>& found,
                                   const RunSettings& settings, Layout automatic) {
  ChooseCatalogs(cases, found, automatic);
  std::optional<std::string> note = found ? std::nullopt : MakeDenseIfNeeded(cases);

  for (ResolvedCase& test : cases) test.name = test.asked->NameFor(test.spec);
  Shorten(cases, "mysqld", NamePrograms);
  Shorten(cases, "sandbox-parent", NameParents);

  std::set<std::string> names;
  for (ResolvedCase& test : cases) {
    // Other rows keep the long forms, by which stored results know them.
    if (settings.pairing)
      test.name.varied = InShort(test.name.varied, std::exchange(test.name.shortened, {}));
    if (auto& sandbox = test.facts.sandbox) {
      sandbox->page_size = test.storage().page_size;
      test.data_kind = DataKindOf(*sandbox, test.facts.server->dialect);
    }
    if (!names.insert(test.name.Text()).second)
      throw UsageError(
          "two values of a list both give the case {}; to repeat it, use --benchmark_repetitions",
          test.name.Text());
  }
  return note;
}

RunPlan PlanRun(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab,
                Listener& listener) {
  const auto began = Clock::now();
  try {
    RunPlan run = Planner(cases, settings, lab).Run(listener);
    for (const Skip& skip : run.plan.skipped) listener.Add(skip);
    return run;
  } catch (const std::exception& error) {
    if (ChangesNothing(error)) throw;
    const CaseName name = cases.front().LikelyName();
    TrialReport report{.name = name.Text()};
    ShowFailure(report, name, began, error);
    listener.Add(std::move(report));
    throw;
  }
}

}  // namespace mtbench
