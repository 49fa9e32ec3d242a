#include "cli/help.h"

#include "cli/checkup.h"
#include "cli/common_flags.h"
#include "cli/manual.h"

namespace mtbench {
namespace {

std::string Entry(std::string_view term, std::string_view description, size_t term_width) {
  if (term.size() <= term_width)
    return fmt::format("  {:<{}}  {}\n", term, term_width, description);
  return fmt::format("  {}\n{}", term, Entry("", description, term_width));
}

std::string FlagSection(std::string_view title, const std::vector<const AnyFlag*>& flags,
                        const std::vector<std::string>& modes) {
  constexpr size_t kTermWidth = 22;
  std::string text = fmt::format("\n{}:\n", title);
  for (const AnyFlag* flag : flags)
    text += Entry(TermOf(*flag), DescribeFlag(*flag, modes), kTermWidth);
  return text;
}

std::string Overview() {
  constexpr size_t kNameWidth = 9;
  std::string text =
      fmt::format("Usage: mtbench --mode MODE,... [FLAGS]\n{}\n\nModes:\n", kPurpose);
  for (const Topic& topic : Topics()) text += Entry(topic.name, topic.summary, kNameWidth);
  text +=
      FlagSection("Common flags (`--mode MODE --help` has all)",
                  {&flag::kTables, &flag::kTenant, &flag::kTenants, &flag::kMysqld,
                   &flag::kServerConfig, &flag::kHost, &flag::kConfig, &flag::kOut, &flag::kDryRun},
                  {});
  text += "\nExamples:\n";
  for (const char* example : kExamples) text += fmt::format("  {}\n", example);
  return fmt::format("{}\n{}\n", text, kWhatIsSafe);
}

std::string HelpFor(const std::vector<std::string>& modes) {
  std::vector<Topic> topics;
  std::vector<std::string> names;
  for (const std::string& mode : modes) {
    topics.push_back(FindTopic(mode));
    names.emplace_back(topics.back().name);
  }

  std::string text = fmt::format("Usage: mtbench --mode {} [FLAGS]\n", Join(names, ","));
  for (const Topic& topic : topics) {
    text += fmt::format("\n{}: {}.\n", topic.name, topic.summary);
    if (topic.name == kCheckup) text += DescribeCheckup();
    if (!topic.flags.empty())
      text += FlagSection("Its own flags", topic.flags, {std::string(topic.name)});
  }
  for (const FlagGroup& group : FlagGroups()) {
    if (group.title != ModeFlags().title) text += FlagSection(group.title, group.flags, names);
  }
  return fmt::format("{}\n{}\n\nExit status: {}\n", text, kNotation, kExitStatuses);
}

}  // namespace

std::string HelpText(const std::vector<std::string>& modes) {
  return modes.empty() ? Overview() : HelpFor(modes);
}

std::string VersionText() {
  return fmt::format("mtbench {} ({})", MTBENCH_VERSION, ConnectorName());
}

std::string CompletionText() {
  std::string text;
  for (const AnyFlag* flag : AllFlags()) {
    const std::vector<std::string> values = flag == &flag::kMode ? TopicNames() : flag->choices;
    text += fmt::format("--{} {}\n", flag->name, Join(values, " "));
  }
  return text;
}

}  // namespace mtbench
