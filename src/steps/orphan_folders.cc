#include "steps/orphan_folders.h"

#include <unistd.h>

namespace mtbench {

void RemoveOrphanFolders(Trial& trial) {
  if (!trial.node().dialect().has_data_dictionary() || !trial.node().local().pid) return;
  const CatalogSpec& spec = trial.spec();
  const fs::path& data = trial.node().local().data_folder.value();
  const auto remove_if_orphan = [&](const std::string& schema) {
    std::error_code ignored;
    if (!fs::is_directory(data / schema, ignored)) return;
    // Only this error proves it; a schema that the account may not see gives another.
    constexpr unsigned kUnknownDatabase = 1049;
    if (trial.node().admin().Send("SHOW CREATE DATABASE " + QuoteName(schema)).error ==
        kUnknownDatabase)
      rmdir((data / schema).c_str());
  };
  remove_if_orphan(spec.prefix);
  remove_if_orphan(spec.DraftName());
  trial.catalog().inventory().schemas.MissingBelow(spec.schemas()).ForEach([&](uint64_t schema) {
    remove_if_orphan(spec.SchemaName(schema));
  });
}

}  // namespace mtbench
