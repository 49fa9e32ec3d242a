#include "mtbench/run/target.h"

#include "mtbench/sandbox/server_options.h"

namespace mtbench {
namespace {

// Servers clamp what is out of range and pass over what is obsolete, and say so only in their log.
void WarnOfUnheededOptions(const Sandbox& sandbox, const Case& test, Console& console) {
  Connection connection(sandbox.endpoint());
  const NamedValues settings = ServerInfo(connection).settings;
  std::map<std::string, std::string> last_options;
  for (const std::string& option : test.sandbox.options) {
    if (!HoldsSecret(option)) last_options[SettingOf(option)] = option;
  }
  for (const auto& [setting, option] : last_options) {
    const std::optional<std::string> got = settings.Text(setting);
    const auto differ = [](const auto& a, const auto& b) { return a && b && a != b; };
    if (!got && test.Varies(setting)) {
      console.Warn(fmt::format(
          "the server shows no setting {}, so its cases may all measure the same", setting));
    } else if (got && (differ(ParseBytes(ValueOf(option)), settings.Number(setting)) ||
                       differ(SwitchOf(option), ParseSwitch(*got)))) {
      console.Warn(fmt::format("the server was given {}, and made that {}", option, *got));
    }
  }
}

}  // namespace

Target::Target(const Plan& plan, const Case& test, const std::vector<std::string>& extra_options,
               Console& console)
    : own_server_(plan.own_server) {
  if (own_server_) {
    own_server_ = Connection(*own_server_).endpoint();  // Every case gets this very server.
    return;
  }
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
  WarnOfUnheededOptions(*sandbox_, test, console);
}

}  // namespace mtbench
