#include "mtbench/cli/plan.h"

#include <algorithm>

#include "mtbench/cli/case_flags.h"
#include "mtbench/cli/common_flags.h"
#include "mtbench/cli/own_server.h"
#include "mtbench/sandbox/server_options.h"

namespace mtbench {
namespace {

enum class Format { kConsole, kJson };
constexpr Choices<Format, 2> kFormats{{"console", "json"}};

// A flag that would have no effect is an error, so that nobody trusts a run that ignored it.
void RefuseIdleFlags(const Arguments& arguments, const std::vector<Case>& cases) {
  const auto refuse_unless = [&](const Flag& flag,
                                 const std::function<bool(const Case&)>& applies) {
    const auto taken = static_cast<size_t>(std::count_if(cases.begin(), cases.end(), applies));
    if (arguments.Has(flag) && taken == 0) {
      throw UsageError("--{} does not apply to --mode {}; leave it out", flag.name,
                       Join(arguments.All(flag::kMode), ","));
    }
    if (flag.kind == Flag::Kind::kList && arguments.All(flag).size() > 1 && taken < cases.size()) {
      throw UsageError("a list for --{} must apply to every mode; run the modes apart", flag.name);
    }
  };
  for (const Flag* flag : ModeFlags().flags) {
    refuse_unless(*flag, [&](const Case& each) { return each.mode->Takes(*flag); });
  }
  for (const Flag* flag : CatalogFlags().flags) {
    refuse_unless(*flag,
                  [&](const Case& each) { return each.mode->catalog_use != CatalogUse::kNone; });
  }
}

CpuList ReadWorkerCpus(const Arguments& arguments) {
  const std::string pin = ToLower(arguments.Text(flag::kPin).value_or("auto"));
  if (pin == "off") return {};
  if (pin != "auto") return ReadCpus(arguments, flag::kPin);
  const CpuList server = ReadCpus(arguments, flag::kServerCpus);
  CpuList rest = AllowedCpus();
  std::erase_if(rest,
                [&](int cpu) { return std::binary_search(server.begin(), server.end(), cpu); });
  if (rest.empty())
    throw UsageError("--server-cpus leaves no CPU for the workers; list fewer, or give --pin");
  return rest;
}

ProfileRequest ReadProfile(const Arguments& arguments) {
  ProfileRequest request;
  for (const std::string& list : arguments.All(flag::kProfile)) {
    for (const std::string& item : Split(ToLower(list), ',')) {
      if (Trim(item) != "cpu" && Trim(item) != "locks")
        throw arguments.Wrong(flag::kProfile, "cpu, locks or both");
      (Trim(item) == "cpu" ? request.cpu : request.locks) = true;
    }
  }
  request.lock_source =
      arguments.Choice(flag::kLockSource, kLockSources).value_or(LockSource::kAuto);
  if (request.any() && !arguments.Has(flag::kOut))
    throw UsageError("--profile needs --out DIR, for its pictures");
  if (!request.locks && arguments.Has(flag::kLockSource))
    throw UsageError("--lock-source needs --profile locks");
  return request;
}

std::string DropCommand(const CommandLine& line) {
  std::string command = ShellQuote(line.program) + " --mode drop";
  std::vector<const Flag*> flags = ServerFlags().flags;
  flags.insert(flags.end(), {&flag::kSandbox, &flag::kPrefix});
  for (const Flag* flag : flags) {
    if (!line.arguments.Has(*flag) || flag == &flag::kAllowSetGlobal) continue;
    if (flag == &flag::kPassword) {
      command += " -p";
    } else if (flag->kind != Flag::Kind::kSwitch) {
      command += fmt::format(" --{} {}", flag->name, ShellQuote(*line.arguments.Text(*flag)));
    } else if (line.arguments.IsOn(*flag)) {
      command += fmt::format(" --{}", flag->name);
    }
  }
  return command;
}

}  // namespace

bool Case::CanFollow(const Case& earlier) const {
  if (mode->catalog_use == CatalogUse::kNone) return true;
  if (mode->catalog_use == CatalogUse::kCreates || mode->catalog_use == CatalogUse::kBorrows)
    return false;
  // Purge would slow it, and the server's caches still hold the remains.
  const CatalogUse before = earlier.mode->catalog_use;
  if (before == CatalogUse::kDrops || before == CatalogUse::kBorrows) return false;
  CatalogRequest grown = earlier.catalog;
  if (mode->catalog_use == CatalogUse::kUses && grown.tables < catalog.tables)
    grown.tables = catalog.tables;
  return grown == catalog;
}

bool Case::Varies(std::string_view setting) const {
  return std::any_of(varied.begin(), varied.end(),
                     [&](const auto& label) { return SettingOf(label.first) == setting; });
}

std::string Plan::DescribeSize() const {
  const std::string count = fmt::format("{} case{}", cases.size(), cases.size() == 1 ? "" : "s");
  return repetitions == 1 ? count + "."
                          : fmt::format("{}, {} times over: {} runs.", count, repetitions, runs());
}

bool Plan::HasSeveralModes() const {
  return std::any_of(cases.begin(), cases.end(),
                     [&](const Case& each) { return each.mode != cases.front().mode; });
}

bool Plan::DropsBetweenCases() const {
  const Case* earlier = nullptr;
  for (size_t run = 0; !IsTemporary() && run < std::min(runs(), 2 * cases.size()); ++run) {
    const Case& next = cases[run % cases.size()];
    if (earlier != nullptr && !next.CanFollow(*earlier)) return true;
    if (next.mode->catalog_use != CatalogUse::kNone) earlier = &next;
  }
  return false;
}

bool Plan::CanResume() const {
  return !DropsBetweenCases() && std::none_of(cases.begin(), cases.end(), [&](const Case& each) {
    return each.mode->catalog_use == CatalogUse::kBorrows ||
           each.catalog.tables != cases.front().catalog.tables;
  });
}

Plan MakePlan(const CommandLine& line) {
  const Arguments& arguments = line.arguments;
  Plan plan;
  for (const Combination& combination : Combine(arguments))
    plan.cases.push_back(MakeCase(combination, plan.warnings));
  RefuseIdleFlags(arguments, plan.cases);
  if (arguments.Has(flag::kSandbox) && arguments.All(flag::kMysqld).size() > 1) {
    throw UsageError(
        "one --sandbox folder holds one server's data; with several --mysqld, use "
        "--sandbox-parent");
  }

  plan.repetitions = arguments.Count(flag::kRepetitions, 1, 1000).value_or(1);
  plan.timeout = std::chrono::ceil<std::chrono::seconds>(
      arguments.Time(flag::kTimeout).value_or(plan.timeout));
  plan.allow_set_global = arguments.IsOn(flag::kAllowSetGlobal);
  plan.force = arguments.IsOn(flag::kForce);
  plan.dry_run = arguments.IsOn(flag::kDryRun);
  plan.worker_cpus = ReadWorkerCpus(arguments);
  plan.seed = arguments.Count(flag::kSeed, 0, INT64_MAX).value_or(plan.seed);
  plan.profile = ReadProfile(arguments);
  plan.output = {
      .folder = arguments.Path(flag::kOut),
      .sandbox = arguments.Path(flag::kSandbox),
      .json_file = arguments.Path(flag::kBenchmarkOut),
      .html_report = arguments.IsOn(flag::kReport),
      .json_on_stdout = arguments.Choice(flag::kBenchmarkFormat, kFormats) == Format::kJson,
      .quiet = arguments.IsOn(flag::kQuiet)};
  if (plan.output.html_report && !plan.output.folder) throw UsageError("--report needs --out DIR");
  plan.command_line = line.redacted;
  plan.drop_command = DropCommand(line);

  // Last, so that nobody types a password only to learn that a flag is wrong.
  plan.own_server = ReadOwnServer(line, plan.warnings);
  if (plan.own_server) plan.own_server->timeout = plan.timeout;
  return plan;
}

}  // namespace mtbench
