#include "cli/options.h"

#include <algorithm>

#include "mtbench/modes/time_flags.h"
#include "mtbench/server/server_options.h"

#include "cli/case_flags.h"
#include "cli/checkup.h"
#include "cli/common_flags.h"
#include "cli/own_server.h"
#include "cli/pairing_flags.h"
#include "cli/server_config_flag.h"

namespace mtbench {
namespace {

// A flag that would have no effect is an error, so that nobody trusts a run that ignored it.
void RefuseIdleFlags(const Arguments& arguments, const std::vector<Case>& cases) {
  const auto refuse_unless = [&](const AnyFlag& flag,
                                 const std::function<bool(const Case&)>& applies) {
    const auto taken = static_cast<size_t>(std::count_if(cases.begin(), cases.end(), applies));
    if (arguments.Has(flag) && taken == 0) {
      throw UsageError("--{} does not apply to --mode {}; leave it out", flag.name,
                       Join(arguments.All(flag::kMode), ","));
    }
    if (flag.arity == AnyFlag::Arity::kList && arguments.All(flag).size() > 1 &&
        taken < cases.size()) {
      throw UsageError("a list for --{} must apply to every mode; run the modes apart", flag.name);
    }
  };
  const auto refuse_unless_heeded = [&](const AnyFlag& flag,
                                        const std::function<bool(const Case&)>& applies) {
    refuse_unless(flag, applies);
    std::string_view lack;
    const auto heeds = [&](const Case& each) {
      return applies(each) && (lack = each.workload->Lacks(flag.name)).empty();
    };
    if (arguments.Has(flag) && std::none_of(cases.begin(), cases.end(), heeds))
      throw UsageError("--{} has no effect without {}; add that, or leave it out", flag.name, lack);
  };
  const bool is_paired = arguments.IsOn(flag::kPaired);
  for (const AnyFlag* flag : ModeFlags().flags) {
    if (flag->name == kTimeFlag.name && is_paired) continue;
    refuse_unless_heeded(
        *flag, [&](const Case& each) { return FindMode(each.mode)->Takes(*flag) != nullptr; });
  }
  refuse_unless_heeded(flag::kProfile, [](const Case&) { return true; });
  if (!is_paired) {
    refuse_unless_heeded(flag::kSeed,
                         [](const Case& each) { return each.needs.use != CatalogUse::kDrops; });
  }
  for (const AnyFlag* flag : CatalogFlags().flags) {
    refuse_unless(*flag, [&](const Case& each) { return each.needs.use != CatalogUse::kNone; });
  }
}

// The same for all cases, since MySQL sizes a cache by it.
void AllowForConnections(Options& options) {
  constexpr size_t kDefaultLimit = 151;
  constexpr size_t kBesides = 10;
  size_t most = 0;
  for (const Case& test : options.cases) {
    if (test.needs.connections) most = std::max(most, test.connections() + kBesides);
  }
  if (most <= kDefaultLimit) return;
  for (Case& test : options.cases) {
    SandboxSettings& sandbox = test.sandbox;
    if (LastOption(sandbox.options, "max_connections") || !sandbox.config_options.empty()) continue;
    sandbox.options.push_back(fmt::format("max_connections={}", most));
    options.warnings.push_back(
        fmt::format("for --connections, the sandbox gets {}", sandbox.options.back()));
  }
}

CpuList ReadWorkerCpus(const Arguments& arguments) {
  const std::string pin = ToLower(arguments.Get(flag::kPin));
  if (pin == "off") return {};
  if (pin != "auto") return arguments.Find(Flag(flag::kPin.name, takes::Cpus(), "")).value();
  const CpuList server = arguments.Find(flag::kServerCpus).value_or(CpuList());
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
  request.lock_source = arguments.Get(flag::kLockSource);
  if (request.any() && !arguments.Has(flag::kOut))
    throw UsageError("--profile needs --out DIR, for its pictures");
  if (!request.locks && arguments.Has(flag::kLockSource))
    throw UsageError("--lock-source needs --profile locks");
  if (!request.any() && arguments.Has(flag::kProfiled))
    throw UsageError("--profiled needs --profile");
  return request;
}

OutputRequest ReadOutput(const Arguments& arguments) {
  OutputRequest output{.folder = arguments.Find(flag::kOut),
                       .sandbox = arguments.Find(flag::kSandbox),
                       .file = arguments.Find(flag::kBenchmarkOut),
                       .file_is_text = arguments.Get(flag::kBenchmarkOutFormat) == Format::kConsole,
                       .html_report = arguments.IsOn(flag::kReport),
                       .json_on_stdout = arguments.Get(flag::kBenchmarkFormat) == Format::kJson,
                       .quiet = arguments.IsOn(flag::kQuiet)};
  if (output.html_report && !output.folder) throw UsageError("--report needs --out DIR");
  if (arguments.Has(flag::kBenchmarkOutFormat) && !output.file)
    throw UsageError("--benchmark_out_format needs --benchmark_out FILE");
  return output;
}

}  // namespace

std::string Options::DescribeSize() const {
  if (const auto& pairing = settings.pairing) {
    const Labels& first = cases.front().varied;
    const Labels& second = std::ranges::find(cases, 1, &Case::side)->varied;
    std::string text = fmt::format(
        "{} by {}, each until its ratio is known within {}, or a side has had "
        "{}.",
        FormatCountOf(trials() / 2, "paired comparison"),
        std::mismatch(first.begin(), first.end(), second.begin()).first->first,
        FormatPercent(pairing->precision), FormatDuration(pairing->time));
    for (const Case& test : cases) {
      if (test.sandbox.cpus.empty()) continue;
      return text + fmt::format("\nThe servers of a timed load keep to CPUs {} (--server-cpus).",
                                FormatCpuList(test.sandbox.cpus));
    }
    return text;
  }
  const std::string count = FormatCountOf(cases.size(), "case");
  if (settings.repetitions == 1) return count + ".";
  return fmt::format("{}, {} times over: {} runs.", count, settings.repetitions, trials());
}

Options ReadOptions(const CommandLine& line) {
  const Checkup checkup(line.arguments);
  const Arguments& arguments = checkup.arguments();
  Options options;
  const SchemaFile file(arguments);
  const std::optional<Pairing> pairing = ReadPairing(arguments);
  for (Combination& combination : Combine(pairing ? ForOneRound(arguments, *pairing) : arguments)) {
    combination.arguments = checkup.ForOneCase(combination.arguments);
    checkup.Fit(options.cases.emplace_back(MakeCase(combination, file, options.warnings)));
  }
  RefuseIdleFlags(arguments, options.cases);
  if (arguments.Has(flag::kSandbox) && arguments.All(flag::kMysqld).size() > 1) {
    throw UsageError(
        "one --sandbox folder holds one server's data; with several --mysqld, use "
        "--sandbox-parent");
  }

  RunSettings& settings = options.settings;
  settings = {.repetitions = arguments.Get(flag::kRepetitions),
              .timeout = std::chrono::ceil<std::chrono::seconds>(arguments.Get(flag::kTimeout)),
              .allow_set_global = arguments.IsOn(flag::kAllowSetGlobal),
              .force = arguments.IsOn(flag::kForce),
              .worker_cpus = ReadWorkerCpus(arguments),
              .seed = arguments.Get(flag::kSeed),
              .profile = ReadProfile(arguments),
              .pairing = pairing};
  options.output = ReadOutput(arguments);
  options.dry_run = arguments.IsOn(flag::kDryRun);

  // Last, so that nobody types a password only to learn that a flag is wrong.
  const auto copies_catalog = [](const Case& test) { return test.needs.copies_catalog; };
  settings.own_server =
      ReadOwnServer(line, std::ranges::any_of(options.cases, copies_catalog), options.warnings);
  if (pairing) {
    CheckPairs(options);
    KeepWorkersApart(arguments, options);
  }
  if (settings.own_server) settings.own_server->timeout = settings.timeout;
  // Only now is it certain that the run has a sandbox.
  ApplyServerConfig(arguments, options);
  if (!settings.own_server) AllowForConnections(options);
  return options;
}

}  // namespace mtbench
