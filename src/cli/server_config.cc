#include "cli/server_config.h"

#include "cli/common_flags.h"

namespace mtbench {
namespace {

// What is no name at all may be a password that lacks its equals sign.
std::string DescribeUnknown(const FileOption& line) {
  if (!IsPlainName(ReplaceAll(ReplaceAll(line.name, "-", ""), ".", ""))) return line.Where();
  return fmt::format("{} ({})", line.name, line.Where());
}

uint64_t ReadPageSize(const FileOption& line) {
  const ValueType<uint64_t> type = takes::PageSize();
  if (const auto size = type.parse(line.value.value_or(""))) return *size;
  throw UsageError("innodb_page_size in {} must be {}", line.Where(), type.expected);
}

// The file's versions group the settings in different ways, but each is {"NAME": {"Value": "..."}}.
void CollectPersisted(const nlohmann::json& group, const fs::path& origin,
                      std::vector<FileOption>& settings) {
  for (const auto& [name, entry] : group.items()) {
    if (!entry.is_object()) continue;
    if (const auto value = entry.find("Value"); value != entry.end() && value->is_string()) {
      settings.push_back({name, value->get<std::string>(), "mysqld", origin, 1});
    } else {
      CollectPersisted(entry, origin, settings);
    }
  }
}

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
  for (const auto& [setting, reason] : ReconcileOptions(test, in_force))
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
    Extend(options.warnings, Judge(problems, options.settings.force));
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
  if (!folder.is_absolute() || !IsReadable(folder) || Exists(file))
    config.List("not found or not readable (if you use SET PERSIST, add it with --server-config)",
                file.string());
  return config;
}

}  // namespace

std::vector<FileOption> ParsePersistedSettings(std::string_view json, const fs::path& origin) {
  const auto document = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!document.is_object() || !document.contains("Version"))
    throw UsageError("{} is neither an option file nor a whole mysqld-auto.cnf; copy it again",
                     origin.string());
  std::vector<FileOption> settings;
  CollectPersisted(document, origin, settings);
  return settings;
}

ServerConfig::ServerConfig(const OptionFiles& files, const ServerVocabulary& vocabulary,
                           const std::vector<FileOption>& persisted)
    : server_(vocabulary.dialect().Name()) {
  for (const FileOption& line : files.options) {
    if (!vocabulary.Reads(line.group)) {
      List("groups that it does not read", "[" + line.group + "]");
    } else if (Take(line, vocabulary)) {
      lines_.push_back({line.group, line.name});
    }
  }
  for (const FileOption& setting : persisted) Take(setting, vocabulary);
  if (files_.empty())
    throw UsageError("the --server-config file has no option for {}, which reads the groups [{}]",
                     server_, Join(vocabulary.groups(), "], ["));
}

bool ServerConfig::Take(const FileOption& line, const ServerVocabulary& vocabulary) {
  AddOnce(files_, line.file.string());
  const std::optional<KnownOption> known = vocabulary.Find(line.name);
  if (known) {
    TakeKnown(line, *known);
  } else {
    List("left out (unknown to it, or a plugin's)", DescribeUnknown(line));
  }
  return known.has_value();
}

void ServerConfig::TakeKnown(const FileOption& line, const KnownOption& known) {
  if (known.name == "innodb_page_size") {
    page_size_ = ReadPageSize(line);
    return;
  }
  const auto [option, change] = Confine(known, line.value);
  if (!change.empty()) List(change, known.name);
  if (!option) return;
  // The server would take the next option for the value.
  if (known.needs_value && known.modifier.empty() && !line.value)
    throw UsageError("{} in {} lacks its value; write {}=VALUE", known.name, line.Where(),
                     line.name);
  options_.emplace_back(*option);
}

void ServerConfig::List(std::string_view change, const std::string& name) {
  AddOnce(names_by_change_[std::string(change)], name);
}

std::string ServerConfig::Describe() const {
  std::string text = fmt::format("the sandbox of {} has the settings of {}{}", server_,
                                 Join(files_, ", "), names_by_change_.empty() ? "" : ", except:");
  for (const auto& [change, names] : names_by_change_)
    text += fmt::format("\n- {}: {}", change, Join(names, ", "));
  return text;
}

void ApplyServerConfig(const Arguments& arguments, Options& options) {
  if (!arguments.Find(flag::kServerConfig)) return;
  OptionFiles files(OptionFiles::Reader::kServer);
  const Strings paths = arguments.All(flag::kServerConfig);
  std::optional<std::vector<FileOption>> persisted;
  for (const std::string& path : paths) {
    if (const std::string text = ReadConfigText(path); Trim(text).starts_with('{')) {
      persisted = ParsePersistedSettings(text, path);
    } else {
      files.Read(path);
    }
  }
  if (files.options.empty() && std::ranges::all_of(paths, IsFromTuning)) return;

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
