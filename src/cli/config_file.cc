#include "cli/config_file.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

// CLI11 knows neither TOML's escapes, nor that a string can hold a # or a comma, nor arrays over
// several lines. So it gets one entry a line, without comments, and with a stand-in for each
// string.
constexpr char kStandIn = '@';

// Takes the string that `line` starts with.
std::string TakeString(std::string_view& line, const std::string& where) {
  constexpr std::string_view kEscapes = R"("\nt)";
  constexpr std::string_view kMeanings = "\"\\\n\t";
  const char quote = line[0];
  std::string text;
  for (size_t i = 1; i < line.size(); ++i) {
    if (line[i] == quote) {
      line.remove_prefix(i + 1);
      return text;
    }
    const bool escaped = quote == '"' && line[i] == '\\' && i + 1 < line.size();
    const size_t escape = escaped ? kEscapes.find(line[++i]) : 0;
    if (escape == std::string_view::npos)
      throw UsageError("{} has an unknown escape; put that value in single quotes", where);
    text += escaped ? kMeanings[escape] : line[i];
  }
  throw UsageError("{} has a quote that is never closed", where);
}

std::string Simplify(std::string_view line, const std::string& where,
                     std::vector<std::string>& strings) {
  std::string simple;
  while (!line.empty() && line[0] != '#') {
    if (line[0] == kStandIn) throw UsageError("{} has a value that needs quotes", where);
    if (line[0] == '"' || line[0] == '\'') {
      simple += fmt::format("{}{}", kStandIn, strings.size());
      strings.push_back(TakeString(line, where));
    } else {
      simple += line[0];
      line.remove_prefix(1);
    }
  }
  return std::string(Trim(ReplaceAll(simple, "\u00A0", " ")));
}

}  // namespace

std::vector<ConfigEntry> ReadConfigFile(const fs::path& file) {
  std::vector<std::string> strings;
  std::stringstream simple;
  int number = 0;
  int64_t open_arrays = 0;
  for (const std::string& raw : Split(ReadUserText(file, "--config file"), '\n')) {
    const std::string line =
        Simplify(raw, fmt::format("line {} of {}", ++number, file.string()), strings);
    open_arrays +=
        std::count(line.begin(), line.end(), '[') - std::count(line.begin(), line.end(), ']');
    simple << line << (open_arrays > 0 ? ' ' : '\n');
  }
  if (open_arrays != 0) throw UsageError("the brackets in {} do not match", file.string());
  const auto restore = [&](const std::string& word) {
    if (word.find(kStandIn) == std::string::npos) return word;
    const auto index = ParseNumber<size_t>(word.substr(1));
    if (word[0] != kStandIn || !index || *index >= strings.size()) {
      throw UsageError("{} has a value that is only partly in quotes", file.string());
    }
    return strings[*index];
  };

  std::vector<ConfigEntry> entries;
  for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(simple)) {
    if (item.name == "++" || item.name == "--") continue;  // CLI11's marks around a section.
    ConfigEntry& entry = entries.emplace_back(ConfigEntry{restore(item.fullname()), {}});
    for (const std::string& input : item.inputs) {
      if (!input.empty()) entry.values.push_back(restore(input));
    }
    if (entry.values.empty())
      throw UsageError("key '{}' in {} has no value", entry.key, file.string());
  }
  return entries;
}

}  // namespace mtbench
