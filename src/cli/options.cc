#include "cli/options.h"

#include "cli/common_flags.h"
#include "cli/server_config.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

// Nothing without --paired. Throws UsageError.
std::optional<Pairing> ReadPairing(const Arguments& arguments) {
  if (!arguments.IsOn(flag::kPaired)) {
    if (arguments.Has(flag::kPrecision))
      throw UsageError("--precision has no effect without --paired; add that, or leave it out");
    return std::nullopt;
  }
  return Pairing{arguments.Get(flag::kPrecision) / 100, arguments.Get(kTimeFlag)};
}

// What the modes get: they know one round only.
Arguments ForOneRound(Arguments arguments, const Pairing& pairing) {
  arguments.Erase(kTimeFlag);
  arguments.Add({{kTimeFlag, pairing.RoundTime()}, {kWarmupFlag, pairing.RoundTime() / 2}});

  return arguments;
}

// Throws UsageError if the cases cannot take turns.
void CheckPairs(const Options& options) {
  for (const Case& test : options.cases) {
    if (test.traits.is_search)
      throw UsageError(
          "--mode {} is a search, whose steps differ from side to side, so --paired cannot match "
          "them; use --benchmark_repetitions",
          test.mode);

    if (test.sandbox.folder)
      throw UsageError(
          "one --sandbox folder holds one server's data, and --paired needs two; use "
          "--sandbox-parent");
  }
  if (options.settings.own_server)
    throw UsageError(
        "--paired starts a server for each side, again and again, so it cannot use yours; give the "
        "sandboxes your settings with --server-config, or use --benchmark_repetitions");
}

// Gives the workers and the servers of timed loads CPUs of their own, unless the user has placed
// either. Where they share, chance decides which threads meet, and that sways a round by 10%.
void KeepWorkersApart(const Arguments& arguments, Options& options) {
  const CpuList all = AllowedCpus();
  if (arguments.Has(flag::kPin) || arguments.Has(flag::kServerCpus) || all.size() < 2) return;
  const auto border = all.begin() + std::max<ptrdiff_t>(1, std::ssize(all) / 4);
  for (Case& test : options.cases) {
    if (FindMode(test.mode)->Takes(kTimeFlag) == nullptr) continue;
    options.settings.worker_cpus = {all.begin(), border};
    test.sandbox.cpus = {border, all.end()};
  }
}

// The declaration that a case's mode has of one of the flags that all modes take.
const AnyFlag* AsCommon(const AnyFlag& flag, const Case& test) {
  const auto* own = FirstWith(FindMode(test.mode)->conditional, &AnyFlag::name, flag.name);
  return own == nullptr ? &flag : *own;
}

const AnyFlag* IfHasCatalog(const AnyFlag* flag, const Case& test) {
  return test.needs.use == CatalogUse::kNone ? nullptr : flag;
}

// A flag that would have no effect is an error, so that nobody trusts a run that ignored it.
void RefuseIdleFlags(const Arguments& arguments, const std::vector<Combination>& combinations,
                     const std::vector<Case>& cases) {
  // `taken_as` gives a case's own declaration of the flag, or null.
  const auto refuse_if_idle = [&](const AnyFlag& flag,
                                  const std::function<const AnyFlag*(const Case&)>& taken_as) {
    if (!arguments.Has(flag) || arguments.IsOptional(flag)) return;
    size_t takers = 0;
    std::string lack;
    bool has_effect = false;
    for (size_t i = 0; i < cases.size(); ++i) {
      const AnyFlag* own = taken_as(cases[i]);
      if (own == nullptr) continue;
      ++takers;
      lack = own->companion;
      has_effect = has_effect || lack.empty() || own->has_companion(combinations[i].arguments);
    }
    if (takers == 0)
      throw UsageError("--{} does not apply to --mode {}; leave it out", flag.name,
                       Join(arguments.All(flag::kMode), ","));
    if (flag.arity == Arity::kList && arguments.All(flag).size() > 1 && takers < cases.size())
      throw UsageError("a list for --{} must apply to every mode; run the modes apart", flag.name);
    if (!has_effect)
      throw UsageError("--{} has no effect without {}; add that, or leave it out", flag.name, lack);
  };

  const bool is_paired = arguments.IsOn(flag::kPaired);
  for (const AnyFlag* flag : ModeFlags()) {
    if (flag->name != kTimeFlag.name || !is_paired)
      refuse_if_idle(*flag, [&](const Case& test) { return FindMode(test.mode)->Takes(*flag); });
  }
  refuse_if_idle(flag::kProfile, [&](const Case& test) { return AsCommon(flag::kProfile, test); });
  if (!is_paired) {
    refuse_if_idle(flag::kSeed, [&](const Case& test) {
      return test.needs.use == CatalogUse::kDrops ? nullptr : AsCommon(flag::kSeed, test);
    });
  }
  for (const AnyFlag* flag : CatalogFlags())
    refuse_if_idle(*flag, std::bind_front(IfHasCatalog, flag));
}

