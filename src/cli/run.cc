#include "mtbench/cli/run.h"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "cli/common_flags.h"
#include "cli/printouts.h"
#include "mtbench/experiment/experiment.h"
#include "mtbench/experiment/server_supply.h"

namespace mtbench {
namespace {

std::string DropCommand(const CommandLine& line) {
  std::string command = ShellQuote(line.program) + " --mode drop";
  FlagList flags = ServerFlags();
  Extend(flags, {&flag::kSandbox, &flag::kPrefix});
  for (const AnyFlag* flag : flags) {
    if (!line.arguments.Has(*flag) || flag == &flag::kAllowSetGlobal) continue;
    if (flag == &flag::kPassword) {
      command += " -p";
    } else if (flag->arity != Arity::kSwitch) {
      command += fmt::format(" --{} {}", flag->name, ShellQuote(line.arguments.All(*flag).back()));
    } else if (ParseSwitch(line.arguments.All(*flag).back()) == true) {
      command += fmt::format(" --{}", flag->name);
    }
  }
  return command;
}

// For a run that ended early and left a catalog: where that is, and how to resume or remove it.
void SayWhatRemains(const CommandLine& line, const Options& options, const Plan& plan,
                    Console& console) {
  const std::optional<Endpoint>& own_server = options.settings.own_server;
  const Case& first = options.cases.front();
  if (!own_server && !first.sandbox.folder)
    return console.Note(
        "The temporary sandbox goes, so nothing remains; with --sandbox DIR a run can be resumed");
  console.Warn(fmt::format(
      "catalog '{}' remains {}. {}\n  {}", first.catalog.prefix,
      own_server ? "on " + own_server->Describe() : "in sandbox " + first.sandbox.folder->string(),
      plan.CanResume() ? "Run the same command to resume, or remove it with"
                       : "This run cannot resume from it; remove it with",
      DropCommand(line)));
}

constexpr auto kNotSaved = WarningKind("not_saved", "{reason}");

Context DescribeClient(const CommandLine& line, const RunSettings& settings) {
  Strings profiles;
  if (settings.profile.cpu) profiles.emplace_back("cpu");
  if (settings.profile.locks) profiles.emplace_back("locks");
  Context context = {{"format_version", "1"},
                     {"mtbench_version", MTBENCH_VERSION},
                     {"connector", ConnectorName()},
                     {"command_line", line.redacted},
                     {"cpu_model", CpuModel()},
                     {"memory", FormatBytes(PhysicalMemoryBytes())},
                     {"seed", std::to_string(settings.seed)},
                     {"allowed_cpus", FormatCpuList(AllowedCpus())},
                     {"worker_cpus", FormatCpuList(settings.worker_cpus)},
                     {"profiled", profiles.empty() ? "no" : Join(profiles, ",")}};
  if (const auto quota = ControlGroup::Of(getpid()).CpuQuota())
    context["cpu_quota"] = fmt::format("{:g}", *quota);
  return context;
}

void RunInOrder(const CommandLine& line, const Options& options, Reporter& reporter,
                Console& console) {
  const std::unique_ptr<Lab> lab = MakeServerLab(options.settings, reporter);
  RunPlan run;
  try {
    run = PlanRun(options.cases, options.settings, *lab, reporter);
    RunSweep(run, options.settings, *lab, reporter);
  } catch (const std::exception& error) {
    // The status of a refusal promises that nothing was changed.
    const bool is_late = ChangesNothing(error) && lab->has_changed;
    if (lab->has_catalog && (is_late || !ChangesNothing(error)))
      SayWhatRemains(line, options, run.plan, console);
    if (is_late) throw Failure("{}", error.what());
    throw;
  }
}

void RunExperiment(const CommandLine& line, const Options& options, Console& console) {
  const RunSettings& settings = options.settings;
  const std::unique_ptr<Reporter> reporter = MakeReporter(
      options.output, {settings.repetitions, DescribeClient(line, settings)}, Conclude, console);
  if (options.trials() > 1) console.Note(options.DescribeSize());
  try {
    if (settings.pairing) {
      RunInPairs(options.cases, settings, std::bind_front(MakeServerLab, std::cref(settings)),
                 *reporter);
    } else {
      RunInOrder(line, options, *reporter, console);
    }
  } catch (const std::exception&) {
    // The first cause keeps its exit status, also if the terminal has hung up.
    try {
      reporter->Finish();
    } catch (const Failure& failure) {
      reporter->Warn(kNotSaved("reason"_a = failure.what()));
    }
    throw;
  }
  reporter->Finish();
}

void RunCapture(const CommandLine& line) {
  Console console(line.arguments.IsOn(flag::kQuiet));
  Strings warnings;
  const CaptureRequest request = ReadCaptureRequest(line, warnings);
  for (const std::string& warning : warnings) console.Warn(warning);
  CheckTlsDemand(request.server);
  InstallSignalHandlers();
  const std::string summary = Capture(request, std::bind_front(&Console::Note, &console));
  std::cout << WrapFor(STDOUT_FILENO, Printable(summary));
}

// Before its dumps are tried, since another server may reject those.
void CompareWithProduction(const Options& options, Console& console) {
  ServerSurvey survey(options.settings);
  for (const Case& test : options.cases) {
    if (options.settings.own_server && &test == &options.cases.front()) {
      Connection connection(*options.settings.own_server);
      survey.See(test, ServerInfo(connection));
    }
    if (const std::string here = survey.FactsFor(test).server->dialect.Name();
        here != options.production)
      console.Warn(fmt::format(
          "this twin was taken from {}, and runs on {}, whose plans and costs may differ; --mysqld "
          "names another server program",
          options.production.value(), here));
  }
}

// What mtbench says of itself, if that is all that was asked for.
std::optional<std::string> DescribeItself(const Arguments& arguments) {
  if (arguments.IsOn(flag::kHelp))
    return Wrap(HelpText(arguments.All(flag::kMode)), WidthOf(STDOUT_FILENO).value_or(kUsualWidth));
  if (arguments.IsOn(flag::kVersion)) return VersionText() + "\n";
  if (const auto printout = arguments.Find(flag::kPrint))
    return printout == Printout::kMan ? ManPage() : CompletionText();
  return std::nullopt;
}

// The launcher has the terminal, and would show what is typed.
void RefuseToAskForPassword(const CommandLine& line) {
  if (line.asks_for_password && FileDescriptor(open("/dev/tty", O_RDONLY | O_CLOEXEC)))
    throw UsageError(
        "a rank cannot ask for the password; put it into an option file on the machine of rank 0, "
        "or into MYSQL_PWD");
}

// All that rank 0 does, or a process by itself.
void Lead(const CommandLine& line, Ranks* ranks, bool has_standard_output) {
  if (const auto text = DescribeItself(line.arguments)) {
    std::cout << *text;
    return;
  }
  if (ranks != nullptr && AsksForCapture(line.arguments))
    throw UsageError("--mode capture sends no load; start it without mpirun");
  if (AsksForCapture(line.arguments)) return RunCapture(line);
  if (ranks != nullptr) RefuseToAskForPassword(line);
  Options options = ReadOptions(line);
  std::optional<OtherRanks> others;
  if (ranks != nullptr) {
    FitToRanks(line, *ranks, options);
    ranks->SetTimeout(Duration(options.settings.timeout) * 3 / 4);  // The rest is for winding up.
    options.settings.other_ranks = &others.emplace(*ranks);
  }
  Console console(options.output.quiet);
  for (const std::string& warning : options.warnings) console.Warn(warning);
  if (options.settings.own_server) CheckTlsDemand(*options.settings.own_server);
  if (options.production) CompareWithProduction(options, console);
  if (const auto pattern = line.arguments.Find(flag::kFilter)) FilterCases(*pattern, options);
  if (line.arguments.IsOn(flag::kListTests)) {
    std::cout << ListCases(options);
    return;
  }
  if (options.dry_run) {
    std::cout << WrapFor(STDOUT_FILENO, DescribeDryRun(options));
    return;
  }
  InstallSignalHandlers();
  RunExperiment(line, options, console);
  if (!has_standard_output && options.output.NeedsStandardOutput())
    throw Failure("cannot write to standard output, which is closed; give --out DIR");
}

int Fail(const std::exception& error, int exit_status) {
  Console(/*quiet=*/false).Fail(error.what());
  return exit_status;
}

}  // namespace

int RunCommandLine(std::span<char*> argv) {
  const bool has_standard_output = IsOpen(STDOUT_FILENO);
  std::optional<Ranks> ranks;
  int exit_status = 0;
  try {
    OccupyStandardDescriptors();
    const CommandLine line = TakeSecrets(argv);
    if (LaunchedRanks() > 1) ranks.emplace();
    if (ranks && ranks->rank() > 0) {
      InstallSignalHandlers();
      FollowOrders(*ranks, ReadSpreadWork);
    } else {
      Lead(ReadCommandLine(line), ranks ? &*ranks : nullptr, has_standard_output);
    }
  } catch (const Error& error) {
    exit_status = Fail(error, error.exit_status());
  } catch (const std::exception& error) {
    exit_status = Fail(error, kExitFailed);
  }
  std::cout.flush();
  if (ranks) ranks->Leave(exit_status);
  return exit_status;
}

}  // namespace mtbench
