#pragma once

#include <string>
#include <vector>

#include "mtbench/experiment/case.h"
#include "mtbench/flags/arguments.h"

namespace mtbench {

// The values of --server-option. Throws UsageError.
ServerOptions ReadServerOptions(const Arguments& arguments);

// Sees to it that no option is overruled in silence by what mtbench sets itself. An automatic
// layout follows innodb_file_per_table. Otherwise such an option gets a warning; or a UsageError if
// it is varied, since its cases would all measure the same.
void ReconcileServerOptions(Case& test, std::vector<std::string>& warnings);

// The same for options of --server-config that no flag replaces. A production file has many that
// are overruled, so their settings are only returned, for one list.
std::vector<std::string> ReconcileConfigOptions(Case& test, const ServerOptions& options);

}  // namespace mtbench
