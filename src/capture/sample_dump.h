#pragma once

#include "capture/production.h"
#include "capture/tenant_mask.h"
#include "capture/twin_folder.h"

namespace mtbench {

// What a schema has besides its rows, as far as a copy of it can have that.
struct Definitions {
  struct Object {
    SchemaObject object;
    Strings sql;  // With the settings that it remembers.
  };

  // Of the session's current schema, which they call `new_name`.
  Definitions(Production& production, const std::string& schema, const std::string& new_name);

  std::string schema_options;
  std::vector<TableFacts> tables;
  std::vector<Object> others;  // In an order in which they can be made.
  // The names of objects, by what the twin lacks of them.
  std::map<std::string, Strings> lacks;
};

struct DumpedSample {
  Strings lacks{};
  Strings with_real_name{};  // The objects whose masked definitions still name the schema.
};

// Writes one schema as it is at one moment, as a script that the mysql client can run. `mask` may
// be null. Throws Failure if the schema is dropped or altered meanwhile.
DumpedSample DumpSample(Production& production, const std::string& schema,
                        const std::string& new_name, TenantMask* mask, TwinFolder::File& file);

}  // namespace mtbench
