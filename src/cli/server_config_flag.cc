#include "cli/server_config_flag.h"

#include <map>

#include "cli/common_flags.h"
#include "cli/server_config.h"
#include "cli/server_option_flags.h"
#include "mtbench/base/memory.h"
#include "mtbench/catalog/preflight.h"
#include "mtbench/server/oversize.h"
#include "mtbench/server/sandbox_survey.h"
#include "mtbench/server/server_options.h"

namespace mtbench {
namespace {

void Configure(Case& test, ServerConfig& config, const Dialect& dialect, bool level_is_given) {
  SandboxSettings& sandbox = test.sandbox;
  sandbox.config_options = config.options();
  sandbox.config_lines = config.lines();
  sandbox.config_decides_durability = !level_is_given;
  if (!sandbox.page_size) {
    sandbox.page_size = config.page_size();
  } else if (config.page_size().value_or(*sandbox.page_size) != sandbox.page_size) {
    config.List("replaced by --page-size", "innodb_page_size");
  }

  const ServerOptions in_force = ConfigOptionsInForce(sandbox, dialect);
  for (const ServerOption& option : config.options()) {
    if (const std::string& setting = option.setting(); in_force.Find(setting) == nullptr)
      config.List(sandbox.options.Find(setting) != nullptr ? "replaced by a flag"
                                                           : "replaced by --durability",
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

std::string ReadConfigText(const fs::path& path) {
  return ReadUserText(path, "--server-config file");
}

// Such a file is rightly empty if nothing helped.
bool IsFromTuning(const std::string& path) {
  return ReadConfigText(path).starts_with(kOptionFileMark);
}

// MySQL reads what SET PERSIST has saved from its data folder, after all option files.
ServerConfig WithPersistedSettings(const OptionFiles& files, const ServerVocabulary& vocabulary) {
  const auto last = [&](std::string_view setting) {
    const FileOption* found = nullptr;
    for (const FileOption& line : files.options) {
      if (vocabulary.Reads(line.group) && ServerOption(line.name).setting() == setting)
        found = &line;
    }
    return found;
  };
  const FileOption* loads = last("persisted_globals_load");
  if (!vocabulary.Find("persisted_globals_load") || (loads != nullptr && !loads->IsOn()))
    return {files, vocabulary};

  const FileOption* datadir = last("datadir");
  const fs::path folder = datadir != nullptr ? datadir->value.value_or("") : "";
  const fs::path file = folder / "mysqld-auto.cnf";
  if (folder.is_absolute() && IsReadable(file))
    return {files, vocabulary, ParsePersistedSettings(ReadConfigText(file), file)};

  ServerConfig config(files, vocabulary);
  std::error_code ignored;
  if (!folder.is_absolute() || !IsReadable(folder) || fs::exists(file, ignored)) {
    config.List("not found or not readable (if you use SET PERSIST, add it with --server-config)",
                file.string());
  }
  return config;
}

}  // namespace

void ApplyServerConfig(const Arguments& arguments, Options& options) {
  if (!arguments.Find(flag::kServerConfig)) return;
  OptionFiles files(OptionFiles::Reader::kServer);
  const Arguments::Texts paths = arguments.All(flag::kServerConfig);
  std::optional<std::vector<FileOption>> persisted;
  for (const std::string& path : paths) {
    if (const std::string text = ReadConfigText(path); Trim(text).starts_with('{')) {
      persisted = ParsePersistedSettings(text, path);
    } else {
      files.Read(path);
    }
  }
  if (files.options.empty() && std::all_of(paths.begin(), paths.end(), IsFromTuning)) return;

  std::map<std::optional<fs::path>, std::vector<Case*>> cases_by_program;
  for (Case& test : options.cases) cases_by_program[test.sandbox.program].push_back(&test);
  const uint64_t memory = AvailableMemoryBytes();
  for (const auto& [path, cases] : cases_by_program) {
    const ServerProgram program = SandboxSurvey(cases.front()->sandbox).program;
    const ServerVocabulary vocabulary = ServerVocabulary::Of(program);
    ServerConfig config = persisted ? ServerConfig(files, vocabulary, *persisted)
                                    : WithPersistedSettings(files, vocabulary);
    for (Case* test : cases) {
      Configure(*test, config, program.dialect, arguments.Has(flag::kDurability));
      RefuseOversize(test->sandbox, program.dialect, memory, options);
    }
    options.warnings.push_back(config.Describe());
  }
}

}  // namespace mtbench
