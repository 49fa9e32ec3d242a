#pragma once

#include "mtbench/capture/capture.h"
#include "mtbench/experiment/case.h"
#include "mtbench/flags/flags.h"
#include "mtbench/report/reporter.h"

namespace mtbench {

// "did you mean --tables?", or nothing if no flag is near. `lead` stands before the name.
std::string SuggestFlag(std::string_view name, std::string_view lead);

struct CommandLine {
  std::string program;
  Arguments arguments;  // From the command line, over those from --config.
  bool asks_for_password = false;
  std::string redacted;  // As typed, for a shell, without its secrets.
  Strings words;         // As typed, but for the password.
  bool has_typed_password = false;
};

// Overwrites secrets in `argv`, so that they leave the process list. It reads no other flag yet.
CommandLine TakeSecrets(std::span<char*> argv);
// The rest. Throws UsageError.
CommandLine ReadCommandLine(CommandLine line);

// Arguments with one value for each flag that takes a list.
struct Combination {
  Arguments arguments;
  Labels varied;
  size_t side = 0;  // With --paired: its value in the first list that has two.
};

// Every combination of the lists, and of --vary-option, which turns into --server-option. Cases
// that can share a server and a catalog come next to each other. Throws UsageError above 1,000.
std::vector<Combination> Combine(const Arguments& arguments);

// What --workload names, as a Workload with just its script or its log. A log's sample is for the
// `classes`, and a twin's log gets the rates of its `fleet`. Throws UsageError.
Workload ReadWorkloadFiles(const std::vector<fs::path>& paths, const Strings& classes,
                           const std::optional<FleetTraffic>& fleet = {});
// The same for what must be a log, which is not read yet.
std::vector<LogFile> ReadLogFiles(const std::vector<fs::path>& paths);

// The files of --tenant or --ddl, and of --workload, read once for all cases.
struct SchemaFiles {
  // Throws UsageError, also for flags that the files leave no room for.
  explicit SchemaFiles(const Arguments& arguments);

  std::optional<Twin> twin;
  std::vector<TenantClass> classes;  // Guesses, with their shares. Empty without a file.
  Workload workload;
  Strings notes;  // About what is left out.
};

// Lets an automatic layout follow innodb_file_per_table. Gives the settings among `options` that
// mtbench overrules, each with the reason.
Labels ReconcileOptions(Case& test, const ServerOptions& options);

// Reads the flags that can differ from case to case. Adds to `warnings`. Throws UsageError.
Case MakeCase(const Combination& combination, const SchemaFiles& files, Strings& warnings);

// A value of --mode that stands for a climb to the limit, with other defaults, and for the modes
// around that. What the user gives wins.
inline constexpr std::string_view kCheckup = "checkup";

class Checkup {
 public:
  // If these arguments ask for none, it changes nothing.
  explicit Checkup(const Arguments& given);

  // With its modes in its place, and the defaults that hold for all of them.
  const Arguments& arguments() const { return arguments_; }
  // Adds those of the one mode that `arguments` have.
  void AddPresetsOfMode(Arguments& arguments) const;
  void Fit(Case& test) const;

 private:
  Arguments arguments_;
  bool is_asked_ = false;
  bool has_own_server_ = false;
};

FlagList CheckupFlags();                // Those of its modes.
bool CheckupSets(const AnyFlag& flag);  // With a default of its own.
std::string DescribeCheckup();          // Its modes and defaults.

bool NamesServer(const Arguments& typed);

// The user's own server, from flags over option files over MYSQL_PWD; or nothing if none is named.
// Asks for the password if it was told to. Adds to `warnings`. Throws UsageError.
// If a case needs a server program beside it, most flags for sandboxes may describe that one.
std::optional<Endpoint> ReadOwnServer(const CommandLine& line, bool has_spare_sandbox,
                                      Strings& warnings);

// The same for a capture. As for the mysql client, the environment and the defaults name one too.
Endpoint ReadServerAsClientsDo(const CommandLine& line, Strings& warnings);

// A value of --mode that runs no case.
inline constexpr std::string_view kCapture = "capture";

bool AsksForCapture(const Arguments& arguments);
// Adds to `warnings`. Throws UsageError.
CaptureRequest ReadCaptureRequest(const CommandLine& line, Strings& warnings);

// Everything that the user asked for, checked as far as it can be without a server.
struct Options {
  size_t trials() const { return cases.size() * settings.repetitions; }
  std::string DescribeSize() const;

  std::vector<Case> cases;
  RunSettings settings;
  OutputRequest output;
  bool dry_run = false;
  std::optional<std::string> production;  // The server that a twin was taken from.
  Strings warnings;
};

// Throws UsageError.
Options ReadOptions(const CommandLine& line);

// Shares out the cases' workers among the ranks. Throws UsageError if they cannot do the run.
void FitToRanks(const CommandLine& line, const Ranks& ranks, Options& options);

}  // namespace mtbench
