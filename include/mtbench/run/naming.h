#pragma once

#include <string>

#include "mtbench/cli/plan.h"

namespace mtbench {

// The labels of a row: the catalog, the workload's, `more`, what the sweep varies, and the threads.
Labels RowLabels(const Case& test, const CatalogSpec& spec, const Labels& more = {});

// Such as "lifecycle/insert/tables:1000/layout:file/threads:4".
std::string RowName(const Case& test, const std::string& phase, const Labels& labels);

// The name of a case before a server has said what its catalog looks like.
std::string PlannedName(const Case& test);

}  // namespace mtbench
