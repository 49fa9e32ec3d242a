// The part of Catalog that tries tables and users' scripts out.

#include "mtbench/catalog/catalog.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/catalog/tenant_script.h"
#include "mtbench/tenant/tenant_session.h"

namespace mtbench {

void Catalog::UseWorkbench(Login login, const std::optional<fs::path>& data_folder,
                           const std::function<void(const Workbench&)>& work) {
  const std::string draft = CatalogSpec{prefix_}.DraftName();
  const auto clear_away = [&] {
    manifest_.RemoveDraft();
    RemoveUnlessStored();
  };
  manifest_.CreateSchema();
  try {
    manifest_.OpenDraft();
    work({EndpointOf(login), connection_.endpoint(), server_.dialect, draft,
          data_folder ? std::optional(*data_folder / draft) : std::nullopt});
  } catch (const Error&) {
    // Without a server this must wait for the next run.
    if (connection_.Send("DO 1").error == 0) clear_away();
    throw;
  }
  clear_away();
}

void Catalog::RemoveUnlessStored() {
  if (stored_) return;
  login_.Remove();
  manifest_.Remove();
}

Migration Catalog::TryMigration(const CatalogSpec& spec, const UserScript& script, int times) {
  Migration migration;
  TryOnTenant(spec, [&](const Workbench& bench) {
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

void Catalog::TryOnTenant(const CatalogSpec& spec,
                          const std::function<void(const Workbench&)>& work) {
  UseWorkbench(Login::kTenant, std::nullopt, [&](const Workbench& bench) {
    MakeTrialTenant(bench, spec);
    work(bench);
    RefuseLinksToOutside(bench);
  });
}

// Tables that are there may have had other changes, so a copy stands for them. That lacks their
// foreign keys, so it cannot show whether one can be dropped.
void Catalog::TryChange(CatalogSpec spec, std::string_view change, int times) {
  const bool is_copy = inventory().tables.Contains(0);
  spec.tables = spec.has_tenants() && !is_copy ? spec.tables_per_schema : 1;
  UseWorkbench(Login::kTenant, std::nullopt, [&](const Workbench& bench) {
    Connection session(bench.server);
    const auto in_draft = [&](const std::string& sql, uint64_t table) {
      return spec.Template(ReplaceAll(sql, "{schema}", bench.schema)).For(table);
    };
    if (is_copy) {
      session.Execute(in_draft("CREATE TABLE {schema}.{table} LIKE ", 0) + spec.FullName(0));
    } else {
      MakeTrialTenant(bench, spec);
    }
    try {
      for (uint64_t turn = 0; turn < times * spec.tables; ++turn)
        session.Execute(
            in_draft("ALTER TABLE {schema}.{table} " + std::string(change), turn % spec.tables));
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      if (is_copy && times == 1 && error.kind() != ErrorKind::kDenied &&
          Contains(ToLower(change), "drop"))
        return;
      if (times == 1)
        throw Refusal("{} rejects --alter-sql: {}", bench.dialect.Name(), error.what());
      throw Refusal(
          "catalog '{}' was there before, so it cannot be rebuilt between cases, and a trial table "
          "does not take the change twice. Run one case, or choose another --prefix. {}",
          prefix_, error.what());
    }
    RefuseLinksToOutside(bench);
  });
}

void Catalog::TryOut(CatalogSpec spec) {
  if (spec.has_tenants()) {
    // A tenant's script has been tried already, but with a file for each table.
    if (!stored_ && spec.layout != Layout::kFile)
      TryOnTenant(spec, [](const Workbench& /*bench*/) {});
    if (!spec.is_innodb()) return;
    spec = CatalogRequest{.prefix = prefix_}.ForNewCatalog(1, spec.layout);
  }
  // No general tablespace exists yet. The system tablespace has the same limits.
  if (spec.layout == Layout::kGeneral) spec.layout = Layout::kSystem;
  const auto try_in = [&](Connection& session, const std::string& schema) {
    const std::string probe = fmt::format("{}.{}", QuoteName(schema), Manifest::kProbeTable);
    const auto for_probe = [&](std::string_view sql) {
      return ReplaceAll(spec.Template(sql).For(0), spec.FullName(0), probe);
    };
    session.Execute("DROP TABLE IF EXISTS " + probe);
    session.Execute(for_probe(CreateTableSql(spec, server_)));
    CheckPlacement(connection_, server_.dialect, spec, schema, Manifest::kProbeTable);
    if (const auto trigger = TriggerSqlOf(spec.shape)) connection_.Execute(for_probe(*trigger));
    session.Execute("DROP TABLE " + probe);
  };
  if (!spec.has_users_sql()) {
    manifest_.CreateSchema();
    return try_in(connection_, prefix_);
  }
  UseWorkbench(Login::kTenant, std::nullopt, [&](const Workbench& bench) {
    Connection session(bench.server);
    try_in(session, bench.schema);
  });
}

void Catalog::MakeTrialTenant(const Workbench& bench, const CatalogSpec& spec) {
  Client client(bench.server, Connection::Batching::kOff);
  TenantSession session(client, bench.admin);
  session.Run(InSchema(SetSchemaDefaultsSql(spec), bench.schema));
  session.Run("USE " + bench.schema);
  for (const std::string& sql : DraftContentsSql(spec, server_)) session.Run(sql);
  for (const Migration& migration : Migrations()) {
    client.connection().Reopen();
    for (const TenantStatement& statement : MigrationScript(migration))
      session.Run(InSchema(statement.sql, bench.schema));
  }
}

}  // namespace mtbench
