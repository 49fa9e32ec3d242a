#include <toml++/toml.h>

#include <CLI/CLI.hpp>
#include <cstring>

#include "cli/common_flags.h"
#include "cli/printouts.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

std::string PlainName(std::string_view name) { return ReplaceAll(ToLower(name), "_", "-"); }

// In any letter case, with dashes or underscores. Null if there is none.
const AnyFlag* FindFlag(std::string_view name) {
  for (const AnyFlag* flag : AllFlags()) {
    if (PlainName(flag->name) == PlainName(name)) return flag;
  }
  return nullptr;
}

struct ConfigEntry {
  std::string key;  // With its section, if it has one: "section.key".
  Strings values;
};

// Text that was copied from a web page has no-break spaces, which TOML allows in strings only. So
// the library gets these blanks for each, and a string gets its own back.
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::string_view kBlanks = "\t \t\t  \t";

toml::table ParseToml(const fs::path& file) {
  constexpr ptrdiff_t kMostDots = 10'000;  // Each can nest a table in another.
  const std::string text = WithUnixLineEnds(ReadUserText(file, "--config file"));
  if (std::ranges::count(text, '.') > kMostDots)
    throw UsageError("{} has over {} dots; cut it down to what mtbench needs", file.string(),
                     kMostDots);
  try {
    return toml::parse(ReplaceAll(text, kNoBreakSpace, kBlanks));
  } catch (const toml::parse_error& error) {
    // The library's own words could quote a password.
    throw UsageError(
        "line {} of {} is not TOML. Give each key once, and put every value but a plain number, "
        "true and false in quotes: tables = \"10k\". A value with a backslash takes single quotes. "
        "A my.cnf goes to --server-config",
        error.source().begin.line, file.string());
  }
}

// As it would stand on the command line.
std::optional<std::string> TextOfValue(const toml::node& value) {
  if (value.is_integer()) return fmt::to_string(value.ref<int64_t>());
  if (value.is_floating_point()) return fmt::to_string(value.ref<double>());
  if (value.is_boolean()) return fmt::to_string(value.ref<bool>());
  if (value.is_string()) return ReplaceAll(value.ref<std::string>(), kBlanks, kNoBreakSpace);
  return std::nullopt;
}

// The entries of a TOML file, by their keys. Throws UsageError.
std::vector<ConfigEntry> ReadConfigFile(const fs::path& file) {
  std::vector<ConfigEntry> entries;
  for (const auto& [key, node] : ParseToml(file)) {
    ConfigEntry& entry = entries.emplace_back(ConfigEntry{std::string(key.str())});
    if (const toml::table* section = node.as_table()) {
      entry.key += section->empty() ? "." : fmt::format(".{}", section->begin()->first.str());
      continue;
    }
    const auto add = [&](const toml::node& value) {
      const std::optional<std::string> text = TextOfValue(value);
      if (!text)
        throw UsageError("key '{}' in {} takes text, numbers, or a list of those", entry.key,
                         file.string());
      entry.values.push_back(*text);
    };
    if (const toml::array* list = node.as_array()) {
      std::for_each(list->begin(), list->end(), add);
    } else {
      add(node);
    }
    if (entry.values.empty())
      throw UsageError("key '{}' in {} has no value", entry.key, file.string());
  }
  return entries;
}

Strings SplitLists(const AnyFlag& flag, const Strings& given) {
  if (flag.arity != Arity::kList) return given;
  Strings values;
  for (const std::string& list : given) {
    for (const std::string& item : Split(list, ',')) values.emplace_back(Trim(item));
  }
  return values;
}

void Wipe(char* text) { std::memset(text, 'x', std::strlen(text)); }

// Any other word, as it may be shown. A server option can hold a secret too.
std::string Redact(char* argument) {
  const std::string word = argument;
  constexpr std::string_view kFlag = "--server-option=";
  const size_t start = word.starts_with(kFlag) ? kFlag.size() : 0;
  if (!ServerOption(word.substr(start)).HoldsSecret()) return ShellQuote(word);
  const size_t equals = word.find('=', start);
  Wipe(argument + equals + 1);
  return ShellQuote(word.substr(0, equals) + "=...");
}

// CLI11 finds a value missing only at the end of the line.
UsageError ValueIsMissing(const std::string& last_word) {
  for (const AnyFlag* flag : AllFlags()) {
    if (last_word == "--" + flag->name)
      return UsageError("{0} needs a value: {0} {1}", last_word, flag->placeholder);
    if (last_word == std::string{'-', flag->letter})
      return UsageError("{} is --{}, and needs a value: {} {}. For help, give --help", last_word,
                        flag->name, last_word, flag->placeholder);
  }
  return UsageError("a flag lacks its value; see --help");
}

// No value is shown: it may be a password behind a mistyped flag.
UsageError IsUnknown(const std::string& word) {
  if (Includes(TopicNames(), word)) return UsageError("did you mean --mode {}?", word);
  if (!word.starts_with("-")) return UsageError("a value stands without its flag; see --help");
  if (!word.starts_with("--")) return UsageError("unknown flag {}; see --help", word.substr(0, 2));
  const std::string flag = word.substr(0, word.find('='));
  const std::string suggestion = SuggestFlag(flag.substr(2), "--");
  return UsageError("unknown flag {}; {}", flag, suggestion.empty() ? "see --help" : suggestion);
}

