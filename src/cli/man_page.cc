#include "cli/man_page.h"

#include "cli/common_flags.h"
#include "cli/manual.h"

namespace mtbench {
namespace {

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
  std::vector<std::string> modes;
  for (const Mode& mode : Modes()) {
    if (mode.Takes(flag) != nullptr) modes.emplace_back(mode.name);
  }
  const std::string only_for = modes.empty() ? "" : fmt::format(" [{}]", Join(modes, ", "));
  return Item(TermOf(flag), DescribeFlag(flag, TopicNames()) + only_for);
}

}  // namespace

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
