#include "cli/manual.h"

#include <algorithm>

#include "cli/checkup.h"
#include "cli/common_flags.h"
#include "mtbench/base/nearest.h"

namespace mtbench {
namespace {

std::string DefaultIn(const Mode& mode, const AnyFlag& flag) {
  if (&flag == &flag::kThreads) return std::to_string(mode.default_threads);
  const AnyFlag* own = mode.Takes(flag);
  return (own != nullptr ? *own : flag).default_text;
}

}  // namespace

std::vector<Topic> Topics() {
  std::vector<Topic> topics = {{kCheckup,
                                "A first look, within 10 minutes: capacity, settings and a report",
                                CheckupFlags()}};
  for (const Mode& mode : Modes()) topics.push_back({mode.name, mode.summary, mode.flags});
  return topics;
}

std::vector<std::string> TopicNames() {
  std::vector<std::string> names;
  for (const Topic& topic : Topics()) names.emplace_back(topic.name);
  return names;
}

Topic FindTopic(const std::string& name) {
  for (const Topic& topic : Topics()) {
    if (EqualsIgnoreCase(topic.name, name)) return topic;
  }
  const std::optional<std::string> nearest = Nearest(ToLower(name), TopicNames());
  throw UsageError("--mode takes one of {}, not '{}'{}", Join(TopicNames(), ", "), name,
                   nearest ? fmt::format("; did you mean {}?", *nearest) : "");
}

std::string TermOf(const AnyFlag& flag) {
  const std::string letter = flag.letter == 0 ? "" : fmt::format("-{}, ", flag.letter);
  const char* more = flag.arity == AnyFlag::Arity::kList ? ",..." : "";
  return std::string(Trim(fmt::format("{}--{} {}{}", letter, flag.name, flag.placeholder, more)));
}

std::string DescribeFlag(const AnyFlag& flag, const std::vector<std::string>& modes) {
  const bool is_replaced = modes.size() == 1 && modes.front() == kCheckup && CheckupSets(flag);
  if (flag.default_text.empty() || is_replaced) return flag.help;
  std::string defaults = flag.default_text;
  for (const Mode& mode : Modes()) {
    const std::string own = DefaultIn(mode, flag);
    if (own != flag.default_text && std::ranges::count(modes, mode.name) > 0)
      defaults += fmt::format("; {} {}", mode.name, own);
  }
  return fmt::format("{} ({})", flag.help, defaults);
}

}  // namespace mtbench