void ReadFlags(const Strings& words, Arguments& arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<std::pair<const AnyFlag*, CLI::Option*>> options;
  for (const AnyFlag* flag : AllFlags()) {
    std::string names = fmt::format("--{}", flag->name);
    if (flag->letter != 0) names += fmt::format(",-{}", flag->letter);
    CLI::Option* option =
        flag->arity == Arity::kSwitch ? app.add_flag(names) : app.add_option(names);
    options.emplace_back(flag, option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ArgumentMismatch&) {
    throw ValueIsMissing(words.back());
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see --help", error.what());
  }
  if (const Strings extras = app.remaining(); !extras.empty()) throw IsUnknown(extras.front());
  for (const auto& [flag, option] : options) {
    if (flag->arity == Arity::kOnce && option->count() > 1)
      throw UsageError("--{} is given twice, and only one would be used; give it once", flag->name);
    if (option->count() > 0) arguments.Set(*flag, SplitLists(*flag, option->results()));
  }
}

const AnyFlag& FlagForKey(const std::string& key, const fs::path& file) {
  if (const AnyFlag* flag = FindFlag(key); flag != nullptr && flag != &flag::kConfig) return *flag;
  const std::string name = key.substr(0, key.find_first_of(" :"));
  const std::string suggestion = FindFlag(name) == nullptr ? SuggestFlag(name, "") : "";
  throw UsageError("unknown key '{}' in {}; {}", name, file.string(),
                   suggestion.empty() ? "the keys are the flags of --help, outside any [section]. "
                                        "A my.cnf goes to --server-config"
                                      : suggestion);
}

void ReadConfig(const fs::path& file, Arguments& arguments) {
  const Arguments typed = arguments;
  for (const ConfigEntry& entry : ReadConfigFile(file)) {
    const AnyFlag& flag = FlagForKey(entry.key, file);
    if (typed.Has(flag)) continue;
    if (arguments.Has(flag) ||
        (entry.values.size() > 1 && flag.arity != Arity::kList && flag.arity != Arity::kRepeated))
      throw UsageError("key '{}' in {} takes one value, once", entry.key, file.string());
    Strings values = SplitLists(flag, entry.values);
    // An input file that an experiment names lies beside it.
    for (std::string& value : values) {
      if (flag.names_input && !value.starts_with('~')) value = file.parent_path() / value;
    }
    arguments.Set(flag, std::move(values));
  }
  if (typed.Has(flag::kTwin) || !arguments.Has(flag::kTwin)) return;
  for (const AnyFlag* flag :
       FlagList{&flag::kTenant, &flag::kTenantMix, &kWorkloadFlag, &flag::kServerConfig}) {
    if (!typed.Has(*flag)) arguments.MarkOptional(*flag);
  }
}

}  // namespace

std::string SuggestFlag(std::string_view name, std::string_view lead) {
  // What other benchmarks and tools call a flag, and then the flags' own names.
  std::map<std::string, std::string> meanings = {{"benchmark-min-time", "time"},
                                                 {"clients", "connections"},
                                                 {"concurrency", "threads"},
                                                 {"customers", "tenants"},
                                                 {"database", "prefix"},
                                                 {"duration", "time"},
                                                 {"json", "benchmark_format"},
                                                 {"jobs", "threads"},
                                                 {"my-cnf", "server-config"},
                                                 {"output", "out"},
                                                 {"proxy", "via"},
                                                 {"runs", "benchmark_repetitions"},
                                                 {"schema", "tenant"},
                                                 {"seconds", "time"},
                                                 {"workers", "threads"}};
  for (const AnyFlag* flag : AllFlags()) meanings[PlainName(flag->name)] = flag->name;
  const auto nearest =
      Nearest(PlainName(name), Map(meanings, [](auto& each) { return each.first; }));

  return nearest ? fmt::format("did you mean {}{}?", lead, meanings.at(*nearest)) : "";
}

// Takes the password out before any parser, and so any error message, can see it.
CommandLine TakeSecrets(std::span<char*> argv) {
  CommandLine line{.program = argv[0], .redacted = ShellQuote(argv[0])};
  for (size_t i = 1; i < argv.size(); ++i) {
    const std::string word = argv[i];
    char* password = nullptr;
    if (word == "-p" || word == "--password") {
      if (i + 1 < argv.size() && argv[i + 1][0] != '-') password = argv[++i];
    } else if (word.starts_with("-p") || word.starts_with("--password=")) {
      password = argv[i] + (word[1] == 'p' ? 2 : word.find('=') + 1);
    } else {
      line.words.push_back(word);
      line.redacted += " " + Redact(argv[i]);
      continue;
    }
    line.redacted += " -p";
    line.asks_for_password = password == nullptr;
    line.has_typed_password = password != nullptr && *password != 0;
    line.arguments.Set(flag::kPassword, {password == nullptr ? "" : password});
    if (password != nullptr) Wipe(password);
  }
  return line;
}

CommandLine ReadCommandLine(CommandLine line) {
  ReadFlags(line.words, line.arguments);
  if (const auto file = line.arguments.Find(flag::kConfig)) ReadConfig(*file, line.arguments);
  return line;
}

}  // namespace mtbench
