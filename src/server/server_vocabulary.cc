#include "mtbench/server/server_vocabulary.h"

#include <algorithm>

#include "mtbench/base/error.h"
#include "mtbench/base/process.h"

namespace mtbench {
namespace {

std::string WithUnderscores(std::string_view name) { return ReplaceAll(ToLower(name), "-", "_"); }

// The "port=#" of "  -P, --port=#   Port number". Descriptions name options too, but further in.
std::optional<std::string_view> SynopsisIn(std::string_view line) {
  const size_t dashes = line.find("--");
  if (!line.starts_with("  -") || dashes == std::string_view::npos) return std::nullopt;
  line.remove_prefix(dashes + 2);
  return line.substr(0, line.find(' '));
}

}  // namespace

ServerVocabulary ServerVocabulary::Of(const ServerProgram& program) {
  // Even for its help, a server writes a file into its data folder, and MariaDB opens tables there.
  // This one cannot exist.
  const Completed help =
      RunToEnd({.arguments = {program.path, "--no-defaults", "--datadir=/dev/null/none",
                              "--verbose", "--help"}},
               std::chrono::seconds(20));
  ServerVocabulary vocabulary(program.dialect, help.output);
  if (vocabulary.groups_.empty() || vocabulary.options_.empty()) {
    throw Refusal(
        "`{} --verbose --help` lists no options, so those of a file cannot be vetted; give the "
        "settings with --server-option",
        program.path.string());
  }
  return vocabulary;
}

ServerVocabulary::ServerVocabulary(const Dialect& dialect, std::string_view help)
    : dialect_(dialect) {
  constexpr std::string_view kGroups = "The following groups are read:";
  for (const std::string& line : Split(help, '\n')) {
    if (line.starts_with(kGroups)) groups_ = Split(Trim(line.substr(kGroups.size())), ' ');
    if (const auto synopsis = SynopsisIn(line)) Learn(*synopsis);
  }
}

void ServerVocabulary::Learn(std::string_view synopsis) {
  const std::string name = WithUnderscores(synopsis.substr(0, synopsis.find_first_of("[=")));
  const std::string_view value = synopsis.substr(name.size());
  options_[name] = {
      .name = name, .takes_text = Contains(value, "=name"), .needs_value = value.starts_with('=')};
}

bool ServerVocabulary::Reads(std::string_view group) const {
  return std::any_of(groups_.begin(), groups_.end(),
                     [&](const std::string& ours) { return EqualsIgnoreCase(ours, group); });
}

std::optional<KnownOption> ServerVocabulary::Find(std::string_view written) const {
  std::string name = WithUnderscores(written);
  if (constexpr std::string_view kLoose = "loose_"; name.starts_with(kLoose))
    name.erase(0, kLoose.size());
  if (auto option = Complete(name)) return option;

  for (const std::string_view modifier : {"skip_", "disable_", "enable_", "maximum_", "autoset_"}) {
    auto option =
        name.starts_with(modifier) ? Complete(name.substr(modifier.size())) : std::nullopt;
    if (!option) continue;
    option->modifier = modifier;
    return option;
  }
  return std::nullopt;
}

std::optional<KnownOption> ServerVocabulary::Complete(const std::string& name) const {
  const auto fits = [&](auto entry) {
    return entry != options_.end() && entry->first.starts_with(name);
  };
  const auto first = options_.lower_bound(name);
  if (!fits(first)) return std::nullopt;
  const bool abbreviates = dialect_.accepts_abbreviated_options() && !fits(std::next(first));
  if (first->first != name && !abbreviates) return std::nullopt;
  return first->second;
}

}  // namespace mtbench