void RefuseCaptureFlags(const Arguments& arguments) {
  for (const AnyFlag* flag : CaptureFlags()) {
    if (arguments.Has(*flag))
      throw UsageError("--{} is for --mode capture only; leave it out", flag->name);
  }
}

// The same for all cases, since MySQL sizes a cache by it.
void AllowForConnections(Options& options) {
  constexpr size_t kDefaultLimit = 151;
  constexpr size_t kBesides = 10;
  size_t most = 0;
  for (const Case& test : options.cases) {
    if (test.asked_connections()) most = std::max(most, test.connections() + kBesides);
  }
  if (most <= kDefaultLimit) return;
  for (Case& test : options.cases) {
    SandboxSettings& sandbox = test.sandbox;
    if (sandbox.options.Find("max_connections") != nullptr || !sandbox.config_options.empty())
      continue;
    sandbox.options.emplace_back("max_connections", most);
    options.warnings.push_back(
        fmt::format("for --connections, the sandbox gets {}", sandbox.options.back().text()));
  }
}

CpuList ReadWorkerCpus(const Arguments& arguments) {
  const std::string pin = ToLower(arguments.Get(flag::kPin));
  if (pin == "off") return {};
  if (pin != "auto") return arguments.Find(Flag(flag::kPin.name, takes::Cpus(), "")).value();
  const CpuList server = arguments.Find(flag::kServerCpus).value_or(CpuList());
  CpuList rest = AllowedCpus();
  std::erase_if(rest, [&](int cpu) { return std::ranges::binary_search(server, cpu); });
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
  if (request.any() && !arguments.Find(flag::kOut))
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
    std::string text =
        fmt::format("{} by {}, each until its ratio is known within {}, or a side has had {}.",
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
  RefuseCaptureFlags(line.arguments);
  const Checkup checkup(line.arguments);
  Arguments arguments = checkup.arguments();
  Options options;
  const SchemaFiles files(arguments);
  if (const std::optional<Twin>& twin = files.twin) {
    options.production = twin->server;
    arguments.Attach(kTenantsTodayFlag, TodaysFleet{twin->fleet.tenants, twin->machine});
  }
  arguments.Attach(kWorkloadFlag, files.workload);
  const std::optional<Pairing> pairing = ReadPairing(arguments);
  std::vector<Combination> combinations =
      Combine(pairing ? ForOneRound(arguments, *pairing) : arguments);
  for (Combination& combination : combinations) {
    checkup.AddPresetsOfMode(combination.arguments);
    Case& test = options.cases.emplace_back(MakeCase(combination, files, options.warnings));
    checkup.Fit(test);
    if (FindMode(test.mode)->Takes(kTimeFlag) == nullptr)
      test.time_limit = arguments.Find(kTimeFlag);
  }
  RefuseIdleFlags(arguments, combinations, options.cases);
  if (arguments.Has(flag::kSandbox) && arguments.All(flag::kMysqld).size() > 1)
    throw UsageError(
        "one --sandbox folder holds one server's data; with several --mysqld, use "
        "--sandbox-parent");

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
  const auto needs_program = [](const Case& test) { return test.needs.server_tools; };
  settings.own_server =
      ReadOwnServer(line, std::ranges::any_of(options.cases, needs_program), options.warnings);
  if (pairing) {
    CheckPairs(options);
    KeepWorkersApart(arguments, options);
  }
  if (arguments.Has(kViaFlag) && !settings.own_server)
    throw UsageError(
        "--via is a proxy before your own server; name that too, with --host, --port or --socket");
  if (settings.own_server) settings.own_server->timeout = settings.timeout;
  // Only now is it certain that the run has a sandbox.
  if (!settings.own_server || !arguments.IsOptional(flag::kServerConfig)) {
    ApplyServerConfig(arguments, options);
  } else if (arguments.Has(flag::kServerConfig)) {
    options.warnings.push_back(
        fmt::format("your own server keeps its settings; production's are in {}",
                    arguments.All(flag::kServerConfig).front()));
  }
  if (!settings.own_server) AllowForConnections(options);
  return options;
}

}  // namespace mtbench
