#include "cli/combinations.h"

#include <set>

#include "cli/common_flags.h"
#include "mtbench/server/server_options.h"

namespace mtbench {
namespace {

constexpr size_t kMaxCases = 1000;

// One thing that varies.
struct Axis {
  const AnyFlag* flag;
  std::string key;
  Arguments::Texts values;
  bool is_paired = false;
};

std::vector<Axis> FindAxes(const Arguments& arguments) {
  std::vector<Axis> axes;
  for (const std::string& option : arguments.All(flag::kVaryOption)) {
    const size_t equals = option.find('=');
    if (equals == std::string::npos || ServerOption(option).HoldsSecret()) {
      throw UsageError(
          "--vary-option takes NAME=A,B,..., and no secret: its values go into the names of rows");
    }
    axes.push_back(
        {&flag::kServerOption, option.substr(0, equals), Split(option.substr(equals + 1), ',')});
  }
  // From the dearest to change to the cheapest. Modes are last: they follow each other on one
  // catalog.
  std::vector<const AnyFlag*> flags = {&flag::kProfiled,   &flag::kMysqld, &flag::kSandboxParent,
                                       &flag::kDurability, &flag::kEngine, &flag::kShape,
                                       &flag::kLayout,     &flag::kTables, &flag::kTenants};
  flags.insert(flags.end(), ModeFlags().flags.begin(), ModeFlags().flags.end());
  flags.insert(flags.end(), {&flag::kThreads, &flag::kMode});
  for (const AnyFlag* flag : flags) {
    if (flag->arity == AnyFlag::Arity::kList && arguments.All(*flag).size() > 1) {
      axes.push_back({flag, std::string(flag->name), arguments.All(*flag)});
    }
  }
  return axes;
}

void ChooseSides(std::vector<Axis>& axes) {
  const auto paired = std::find_if(axes.begin(), axes.end(), [](const Axis& axis) {
    return axis.values.size() == 2 && axis.flag != &flag::kMode;
  });
  if (paired == axes.end()) {
    throw UsageError(
        "--paired needs a list of two values, and no more, such as `--mysqld OLD,NEW`, "
        "`--layout file,system` or `--vary-option NAME=A,B`");
  }
  paired->is_paired = true;
}

void Check(const Axis& axis) {
  for (const std::string& value : axis.values) {
    if (value.size() == 3 && value[0] == '0' && ParseCount(value)) {
      throw UsageError("commas make a list for --{}; write a million as 1000000, 1M or 1_000_000",
                       axis.key);
    }
  }
  if (axis.is_paired && axis.flag == &flag::kMysqld) return;  // A program may meet itself.
  if (std::set(axis.values.begin(), axis.values.end()).size() != axis.values.size()) {
    throw UsageError(
        "a value stands twice in the list for {}; to repeat cases, use --benchmark_repetitions",
        axis.key);
  }
}

Combination With(Combination combination, const Axis& axis, size_t place) {
  const std::string& value = axis.values[place];
  if (axis.is_paired) combination.side = place;
  Arguments::Texts values = {value};
  if (axis.flag == &flag::kServerOption) {
    values = combination.arguments.All(flag::kServerOption);
    values.push_back(axis.key + "=" + value);
  }
  combination.arguments.Set(*axis.flag, values);
  // A slash would start the next part of a row's name.
  std::string label = ReplaceAll(value.substr(value.starts_with('/') ? 1 : 0), "/", "_");
  if (place > 0 && value == axis.values[0]) label += "_again";
  if (axis.flag != &flag::kMode) combination.varied.emplace_back(axis.key, label);
  return combination;
}

}  // namespace

std::vector<Combination> Combine(const Arguments& arguments) {
  std::vector<Combination> combinations = {{arguments, {}}};
  std::vector<Axis> axes = FindAxes(arguments);
  if (arguments.IsOn(flag::kPaired)) ChooseSides(axes);
  for (const Axis& axis : axes) {
    Check(axis);
    if (combinations.size() * axis.values.size() > kMaxCases) {
      throw UsageError("the lists make more than {} cases; shorten them", kMaxCases);
    }
    std::vector<Combination> longer;
    for (const Combination& combination : combinations) {
      for (size_t i = 0; i < axis.values.size(); ++i) longer.push_back(With(combination, axis, i));
    }
    combinations = std::move(longer);
  }
  return combinations;
}

}  // namespace mtbench
