#include "cli/checkup.h"

#include <algorithm>

#include "mtbench/base/helper_tool.h"

#include "cli/common_flags.h"
#include "cli/flag_names.h"
#include "cli/own_server.h"

namespace mtbench {
namespace {

using Defaults = std::vector<std::pair<std::string_view, std::string>>;

enum class Where { kAnywhere, kSandbox, kOwnServer };

struct CheckupStep {
  std::string_view mode;
  Where where;
  Defaults defaults{};
};

// More than the table caches of any server hold by default.
constexpr uint64_t kCheckupTables = 3000;

// Together they take under 10 minutes for MySQL 8 on two cores.
const std::vector<CheckupStep>& CheckupSteps() {
  static const std::vector<CheckupStep> kSteps = {
      {"create", Where::kAnywhere},
      {"cache", Where::kAnywhere, {{"time", "500ms"}}},
      {"metadata",
       Where::kAnywhere,
       {{"time", "300ms"}, {"budget", "2s"}, {"huge-schema", "2000"}}},
      {"tune", Where::kSandbox, {{"time", "1.5s"}, {"tune-budget", "240s"}}},
      {"capacity", Where::kAnywhere, {{"time", "2s"}, {"capacity-budget", "180s"}}},
      {"drop", Where::kOwnServer}};
  return kSteps;
}

Defaults ForAllSteps() {
  return {{"tenant-rows", "20"},
          {"tenant-rate", "10"},
          {"connections", "16"},
          {"out", "mtbench-checkup"},
          {"report", "true"}};
}

void Fill(const Defaults& defaults, Arguments& arguments) {
  for (const auto& [name, value] : defaults) {
    const AnyFlag& flag = *FindFlag(name);
    if (!arguments.Has(flag)) arguments.Set(flag, {value});
  }
}

std::string AsFlags(const Defaults& defaults) {
  std::vector<std::string> words;
  for (const auto& [name, value] : defaults) words.push_back(fmt::format("--{}={}", name, value));
  return Join(words, " ");
}

bool IsCheckup(const std::string& mode) { return EqualsIgnoreCase(mode, kCheckup); }

std::vector<std::string> SpellOut(const std::vector<std::string>& modes, Where here) {
  std::vector<std::string> all;
  for (const std::string& mode : modes) {
    if (!IsCheckup(mode)) all.push_back(mode);
    for (const CheckupStep& step : CheckupSteps()) {
      if (IsCheckup(mode) && (step.where == Where::kAnywhere || step.where == here))
        all.emplace_back(step.mode);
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
  if (given.IsOn(flag::kPaired))
    throw UsageError("--paired cannot go with --mode checkup; pair one mode, such as traffic");
  arguments_.Set(flag::kMode, SpellOut(given.All(flag::kMode),
                                       has_own_server_ ? Where::kOwnServer : Where::kSandbox));
  Fill(ForAllSteps(), arguments_);
  if (!given.Has(flag::kTenant) && !given.Has(flag::kDdl) && !given.Has(flag::kShape) &&
      !given.Has(flag::kTablesPerSchema)) {
    Fill({{"tenant", FindExample("shop.sql")}, {"workload", FindExample("shop-workload.sql")}},
         arguments_);
  }
  // A user's own server gets no more tables than were announced.
  if (has_own_server_ && !given.Has(flag::kTenants))
    Fill({{"tables", std::to_string(kCheckupTables)}}, arguments_);
}

Arguments Checkup::ForOneCase(Arguments arguments) const {
  for (const CheckupStep& step : CheckupSteps()) {
    if (is_asked_ && arguments.Find(flag::kMode) == step.mode) Fill(step.defaults, arguments);
  }
  return arguments;
}

void Checkup::Fit(Case& test) const {
  if (!is_asked_) return;
  test.needs.least_tables = std::max(test.needs.least_tables, kCheckupTables);
  test.needs.own_catalog_only = has_own_server_;
}

std::vector<const AnyFlag*> CheckupFlags() {
  std::vector<const AnyFlag*> flags = ModeFlags().flags;
  std::erase_if(flags, [](const AnyFlag* flag) {
    return std::ranges::none_of(CheckupSteps(), [&](const CheckupStep& step) {
      return FindMode(step.mode)->Takes(*flag) != nullptr;
    });
  });
  return flags;
}

bool CheckupSets(const AnyFlag& flag) {
  const auto has_it = [&](const Defaults& defaults) {
    return std::ranges::count(defaults, flag.name, &Defaults::value_type::first) > 0;
  };
  return &flag == &flag::kTables || has_it(ForAllSteps()) ||
         std::ranges::any_of(CheckupSteps(), has_it, &CheckupStep::defaults);
}

std::string DescribeCheckup() {
  constexpr std::array kWhere = {"", "in a sandbox only; ", "on your own server only"};
  std::string text = fmt::format(
      "It takes your --tenant, --workload and --server-config, or else the example shop, and runs "
      "these modes on {} tables. Their defaults are:\n",
      FormatCount(kCheckupTables));
  const auto add = [&](std::string_view name, std::string_view where, const Defaults& defaults) {
    text += fmt::format("  {}\n", Trim(fmt::format("{:<9}  {}{}", name, where, AsFlags(defaults))));
  };
  for (const CheckupStep& step : CheckupSteps())
    add(step.mode, kWhere.at(static_cast<size_t>(step.where)), step.defaults);
  add("for all", "", ForAllSteps());
  return text;
}

}  // namespace mtbench
