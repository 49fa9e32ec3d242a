#pragma once

#include "cli/options.h"

namespace mtbench {

// One value of --mode: a mode, or the checkup.
struct Topic {
  std::string_view name;
  std::string_view summary;
  FlagList flags;  // Beyond those that every mode takes.
};

Strings TopicNames();
// Throws UsageError, with the nearest name.
Topic FindTopic(const std::string& name);

std::string TermOf(const AnyFlag& flag);  // "-h, --host HOST"

// Without modes, an overview; with them, every flag that they take. Not yet wrapped. Throws
// UsageError for a mode that does not exist.
std::string HelpText(const Strings& modes);
std::string VersionText();

// A line for each flag: its name, and then its values if they are few.
std::string CompletionText();

// In roff.
std::string ManPage();

// A line for each case.
std::string ListCases(const Options& options);

// Leaves the cases in whose names the POSIX extended `pattern` is found, or after a minus sign the
// others. The two cases of a pair stay or go together. Throws UsageError if none is left.
void FilterCases(const std::string& pattern, Options& options);

// What the run would do, with sample SQL. Starts no sandbox, and only reads from a user's server.
std::string DescribeDryRun(const Options& options);

}  // namespace mtbench
