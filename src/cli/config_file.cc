#include "cli/config_file.h"

#include <toml++/toml.h>

#include <algorithm>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

toml::table ParseToml(const fs::path& file) {
  constexpr ptrdiff_t kMostDots = 10'000;  // Each can nest a table in another.
  const std::string text = WithUnixLineEnds(ReadUserText(file, "--config file"));
  if (std::ranges::count(text, '.') > kMostDots)
    throw UsageError("{} has over {} dots; cut it down to what mtbench needs", file.string(),
                     kMostDots);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    // The library's own words could quote a password.
    throw UsageError(
        "line {} of {} is not TOML. Give each key once, and put every value but a plain number, "
        "true "
        "and false in quotes: tables = \"10k\". A value with a backslash takes single quotes. A "
        "my.cnf "
        "goes to --server-config",
        error.source().begin.line, file.string());
  }
}

// As it would stand on the command line.
std::optional<std::string> TextOfValue(const toml::node& value) {
  if (value.is_integer()) return fmt::to_string(value.ref<int64_t>());
  if (value.is_floating_point()) return fmt::to_string(value.ref<double>());
  if (value.is_boolean()) return fmt::to_string(value.ref<bool>());
  return value.value_exact<std::string>();
}

}  // namespace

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

}  // namespace mtbench
