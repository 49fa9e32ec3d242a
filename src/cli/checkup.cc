#include "cli/common_flags.h"
#include "cli/options.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

enum class When { kAlways, kOnEvidence, kOnOwnServer };

struct CheckupStep {
  const Mode& mode() const { return *FindMode(name); }

  std::string_view name;
  When when = When::kAlways;
};

// The most that a user's own server gets, unless the user says otherwise.
constexpr uint64_t kTablesOnOwnServer = 3000;

// Each works on the catalog that the one before has left. The budget of capacity leaves the others
// the rest of ten minutes.
constexpr std::array<CheckupStep, 5> kCheckupSteps = {{{"create"},
                                                       {"capacity"},
                                                       {"cache", When::kOnEvidence},
                                                       {"metadata", When::kOnEvidence},
                                                       {"drop", When::kOnOwnServer}}};

Presets ForAllSteps() {
  return {{flag::kTenantRows, {20}},
          {kTenantRateFlag, 10},
          {kConnectionsFlag, 16},
          {flag::kOut, "mtbench-checkup"},
          {flag::kReport, true}};
}

std::string AsFlags(const Presets& presets) {
  return Join(Map(presets, [](auto& each) { return "--" + each.name + "=" + each.text; }), " ");
}

bool IsCheckup(const std::string& mode) { return EqualsIgnoreCase(mode, kCheckup); }

Strings SpellOut(const Strings& modes, bool has_own_server) {
  Strings all;
  for (const std::string& mode : modes) {
    if (!IsCheckup(mode)) all.push_back(mode);
    for (const CheckupStep& step : kCheckupSteps) {
      if (IsCheckup(mode) && (has_own_server || step.when != When::kOnOwnServer))
        all.emplace_back(step.name);
    }
  }
  return all;
}

// A flag that only this step takes asks for it.
bool HasFlagOf(const CheckupStep& step, const Arguments& given) {
  return std::ranges::any_of(step.mode().flags, [&](const AnyFlag* flag) {
    const auto takes_it = [&](const CheckupStep& any) {
      return any.mode().Takes(*flag) != nullptr;
    };
    return given.Has(*flag) && std::ranges::count_if(kCheckupSteps, takes_it) == 1;
  });
}

}  // namespace

Checkup::Checkup(const Arguments& given)
    : arguments_(given),
      is_asked_(std::ranges::any_of(given.All(flag::kMode), IsCheckup)),
      has_own_server_(NamesServer(given)) {
  if (!is_asked_) return;
  arguments_.Set(flag::kMode, SpellOut(given.All(flag::kMode), has_own_server_));
  arguments_.Add(ForAllSteps());
  if (!given.Has(flag::kTenant) && !given.Has(flag::kDdl) && !given.Has(flag::kShape) &&
      !given.Has(flag::kTablesPerSchema))
    arguments_.Add({{flag::kTenant, FindExample("shop.sql")},
                    {kWorkloadFlag, FindExample("shop-workload.sql")}});
  if (!has_own_server_) arguments_.Add({{kClimbFlag, true}});
  if (has_own_server_ && !given.Has(flag::kTenants))
    arguments_.Add({{flag::kTables, kTablesOnOwnServer}});
}

void Checkup::AddPresetsOfMode(Arguments& arguments) const {
  if (!is_asked_) return;
  if (const Mode* mode = FindMode(arguments.Find(flag::kMode).value()))
    arguments.Add(mode->in_checkup);
}

void Checkup::Fit(Case& test) const {
  if (!is_asked_) return;
  if (!arguments_.Has(flag::kTenantRows))
    test.catalog.rows_unless_real = std::exchange(test.catalog.rows, {});
  test.own_catalog_only = has_own_server_;
  // A mode that the user has listed too is no step of the checkup.
  const CheckupStep* step = FirstWith(kCheckupSteps, &CheckupStep::name, test.mode);
  if (step == nullptr || std::ranges::count(arguments_.All(flag::kMode), test.mode) > 1) return;
  test.builds_few = test.needs.use == CatalogUse::kCreates;
  test.is_follow_up = step->when == When::kOnEvidence && !HasFlagOf(*step, arguments_);
  // The size bounds the search, and the later steps take what that has built.
  if (step->when != When::kAlways) test.catalog.tables = test.catalog.tenants = std::nullopt;
}

FlagList CheckupFlags() {
  return Filter(ModeFlags(), [](const AnyFlag* flag) {
    return std::ranges::any_of(kCheckupSteps,
                               [&](auto& step) { return step.mode().Takes(*flag) != nullptr; });
  });
}

bool CheckupSets(const AnyFlag& flag) {
  const auto has_it = [&](const Presets& presets) {
    return Includes(presets, flag.name, &Preset::name);
  };
  return &flag == &flag::kTables || has_it(ForAllSteps()) ||
         std::ranges::any_of(kCheckupSteps, has_it,
                             [](const CheckupStep& step) { return step.mode().in_checkup; });
}

std::string DescribeCheckup() {
  constexpr std::array kWhen = {"", "if the evidence points there; ", "on your own server only"};
  std::string text =
      "It takes a twin's --config; or your --tenant, --workload and --server-config; or else the "
      "example shop. In a sandbox it adds --climb. Its steps and their defaults are:\n";
  const auto add = [&](std::string_view name, std::string_view when, const Presets& presets) {
    text += fmt::format("  {}\n", Trim(fmt::format("{:<9}  {}{}", name, when, AsFlags(presets))));
  };
  for (const CheckupStep& step : kCheckupSteps)
    add(step.name, kWhen.at(static_cast<size_t>(step.when)), step.mode().in_checkup);
  add("for all", "", ForAllSteps());
  return text;
}

}  // namespace mtbench
