#pragma once

#include "mtbench/experiment/case.h"
#include "mtbench/flags/flags.h"

namespace mtbench {

// Arguments with one value for each flag that takes a list.
struct Combination {
  Arguments arguments;
  Labels varied;
  size_t side = 0;  // With --paired: its value in the first list that has two.
};

// Every combination of the lists, and of --vary-option, which turns into --server-option. Cases
// that can share a server and a catalog come next to each other. Throws UsageError above 1,000 of
// them.
std::vector<Combination> Combine(const Arguments& arguments);

// The file of --tenant or --ddl. All cases share it. Empty if there is none.
struct SchemaFile {
  // Throws UsageError, also for flags that the file leaves no room for.
  explicit SchemaFile(const Arguments& arguments);

  std::shared_ptr<const UserScript> script;
  SharedTemplate sketch;
};

// The same for options of --server-config that no flag replaces. A production file has many that
// are overruled, so their settings are only returned, for one list.
std::vector<std::string> ReconcileConfigOptions(Case& test, const ServerOptions& options);

// Reads the flags that can differ from case to case. Adds to `warnings`. Throws UsageError.
Case MakeCase(const Combination& combination, const SchemaFile& file,
              std::vector<std::string>& warnings);

}  // namespace mtbench
