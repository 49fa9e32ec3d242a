#include "cli/common_flags.h"
#include "cli/printouts.h"

namespace mtbench {
namespace {

// What --help, the manual page and the completion say, beyond the declarations of flags and modes.

constexpr std::string_view kPurpose =
    "Measures what very many tables cost on a MySQL or MariaDB server. Unless you name your own, "
    "it starts a private one, the sandbox.";
constexpr std::string_view kNotation =
    "Counts are written like 1000000, 1M or 250k, and durations like 90s, 5m or 250ms. Lists "
    "(,...) run every combination. Defaults stand in parentheses.";
constexpr std::string_view kWhatIsSafe =
    "Drop removes only the catalog's own objects, from the schemas that mtbench made. SQL of your "
    "own runs on a login that reaches only those schemas.";
constexpr std::string_view kExitStatuses =
    "0 done; 1 the run failed; 2 bad usage; 3 refused before any change; 128+N signal N.";
constexpr std::array kExamples = {
    "mtbench --mode checkup --tenant schema.sql --server-config my.cnf",
    "mtbench --mode create --tables 2k --layout file,system",
    "mtbench --mode create --tables 5k --profile cpu,locks --out results",
    "mtbench --mode create,drop --tables 50k --host db.example.com -u bench -p"};

std::string DefaultIn(const Mode& mode, const AnyFlag& flag) {
  if (&flag == &flag::kThreads) return std::to_string(mode.default_threads);
  const AnyFlag* own = mode.Takes(flag);
  return (own != nullptr ? *own : flag).default_text;
}

std::vector<Topic> Topics() {
  std::vector<Topic> topics = {
      {kCheckup, "Find the limit, lift it, and write a report, within 10 minutes", CheckupFlags()},
      {kCapture, "Make a twin of a live server, which it only reads", CaptureFlags()}};
  for (const Mode& mode : Modes()) topics.push_back({mode.name, mode.summary, mode.flags});
  return topics;
}

// With its default, and those of the modes among `modes` that have another: "(10s; cache 2s)".
std::string DescribeFlag(const AnyFlag& flag, const Strings& modes) {
  const bool is_replaced = modes.size() == 1 && modes.front() == kCheckup && CheckupSets(flag);
  if (flag.default_text.empty() || is_replaced) return flag.help;
  std::string defaults = flag.default_text;
  for (const Mode& mode : Modes()) {
    const std::string own = DefaultIn(mode, flag);
    if (own != flag.default_text && Includes(modes, mode.name))
      defaults += fmt::format("; {} {}", mode.name, own);
  }
  return fmt::format("{} ({})", flag.help, defaults);
}

std::string Entry(std::string_view term, std::string_view description, size_t term_width) {
  if (term.size() <= term_width)
    return fmt::format("  {:<{}}  {}\n", term, term_width, description);
  return fmt::format("  {}\n{}", term, Entry("", description, term_width));
}

std::string FlagSection(std::string_view title, const FlagList& flags, const Strings& modes) {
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

std::string HelpFor(const Strings& modes) {
  std::vector<Topic> topics;
  Strings names;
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
  const std::vector<FlagGroup> of_capture = {{"Its other flags", FlagsBesideCapture()}};
  for (const FlagGroup& group :
       names == Strings{std::string(kCapture)} ? of_capture : FlagGroups()) {
    if (group.flags != ModeFlags() && group.flags != CaptureFlags())
      text += FlagSection(group.title, group.flags, names);
  }
  return fmt::format("{}\n{}\n\nExit status: {}\n", text, kNotation, kExitStatuses);
}

constexpr std::string_view kPageHead = R"(.TH MTBENCH 1 "" mtbench "User Commands"
.SH NAME
mtbench \- benchmark MySQL and MariaDB servers with very many tables
.SH SYNOPSIS
\fBmtbench \-\-mode\fR \fIMODE\fR,... [\fIFLAGS\fR]
.br
\fBmtbench \-\-config\fR \fIFILE\fR [\fIFLAGS\fR]
)";

// A line that is text, whatever it begins with.
std::string Roff(std::string_view text) {
  return fmt::format("\\&{}\n", ReplaceAll(ReplaceAll(text, "\\", "\\e"), "-", "\\-"));
}

std::string Item(std::string_view term, std::string_view description) {
  return fmt::format(".TP\n.B\n{}{}", Roff(term), Roff(description));
}

std::string FlagItem(const AnyFlag& flag) {
  Strings modes;
  for (const Mode& mode : Modes()) {
    if (mode.Takes(flag) != nullptr) modes.emplace_back(mode.name);
  }
  const std::string only_for = modes.empty() ? "" : fmt::format(" [{}]", Join(modes, ", "));
  return Item(TermOf(flag), DescribeFlag(flag, TopicNames()) + only_for);
}

}  // namespace

Strings TopicNames() {
  return Map(Topics(), [](const Topic& topic) { return std::string(topic.name); });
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
  const char* more = flag.arity == Arity::kList ? ",..." : "";
  return std::string(Trim(fmt::format("{}--{} {}{}", letter, flag.name, flag.placeholder, more)));
}

std::string HelpText(const Strings& modes) { return modes.empty() ? Overview() : HelpFor(modes); }

std::string VersionText() {
  return fmt::format("mtbench {} ({}{})", MTBENCH_VERSION, ConnectorName(),
                     MpiName() ? "; " + MpiName().value() : "");
}

std::string CompletionText() {
  std::string text;
  for (const AnyFlag* flag : AllFlags()) {
    const Strings values = flag == &flag::kMode ? TopicNames() : flag->choices;
    text += fmt::format("--{} {}\n", flag->name, Join(values, " "));
  }
  return text;
}

std::string ManPage() {
  std::string page(kPageHead);
  page += ".SH DESCRIPTION\n" + Roff(kPurpose) + ".PP\n" + Roff(kWhatIsSafe);
  page += ".SH MODES\n";
  for (const Topic& topic : Topics()) page += Item(topic.name, topic.summary);
  page += ".SH FLAGS\n" + Roff(kNotation);
  for (const FlagGroup& group : FlagGroups()) {
    page += ".SS\n" + Roff(group.title);
    for (const AnyFlag* flag : group.flags) page += FlagItem(*flag);
  }
  page += ".SH TOOLS\n" + Roff("Each takes --help.");
  page += Item("mtbench-report, mtbench-compare",
               "An HTML page from result folders; a regression gate");
  page += Item("mtbench-flamegraph, mtbench-contention, mtbench-syncs",
               "A server's CPU time, lock waits and sync calls");
  page += ".SH ENVIRONMENT\n" + Item("TMPDIR", "Where a temporary sandbox goes");
  page += Item("MYSQL_PWD", "The password, if no flag and no option file gives one");
  page += Item("MYSQL_HOST, MYSQL_TCP_PORT, MYSQL_UNIX_PORT",
               "For capture only: the server, if no flag and no option file names one");
  page += Item("COLUMNS", "Where lines wrap, if not at the terminal's edge");
  page +=
      ".SH FILES\n" + Roff(
                          "Experiments and the example shop are in share/mtbench, and the manual "
                          "is in share/doc/mtbench, under the prefix of the installation.");
  page += ".SH EXIT STATUS\n" + Roff(kExitStatuses) + ".SH EXAMPLES\n.nf\n";
  for (const char* example : kExamples) page += Roff(example);
  return page + ".fi\n";
}

}  // namespace mtbench
