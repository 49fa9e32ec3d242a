// The part of Catalog that tries users' scripts out.

#include "mtbench/catalog/catalog.h"
#include "mtbench/catalog/tenant_script.h"

namespace mtbench {

void Catalog::UseWorkbench(const std::optional<fs::path>& data_folder,
                           const std::function<void(const Workbench&)>& work) {
  Workbench bench{connection_.endpoint(), server_.dialect, CatalogSpec{prefix_}.DraftName()};
  if (data_folder) bench.folder = *data_folder / bench.schema;
  const auto clear_away = [&] {
    manifest_.RemoveDraft();
    if (!stored_) manifest_.Remove();
  };
  manifest_.CreateSchema();
  try {
    manifest_.OpenDraft();
    work(bench);
  } catch (const Error&) {
    // Without a server this must wait for the next run.
    if (connection_.Send("DO 1").error == 0) clear_away();
    throw;
  }
  clear_away();
}

Migration Catalog::TryMigration(const CatalogSpec& spec, const UserScript& script, int times) {
  Migration migration;
  UseWorkbench(std::nullopt, [&](const Workbench& bench) {
    MakeTrialTenant(bench, spec);
    migration = Migration::Study(script, bench);
    try {
      for (; times > 1; --times) script.Run(bench);
    } catch (const Refusal& refusal) {
      throw Refusal(
          "catalog '{}' was there before, so it cannot be rebuilt between cases, and a trial "
          "tenant does not take the change twice. Run one case, or choose another --prefix. {}",
          prefix_, refusal.what());
    }
  });
  return migration;
}

void Catalog::TryOnTenant(const CatalogSpec& spec, const std::function<void(Connection&)>& work) {
  UseWorkbench(std::nullopt, [&](const Workbench& bench) {
    MakeTrialTenant(bench, spec);
    Connection session(bench.server);
    session.Execute("USE " + bench.schema);
    work(session);
  });
}

void Catalog::MakeTrialTenant(const Workbench& bench, const CatalogSpec& spec) {
  Connection session(bench.server);
  session.Execute(InSchema("ALTER DATABASE {schema} " + spec.design->schema_options, bench.schema));
  for (const std::string& sql : DraftContentsSql(spec, server_)) session.Execute(sql);
  for (const Migration& migration : Migrations()) {
    session.Reopen();
    for (const auto& [role, sql] : MigrationScript(migration))
      session.Execute(InSchema(sql, bench.schema));
  }
}

}  // namespace mtbench
