#include "mtbench/run/target.h"

namespace mtbench {
namespace {

// Servers clamp what is out of range, and say so only in their log.
void WarnOfClampedOptions(const Sandbox& sandbox, const SandboxSettings& settings,
                          Console& console) {
  Connection connection(sandbox.endpoint());
  const ServerInfo server(connection);
  std::map<std::string, std::string> last_values;
  for (const std::string& option : settings.options) {
    const size_t equals = option.find('=');
    if (equals != std::string::npos && !NamesSecret(option.substr(0, equals)))
      last_values[option.substr(0, equals)] = option.substr(equals + 1);
  }
  for (const auto& [name, value] : last_values) {
    const auto asked = ParseBytes(value);
    const auto got = server.settings.Number(name);
    if (asked && got && asked != got)
      console.Warn(fmt::format("the server was given {}={}, and made that {}", name, value, *got));
  }
}

}  // namespace

Target::Target(const Plan& plan, const Case& test, const std::vector<std::string>& extra_options,
               Console& console)
    : own_server_(plan.own_server) {
  if (own_server_) return;
  if (!test.sandbox.folder) RemoveAbandonedSandboxes(SandboxLocation(test.sandbox));
  const SandboxPlan sandbox_plan(test, plan.force);
  auto_layout_ = sandbox_plan.auto_layout;
  if (sandbox_plan.note) console.Warn(*sandbox_plan.note);

  console.Note(fmt::format("Starting a sandbox: {}, durability {}, {} {}",
                           sandbox_plan.program.dialect.Name(),
                           kDurabilities.Name(test.sandbox.durability),
                           test.sandbox.folder ? "kept in" : "temporary, under",
                           SandboxLocation(test.sandbox).string()));
  SandboxSettings settings = test.sandbox;
  settings.options.insert(settings.options.begin(), extra_options.begin(), extra_options.end());
  sandbox_ = std::make_unique<Sandbox>(settings, sandbox_plan.program, sandbox_plan.page_size,
                                       plan.timeout);
  sandbox_->Start();
  WarnOfClampedOptions(*sandbox_, test.sandbox, console);
}

}  // namespace mtbench
