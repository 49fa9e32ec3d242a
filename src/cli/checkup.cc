#include "cli/common_flags.h"
#include "cli/options.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

enum class Where { kAnywhere, kSandbox, kOwnServer };

struct CheckupStep {
  const Mode& mode() const { return *FindMode(name); }

  std::string_view name;
  Where where = Where::kAnywhere;
};

// More than the table caches of any server hold by default.
constexpr uint64_t kCheckupTables = 3000;

// Together they take under 10 minutes for MySQL 8 on two cores. Each works on the catalog that the
// one before has left, and capacity also searches with the settings that tune has found.
constexpr std::array<CheckupStep, 6> kCheckupSteps = {{{"create"},
                                                       {"cache"},
                                                       {"metadata"},
                                                       {"tune", Where::kSandbox},
                                                       {"capacity"},
                                                       {"drop", Where::kOwnServer}}};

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

Strings SpellOut(const Strings& modes, Where here) {
  Strings all;
  for (const std::string& mode : modes) {
    if (!IsCheckup(mode)) all.push_back(mode);
    for (const CheckupStep& step : kCheckupSteps) {
      if (IsCheckup(mode) && (step.where == Where::kAnywhere || step.where == here))
        all.emplace_back(step.name);
    }
  }
  return all;
}

}  // namespace

Checkup::Checkup(const Arguments& given)
    : arguments_(given),
      is_asked_(std::ranges::any_of(given.All(flag::kMode), IsCheckup)),
      has_own_server_(NamesServer(given)) {
  if (!is_asked_) return;
  arguments_.Set(flag::kMode, SpellOut(given.All(flag::kMode),
                                       has_own_server_ ? Where::kOwnServer : Where::kSandbox));
  arguments_.Add(ForAllSteps());
  if (!given.Has(flag::kTenant) && !given.Has(flag::kDdl) && !given.Has(flag::kShape) &&
      !given.Has(flag::kTablesPerSchema))
    arguments_.Add({{flag::kTenant, FindExample("shop.sql")},
                    {kWorkloadFlag, FindExample("shop-workload.sql")}});
  // A user's own server gets no more tables than were announced.
  if (has_own_server_ && !given.Has(flag::kTenants))
    arguments_.Add({{flag::kTables, kCheckupTables}});
}

void Checkup::AddPresetsOfMode(Arguments& arguments) const {
  if (!is_asked_) return;
  if (const Mode* mode = FindMode(arguments.Find(flag::kMode).value()))
    arguments.Add(mode->in_checkup);
}

void Checkup::Fit(Case& test) const {
  if (!is_asked_) return;
  test.needs.least_tables = std::max(test.needs.least_tables, kCheckupTables);
  if (!arguments_.Has(flag::kTenantRows))
    test.catalog.rows_unless_real = std::exchange(test.catalog.rows, {});
  test.own_catalog_only = has_own_server_;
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
  constexpr std::array kWhere = {"", "in a sandbox only; ", "on your own server only"};
  std::string text = fmt::format(
      "It takes your --tenant, --workload and --server-config, or else the example shop, and runs "
      "these modes on {} tables. Their defaults are:\n",
      FormatCount(kCheckupTables));
  const auto add = [&](std::string_view name, std::string_view where, const Presets& presets) {
    text += fmt::format("  {}\n", Trim(fmt::format("{:<9}  {}{}", name, where, AsFlags(presets))));
  };
  for (const CheckupStep& step : kCheckupSteps)
    add(step.name, kWhere.at(static_cast<size_t>(step.where)), step.mode().in_checkup);
  add("for all", "", ForAllSteps());
  return text;
}

}  // namespace mtbench
