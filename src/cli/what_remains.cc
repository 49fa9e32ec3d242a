#include "cli/what_remains.h"

#include "cli/common_flags.h"

namespace mtbench {
namespace {

std::string DropCommand(const CommandLine& line) {
  std::string command = ShellQuote(line.program) + " --mode drop";
  std::vector<const AnyFlag*> flags = ServerFlags().flags;
  flags.insert(flags.end(), {&flag::kSandbox, &flag::kPrefix});
  for (const AnyFlag* flag : flags) {
    if (!line.arguments.Has(*flag) || flag == &flag::kAllowSetGlobal) continue;
    if (flag == &flag::kPassword) {
      command += " -p";
    } else if (flag->arity != AnyFlag::Arity::kSwitch) {
      command += fmt::format(" --{} {}", flag->name, ShellQuote(line.arguments.All(*flag).back()));
    } else if (ParseSwitch(line.arguments.All(*flag).back()) == true) {
      command += fmt::format(" --{}", flag->name);
    }
  }
  return command;
}

}  // namespace

void SayWhatRemains(const CommandLine& line, const Options& options, const Plan& plan,
                    Console& console) {
  const std::optional<Endpoint>& own_server = options.settings.own_server;
  const Case& first = options.cases.front();
  if (!own_server && !first.sandbox.folder) {
    return console.Note(
        "The temporary sandbox goes, so nothing remains; with --sandbox DIR a run can be resumed");
  }
  console.Warn(fmt::format(
      "catalog '{}' remains {}. {}\n  {}", first.catalog.prefix,
      own_server ? "on " + own_server->Describe() : "in sandbox " + first.sandbox.folder->string(),
      plan.CanResume() ? "Run the same command to resume, or remove it with"
                       : "This run cannot resume from it; remove it with",
      DropCommand(line)));
}

}  // namespace mtbench
