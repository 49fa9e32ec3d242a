#include "mtbench/cli/command_line.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "mtbench/cli/common_flags.h"

namespace mtbench {
namespace {

Arguments::Values SplitLists(const Flag& flag, const Arguments::Values& given) {
  if (flag.kind != Flag::Kind::kList) return given;
  Arguments::Values values;
  for (const std::string& list : given) {
    for (const std::string& item : Split(list, ',')) values.emplace_back(Trim(item));
  }
  return values;
}

// Takes the password out before any parser, and so any error message, can see it. Returns the rest.
std::vector<std::string> TakeSecrets(std::span<char*> argv, CommandLine& line) {
  const auto wipe = [](char* text) { std::memset(text, 'x', std::strlen(text)); };
  std::vector<std::string> rest;
  line.redacted = ShellQuote(argv[0]);
  for (size_t i = 1; i < argv.size(); ++i) {
    const std::string word = argv[i];
    char* password = nullptr;
    if (word == "-p" || word == "--password") {
      if (i + 1 < argv.size() && argv[i + 1][0] != '-') password = argv[++i];
    } else if (word.starts_with("-p") || word.starts_with("--password=")) {
      password = argv[i] + (word[1] == 'p' ? 2 : word.find('=') + 1);
    } else {
      rest.push_back(word);
      const size_t value = word.find('=', word.starts_with("--") ? word.find('=') + 1 : 0);
      const bool secret = value != std::string::npos && NamesSecret(word.substr(0, value));
      if (secret) wipe(argv[i] + value + 1);
      line.redacted += " " + ShellQuote(secret ? word.substr(0, value) + "=..." : word);
      continue;
    }
    line.redacted += " -p";
    line.asks_for_password = password == nullptr;
    line.arguments.Set(flag::kPassword, {password == nullptr ? "" : password});
    if (password != nullptr) wipe(password);
  }
  return rest;
}

void ReadFlags(const std::vector<std::string>& words, Arguments& arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<std::pair<const Flag*, CLI::Option*>> options;
  for (const Flag* flag : AllFlags()) {
    std::string names = fmt::format("--{}", flag->name);
    if (flag->letter != 0) names += fmt::format(",-{}", flag->letter);
    CLI::Option* option =
        flag->kind == Flag::Kind::kSwitch ? app.add_flag(names) : app.add_option(names);
    options.emplace_back(flag, option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see --help", error.what());
  }
  if (const std::vector<std::string> extras = app.remaining(); !extras.empty()) {
    // No value is shown: it may be a password behind a mistyped flag.
    const std::string& word = extras.front();
    if (!word.starts_with("-")) throw UsageError("a value stands without its flag; see --help");
    throw UsageError("unknown flag {}; see --help",
                     word.substr(0, word.starts_with("--") ? word.find('=') : 2));
  }
  for (const auto& [flag, option] : options) {
    if (option->count() > 0) arguments.Set(*flag, SplitLists(*flag, option->results()));
  }
}

const Flag& FlagForKey(const std::string& key, const fs::path& file) {
  const auto plain = [](std::string_view name) { return ReplaceAll(ToLower(name), "_", "-"); };
  for (const Flag* flag : AllFlags()) {
    if (flag != &flag::kConfig && plain(flag->name) == plain(key)) return *flag;
  }
  throw UsageError(
      "unknown key '{}' in {}; the keys are the flags of --help, outside any [section]",
      key.substr(0, key.find_first_of(" :")), file.string());
}

void ReadConfig(const fs::path& file, Arguments& arguments) {
  std::istringstream text(ReadUserText(file, "--config file"));
  const Arguments typed = arguments;
  for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(text)) {
    if (item.name == "++" || item.name == "--") continue;  // CLI11's marks around a section.
    const Flag& flag = FlagForKey(item.fullname(), file);
    if (typed.Has(flag)) continue;
    if (arguments.Has(flag))
      throw UsageError("key '{}' stands twice in {}; remove one", item.name, file.string());
    Arguments::Values values = SplitLists(flag, item.inputs);
    // An input file that an experiment names lies beside it.
    if (flag.value_name == "FILE" && &flag != &flag::kBenchmarkOut && values.size() == 1 &&
        !values[0].starts_with('~')) {
      values[0] = file.parent_path() / values[0];
    }
    arguments.Set(flag, std::move(values));
  }
}

}  // namespace

CommandLine ReadCommandLine(std::span<char*> argv) {
  CommandLine line;
  ReadFlags(TakeSecrets(argv, line), line.arguments);
  if (const auto file = line.arguments.Path(flag::kConfig)) ReadConfig(*file, line.arguments);
  return line;
}

bool NamesSecret(std::string_view name) {
  const std::string lower = ToLower(name);
  return lower.ends_with("password") || lower.ends_with("pwd") || lower.ends_with("token") ||
         lower.ends_with("filekey") || Contains(lower, "secret") || lower.ends_with("auth");
}

}  // namespace mtbench
