#include "cli/help.h"

#include "cli/common_flags.h"

namespace mtbench {
namespace {

constexpr size_t kWidth = 100;
constexpr size_t kIndent = 32;

constexpr std::string_view kIntroduction =
    R"(Usage: mtbench --mode MODE [FLAGS]

Measures what very many tables cost on a MySQL or MariaDB server.
)";

constexpr std::string_view kEnd = R"(
Counts are written like 1000000, 1M, 250k or 1_000_000, and durations like 90, 90s, 5m or 250ms.
A flag that takes a list runs every combination. Defaults stand in parentheses.

A catalog's manifest proves only names: that they were free when mtbench claimed them. Drop removes
whatever table bears one of those names by then, with its rows and triggers, and no other table.

Examples:
  mtbench --mode create --tables 10k
  mtbench --mode create --tables 2k --layout file,system --benchmark_repetitions=3
  mtbench --mode cache --sandbox ~/sandbox
  mtbench --mode create --tables 5k --profile cpu,locks --out results
  mtbench --mode create,drop --tables 50k --host db.example.com --user bench -p

Exit status: 0 done; 1 the run failed; 2 bad usage; 3 refused before any change; 128+N signal N.
)";

std::string Entry(const std::string& term, std::string_view description) {
  std::string entry = fmt::format("  {:<{}}", term, kIndent - 3);
  size_t column = entry.size() >= kIndent ? kWidth : entry.size();
  for (const std::string& word : Split(description, ' ')) {
    if (column + 1 + word.size() > kWidth) {
      entry += "\n" + std::string(kIndent - 1, ' ');
      column = kIndent - 1;
    }
    entry += " " + word;
    column += 1 + word.size();
  }
  return entry + "\n";
}

// With those of the modes that have another: "10s; cache 2s".
std::string DescribeDefault(const AnyFlag& flag) {
  std::string text = flag.default_text;
  for (const Mode& mode : Modes()) {
    std::string own =
        mode.Takes(flag) != nullptr ? mode.Takes(flag)->default_text : flag.default_text;
    if (&flag == &flag::kThreads) own = std::to_string(mode.default_threads);
    if (own != flag.default_text) text += fmt::format("; {} {}", mode.name, own);
  }
  return text;
}

std::string FlagEntry(const AnyFlag& flag) {
  std::vector<std::string> modes;
  for (const Mode& mode : Modes()) {
    if (mode.Takes(flag) != nullptr) modes.emplace_back(mode.name);
  }
  std::string description = flag.help;
  if (!flag.default_text.empty()) description += fmt::format(" ({})", DescribeDefault(flag));
  if (!modes.empty()) description += fmt::format(" [{}]", Join(modes, ", "));
  const std::string letter = flag.letter == 0 ? "" : fmt::format("-{}, ", flag.letter);
  const char* more = flag.arity == AnyFlag::Arity::kList ? ",..." : "";
  return Entry(fmt::format("{}--{} {}{}", letter, flag.name, flag.placeholder, more), description);
}

}  // namespace

std::string HelpText() {
  std::string text = std::string(kIntroduction) + "\nModes:\n";
  for (const Mode& mode : Modes()) text += Entry(std::string(mode.name), mode.summary);
  for (const FlagGroup& group : FlagGroups()) {
    text += fmt::format("\n{}:\n", group.title);
    for (const AnyFlag* flag : group.flags) text += FlagEntry(*flag);
  }
  return text.append(kEnd);
}

std::string VersionText() {
  return fmt::format("mtbench {} ({})", MTBENCH_VERSION, ConnectorName());
}

}  // namespace mtbench
