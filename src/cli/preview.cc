#include "cli/preview.h"

#include "mtbench/experiment/resolve_cases.h"

namespace mtbench {
namespace {

// Goes by the manifest alone, and takes no lock.
Standing LookAtOwnServer(const Options& options, ProspectFinder& prospects) {
  const Case& first = options.cases.front();
  Connection connection(options.settings.own_server.value());
  prospects.See(first, ServerInfo(connection));
  const std::optional<CatalogSpec> stored = Manifest(connection, first.catalog.prefix).Read();
  if (!stored) return {};
  return {.catalog = stored, .tables = stored->tables, .extent = stored->tables, .was_found = true};
}

// Only its server could read the manifest, but that has a folder of its own.
bool SeemsToHoldCatalog(const Case& test) {
  std::error_code ignored;
  return test.sandbox.folder &&
         fs::exists(*test.sandbox.folder / "data" / test.catalog.prefix, ignored);
}

}  // namespace

Preview::Preview(const Options& options) : prospects(options.settings) {
  const RunSettings& settings = options.settings;
  if (settings.own_server) found = LookAtOwnServer(options, prospects);
  is_kept = !settings.own_server && SeemsToHoldCatalog(options.cases.front());
  cases.reserve(options.cases.size());
  for (const Case& test : options.cases) {
    cases.push_back({&test, prospects.Foresee(test)});
    if (is_kept) cases.back().prospect.room.reset();
  }
  note = Resolve(cases, found.catalog, settings);
}

}  // namespace mtbench
