#include "mtbench/catalog/catalog.h"
#include "mtbench/catalog/ddl.h"

namespace mtbench {
namespace {

void RemoveUnlessStored(Catalog& catalog) {
  if (!catalog.stored() && !catalog.originals().has_kept()) catalog.Release();
}

void FillScratchTenant(Catalog& catalog, const ScratchSchema& scratch, const CatalogSpec& spec) {
  Client client(scratch.server);
  TenantSession session(client, scratch.admin);
  session.Run(InSchema(SetSchemaDefaultsSql(spec.TemplateOf(0)), scratch.schema));
  session.Run("USE " + scratch.schema);
  for (const std::string& sql : ScratchContentsSql(spec, catalog.server())) session.Run(sql);
  for (const Migration& migration : catalog.migrations()) {
    client.connection().Reopen();
    // It may have been made for tables that somebody had changed by hand.
    for (uint64_t table = 0; table < spec.TablesIn(0) && !migration.clause.empty(); ++table)
      client.connection().Send(spec.Template(fmt::format("ALTER TABLE {}.{{table}} {}",
                                                         scratch.schema, migration.clause))
                                   .For(table));
    for (const TenantStatement& statement : MigrationScript(migration))
      session.Run(InSchema(statement.sql, scratch.schema));
  }
}

Refusal CannotRepeat(const Catalog& catalog, std::string_view subject, const Error& error) {
  return Refusal(
      "catalog '{}' was there before or serves a list of modes, so it cannot be rebuilt between "
      "cases, and a trial {} does not take the change twice. Run one case, or one mode with "
      "another --prefix. {}",
      catalog.prefix(), subject, error.what());
}

void MakeOneTable(Catalog& catalog, CatalogSpec sample) {
  if (!sample.TemplateOf(0).is_series) {
    // A tenant's script has been tried already, but with a file for each table.
    if (!catalog.stored() && sample.layout != Layout::kFile)
      InScratchTenant(catalog, sample, [](const ScratchSchema& /*scratch*/) {});
    if (!sample.is_innodb()) return;
    sample = {.prefix = sample.prefix, .tables = 1, .layout = sample.layout};
  }
  // No general tablespace exists yet. The system tablespace has the same limits.
  if (sample.layout == Layout::kGeneral) sample.layout = Layout::kSystem;

  const auto try_in = [&](Connection& session, const std::string& schema) {
    const std::string probe = fmt::format("{}.{}", QuoteName(schema), Manifest::kProbeTable);
    const auto for_probe = [&](std::string_view sql) {
      return ReplaceAll(sample.Template(sql).For(0), sample.FullName(0), probe);
    };
    session.Execute("DROP TABLE IF EXISTS " + probe);
    session.Execute(for_probe(CreateTableSql(sample, catalog.server())));
    CheckPlacement(catalog.admin(), catalog.server().dialect, sample, schema,
                   Manifest::kProbeTable);
    if (const std::string& trigger = sample.DefinitionOf(0).table.trigger; !trigger.empty())
      catalog.admin().Execute(for_probe(trigger));
    session.Execute("DROP TABLE " + probe);
  };
  if (!sample.has_users_sql()) {
    catalog.manifest().CreateSchema();
    return try_in(catalog.admin(), catalog.prefix());
  }
  InScratchSchema(catalog, Login::kTenant, [&](const ScratchSchema& scratch) {
    Connection session(scratch.server);
    try_in(session, scratch.schema);
  });
}

// Tables that are there may have had other changes, so a copy of the `original` stands for them.
// That lacks their foreign keys, so it cannot show whether one can be dropped.
void AlterSample(Catalog& catalog, CatalogSpec sample, const std::optional<std::string>& original,
                 std::string_view change, int times) {
  if (original || sample.TemplateOf(0).is_series) sample.tables = 1;
  InScratchSchema(catalog, Login::kTenant, [&](const ScratchSchema& scratch) {
    Connection session(scratch.server);
    const auto in_scratch = [&](const std::string& sql, uint64_t table) {
      return sample.Template(ReplaceAll(sql, "{schema}", scratch.schema)).For(table);
    };
    if (original) {
      session.Execute(in_scratch("CREATE TABLE {schema}.{table} LIKE ", 0) + *original);
    } else {
      FillScratchTenant(catalog, scratch, sample);
    }
    try {
      for (uint64_t turn = 0; turn < times * sample.tables; ++turn)
        session.Execute(in_scratch("ALTER TABLE {schema}.{table} " + std::string(change),
                                   turn % sample.tables));
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;
      if (times > 1) throw CannotRepeat(catalog, "table", error);
      if (original && error.kind() != ErrorKind::kDenied && Contains(ToLower(change), "drop"))
        return;
      throw Refusal("{} rejects --alter-sql: {}", scratch.dialect.Name(), error.what());
    }
    RefuseLinksToOutside(scratch);
  });
}

void OnTerms(Catalog& catalog, const ScriptTerms& terms, const ScratchWork& work) {
  InScratchSchema(catalog, Login::kTenant, [&](ScratchSchema scratch) {
    if (terms.data_folder) scratch.folder = *terms.data_folder / scratch.schema;
    scratch.watch = terms.watch;
    work(scratch);
  });
}

}  // namespace

void InScratchSchema(Catalog& catalog, Login login, const ScratchWork& work) {
  const std::string scratch = CatalogSpec{catalog.prefix()}.ScratchName();
  const auto clear_away = [&] {
    catalog.manifest().RemoveScratch();
    RemoveUnlessStored(catalog);
  };
  catalog.manifest().CreateSchema();
  try {
    catalog.manifest().OpenScratch();
    work(
        {catalog.EndpointOf(login), catalog.admin().endpoint(), catalog.server().dialect, scratch});
  } catch (const Error&) {
    // Without a server this must wait for the next run.
    if (catalog.admin().Send("DO 1").error == 0) clear_away();
    throw;
  }
  clear_away();
}

void InScratchTenant(Catalog& catalog, const CatalogSpec& spec, const ScratchWork& work) {
  InScratchSchema(catalog, Login::kTenant, [&](const ScratchSchema& scratch) {
    FillScratchTenant(catalog, scratch, spec);
    work(scratch);
    RefuseLinksToOutside(scratch);
  });
}

SharedTemplate IntrospectScript(Catalog& catalog, const SharedScript& script,
                                const ScriptTerms& terms) {
  const auto made = std::make_shared<SchemaTemplate>();
  OnTerms(catalog, terms, [&](const ScratchSchema& scratch) {
    *made = SchemaTemplate::Introspect(script, scratch, terms.engine, terms.workload);
    made->has_originals() ? catalog.originals().Keep(*made, scratch.schema)
                          : made->TryRows(scratch);
  });
  if (!made->has_originals()) return made;
  const TenantClass tenant = TenantClass::Of(std::make_shared<SchemaTemplate>(*made));
  InScratchTenant(catalog, {catalog.prefix(), tenant.tables, TenantMix::Of({tenant})},
                  [&](const ScratchSchema& scratch) { made->TryRows(scratch); });
  return made;
}

void ProvideOriginals(Catalog& catalog, const SchemaTemplate& contents, const ScriptTerms& terms) {
  if (catalog.originals().Has(contents)) return;
  if (!contents.script)
    throw Failure(
        "the tables that hold the rows of catalog '{0}' are missing from schema {0}; remove it "
        "with "
        "--mode drop, and build it again",
        catalog.prefix());
  OnTerms(catalog, terms, [&](const ScratchSchema& scratch) {
    contents.script->Run(scratch);
    catalog.originals().Keep(contents, scratch.schema);
  });
}

void RehearseCreation(Catalog& catalog, const CatalogSpec& spec) {
  try {
    for (const CatalogSpec& sample : spec.Samples()) MakeOneTable(catalog, sample);
  } catch (const Error& error) {
    RemoveUnlessStored(catalog);
    throw Refusal("the server cannot make such a table: {}", error.what());
  }
}

Migration RehearseMigration(Catalog& catalog, const CatalogSpec& spec, const UserScript& script,
                            int times) {
  Migration all{.digest = script.digest()};
  for (const CatalogSpec& sample : spec.Samples()) {
    InScratchTenant(catalog, sample, [&](const ScratchSchema& scratch) {
      const Migration own = Migration::Introspect(script, scratch);
      all.sql = own.sql;
      for (const SchemaObject& object : own.added) AddOnce(all.added, object);
      try {
        for (int done = 1; done < times; ++done) script.Run(scratch);
      } catch (const Refusal& refusal) {
        throw CannotRepeat(catalog, "tenant", refusal);
      }
    });
  }
  return all;
}

void RehearseAlter(Catalog& catalog, const CatalogSpec& spec, std::string_view change, int times) {
  const std::vector<CatalogSpec> samples = spec.Samples();
  for (size_t i = 0; i < samples.size(); ++i) {
    const uint64_t first = spec.FirstTableOf(spec.FirstSchemaOf(i).value_or(spec.schemas()));
    const bool exists = catalog.inventory().tables.Contains(first);
    AlterSample(catalog, samples[i], exists ? std::optional(spec.FullName(first)) : std::nullopt,
                change, times);
  }
}

}  // namespace mtbench
