#include "cli/server_config_flag.h"

#include <map>

#include "mtbench/base/memory.h"
#include "mtbench/catalog/preflight.h"
#include "mtbench/server/oversize.h"
#include "mtbench/server/sandbox_survey.h"
#include "mtbench/server/server_options.h"

#include "cli/common_flags.h"
#include "cli/server_config.h"
#include "cli/server_option_flags.h"

namespace mtbench {
namespace {

void Configure(Case& test, ServerConfig& config, const Dialect& dialect, bool level_is_given) {
  SandboxSettings& sandbox = test.sandbox;
  sandbox.config_options = config.options();
  sandbox.config_decides_durability = !level_is_given;
  if (!sandbox.page_size) {
    sandbox.page_size = config.page_size();
  } else if (config.page_size().value_or(*sandbox.page_size) != sandbox.page_size) {
    config.List("replaced by --page-size", "innodb_page_size");
  }

  const std::vector<std::string> in_force = ConfigOptionsInForce(sandbox, dialect);
  for (const std::string& option : config.options()) {
    if (const std::string setting = SettingOf(option); !LastOption(in_force, setting))
      config.List(
          LastOption(sandbox.options, setting) ? "replaced by a flag" : "replaced by --durability",
          setting);
  }
  for (const std::string& setting : ReconcileConfigOptions(test, in_force))
    config.List("set, but overruled for mtbench's sessions and tables", setting);
}

// This cannot wait for the plan: a kept sandbox is started first, to look for its catalog.
void RefuseOversize(const SandboxSettings& sandbox, const Dialect& dialect, uint64_t memory,
                    Options& options) {
  const uint64_t disk = FileSystem(SandboxLocation(sandbox)).Usable().bytes;
  std::vector<Problem> problems;
  for (const std::string& text :
       ExplainOversize(sandbox, dialect, {memory, disk + KeptRedoBytes(sandbox)}))
    problems.push_back({Problem::Weight::kRisk, text});
  try {
    for (const std::string& warning : Judge(problems, options.settings.force))
      options.warnings.push_back(warning);
  } catch (const Refusal& refusal) {
    if (!options.dry_run) throw;
    options.warnings.push_back(fmt::format("the run would be refused: {}", refusal.what()));
  }
}

// Such a file is rightly empty if nothing helped.
bool IsFromTuning(const std::string& path) {
  return ReadUserText(path, "--server-config file").starts_with(kOptionFileMark);
}

}  // namespace

void ApplyServerConfig(const Arguments& arguments, Options& options) {
  if (!arguments.Find(flag::kServerConfig)) return;
  OptionFiles files(OptionFiles::Reader::kServer);
  const Arguments::Texts paths = arguments.All(flag::kServerConfig);
  for (const std::string& path : paths) files.Read(path);
  if (files.options.empty() && std::all_of(paths.begin(), paths.end(), IsFromTuning)) return;

  std::map<std::optional<fs::path>, std::vector<Case*>> cases_by_program;
  for (Case& test : options.cases) cases_by_program[test.sandbox.program].push_back(&test);
  const uint64_t memory = AvailableMemoryBytes();
  for (const auto& [path, cases] : cases_by_program) {
    const ServerProgram program = SandboxSurvey(cases.front()->sandbox).program;
    ServerConfig config(files, ServerVocabulary::Of(program));
    for (Case* test : cases) {
      Configure(*test, config, program.dialect, arguments.Has(flag::kDurability));
      RefuseOversize(test->sandbox, program.dialect, memory, options);
    }
    options.warnings.push_back(config.Describe());
  }
}

}  // namespace mtbench
