#include <unistd.h>

#include <iostream>

#include "mtbench/base/signals.h"
#include "mtbench/cli/common_flags.h"
#include "mtbench/cli/help.h"
#include "mtbench/cli/plan.h"
#include "mtbench/run/dry_run.h"
#include "mtbench/run/session.h"

namespace mtbench {
namespace {

void Run(std::span<char*> argv) {
  const bool has_standard_output = IsOpen(STDOUT_FILENO);
  OccupyStandardDescriptors();
  const CommandLine line = ReadCommandLine(argv);
  if (line.arguments.IsOn(flag::kHelp)) {
    std::cout << HelpText();
    return;
  }
  if (line.arguments.IsOn(flag::kVersion)) {
    std::cout << VersionText() << '\n';
    return;
  }

  const Plan plan = MakePlan(line);
  Console console(plan.output.quiet);
  for (const std::string& warning : plan.warnings) console.Warn(warning);
  if (plan.own_server) CheckTlsDemand(*plan.own_server);
  if (plan.dry_run) {
    std::cout << DescribePlan(plan);
    return;
  }
  InstallSignalHandlers();
  RunPlan(plan, console);
  if (!has_standard_output && plan.output.NeedsStandardOutput())
    throw Failure("cannot write to standard output, which is closed; give --out DIR");
}

int Fail(const std::exception& error, int exit_status) {
  Console(/*quiet=*/false).Fail(error.what());
  return exit_status;
}

}  // namespace

}  // namespace mtbench

int main(int argc, char** argv) {
  try {
    mtbench::Run({argv, static_cast<size_t>(argc)});
    return 0;
  } catch (const mtbench::Error& error) {
    return mtbench::Fail(error, error.exit_status());
  } catch (const std::exception& error) {
    return mtbench::Fail(error, mtbench::kExitFailed);
  }
}
