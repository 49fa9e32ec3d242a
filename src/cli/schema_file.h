#pragma once

#include <memory>

#include "mtbench/flags/arguments.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {

// The file of --tenant or --ddl. All cases share it. Empty if there is none.
struct SchemaFile {
  // Throws UsageError, also for flags that the file leaves no room for.
  explicit SchemaFile(const Arguments& arguments);

  std::shared_ptr<const UserScript> script;
  SharedTemplate sketch;
};

}  // namespace mtbench
