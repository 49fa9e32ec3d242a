#include "steps/server_leftovers.h"

#include <unistd.h>

#include "mtbench/base/signals.h"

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

void ShedTriggerCopies(Trial& trial, uint64_t schema) {
  if (trial.node().dialect().has_data_dictionary()) return;
  const CatalogSpec& spec = trial.spec();
  Connection& admin = trial.node().admin();
  const uint64_t end = std::min(spec.tables, spec.FirstTableOf(schema + 1));
  for (uint64_t table = spec.FirstTableOf(schema); table < end; ++table) {
    ThrowIfInterrupted();
    const std::string name = spec.FullName(table);
    if (admin.Send(fmt::format("CREATE TABLE {} (id INT PRIMARY KEY)", name)).error != 0) continue;
    for (const char* event : {"INSERT", "UPDATE"}) {
      admin.Send(fmt::format("CREATE TRIGGER {0}.mtbench_{1} BEFORE {1} ON {2} FOR EACH ROW DO 0",
                             spec.SchemaName(schema), event, name));
    }
    admin.Execute("DROP TABLE " + name);
  }
}

}  // namespace mtbench
