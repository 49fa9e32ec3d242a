#include "mtbench/catalog/catalog.h"

#include <thread>

#include "mtbench/base/signals.h"
#include "mtbench/base/units.h"
#include "mtbench/catalog/ddl.h"

namespace mtbench {

namespace {

// A server finishes the statements of a client that was killed. Until then, what exists is in flux.
void AwaitStrayDdl(Connection& connection, const std::string& prefix) {
  const std::string sql = fmt::format(
      "SELECT id FROM information_schema.processlist WHERE info RLIKE "
      "'^(CREATE|DROP|ALTER|TRUNCATE) [A-Z ]+ (`{0}`|{0}_([0-9]+|mtbench_draft)([.@ ]|$))' OR "
      "(info RLIKE '^(CREATE|DROP|ALTER|RENAME|COMMIT)' AND db RLIKE "
      "'^{0}_([0-9]+|mtbench_draft)$')",
      prefix);
  const auto deadline = Clock::now() + connection.endpoint().timeout;
  while (const auto session = connection.Value(sql)) {
    ThrowIfInterrupted();
    if (Clock::now() > deadline) {
      throw Refusal(
          "session {0} is still changing catalog '{1}'; wait for it, or end it with KILL {0}",
          *session, prefix);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

Catalog::Catalog(Connection& connection, const ServerInfo& server, const std::string& prefix)
    : connection_(connection),
      server_(server),
      read_only_(server.settings.IsOn("read_only")),
      prefix_(prefix),
      manifest_(connection, prefix) {
  Lock();
  AwaitStrayDdl(connection, prefix);
  stored_ = manifest_.Read();
  if (stored_ && Census::IsKeptFor(*stored_)) census_ = Census::Read(connection_, manifest_);
  if (census_ && census_->tables != stored_->tables) census_.reset();
  if (stored_) rows_ = RowRecord::Read(connection_, manifest_);
}

void Catalog::Lock() {
  lock_ = TakeNamedLock(connection_, prefix_);
  if (lock_ == LockOutcome::kHeldByAnother) {
    throw Refusal(
        "another mtbench is using catalog '{}' on this server; wait for it, or choose "
        "another --prefix",
        prefix_);
  }
}

const Inventory& Catalog::inventory() {
  if (!inventory_)
    inventory_ =
        stored_ ? TakeInventory(connection_, server_.dialect, *stored_, Listing::kNamesAndTypes)
                : Inventory{};
  return *inventory_;
}

void Catalog::Forget() {
  inventory_.reset();
  trusts_census_ = false;
}

void Catalog::BeginChange() {
  if (std::exchange(census_, std::nullopt)) Census::Erase(connection_, manifest_);
  Forget();
}

void Catalog::TrustCensus() {
  if (inventory_ || !census_ || !Census::IsSlowToList(stored_.value())) return;
  Inventory listed = ListContainers(connection_, server_.dialect, stored_.value());
  if (listed.schemas.size() != stored_->schemas()) return;
  listed.tables = IndexSet::FirstOf(stored_->tables);
  inventory_ = std::move(listed);
  trusts_census_ = true;
}

void Catalog::CheckSchema(uint64_t schema) {
  if (!trusts_census_) return;
  const uint64_t expected =
      std::min(stored_->tables_per_schema, stored_->tables - stored_->FirstTableOf(schema));
  if (ListSchema(connection_, *stored_, schema, Listing::kNames).own_tables.size() != expected)
    Forget();
}

void Catalog::NoteComplete(const CatalogSpec& spec) {
  // An administrator could write past read_only, but that usually marks a replica.
  if (census_ || read_only_ || !Census::IsKeptFor(spec) || spec.tables != stored_.value().tables)
    return;
  if (const Census census{spec.tables}; census.Write(connection_, manifest_)) census_ = census;
}

void Catalog::NoteSeeded(Placement placement, uint64_t tables) {
  if (!census_ || read_only_ || tables <= Seeded(placement)) return;
  census_->seeded(placement) = tables;
  if (tables == census_->tables) census_ = Census{tables, tables, tables};
  census_->Write(connection_, manifest_);
}

void Catalog::ForgetSeeds() {
  if (!census_) return;
  census_ = Census{census_->tables};
  if (!read_only_) census_->Write(connection_, manifest_);
}

void Catalog::NoteRows(const RowRecord& rows) {
  if (std::exchange(rows_, rows) != rows) rows.Write(connection_, manifest_);
}

void Catalog::ForgetRowsFrom(uint64_t table) {
  RowRecord rows = rows_;
  rows.tables = std::min(rows.tables, table);
  NoteRows(rows);
}

std::vector<Migration> Catalog::Migrations() {
  return stored_ && stored_->has_tenants() ? manifest_.Migrations() : std::vector<Migration>();
}

void Catalog::BeginMigration(const Migration& migration) {
  const std::vector<SchemaObject>& added = migration.added;
  for (uint64_t tenant = 0; tenant < stored_.value().schemas() && !added.empty(); ++tenant) {
    ThrowIfInterrupted();
    const std::vector<SchemaObject> there = ListObjects(connection_, stored_->SchemaName(tenant));
    const auto taken = std::find_first_of(there.begin(), there.end(), added.begin(), added.end());
    if (taken != there.end()) {
      throw Refusal("the migration makes {}.{}, which exists already; give it another name",
                    stored_->SchemaName(tenant), taken->name);
    }
  }
  manifest_.Add(migration);
}

void Catalog::RefuseIfNamesAreTaken(const CatalogSpec& spec) {
  const uint64_t own_tables = stored_ ? stored_->tables : 0;
  const uint64_t own_schemas = stored_ ? stored_->schemas() : 0;
  if (spec.tables <= own_tables) return;

  const auto refuse = [](std::string_view kind, const std::string& name) {
    throw Refusal(
        "{} '{}' exists, and no manifest says that it is mtbench's; choose another --prefix", kind,
        name);
  };
  const Inventory names = ListContainers(connection_, server_.dialect, spec);
  if (const auto taken = names.schemas.NextFrom(own_schemas))
    refuse("schema", spec.SchemaName(*taken));
  if (const auto taken = names.tablespaces.NextFrom(own_schemas))
    refuse("tablespace", spec.SchemaName(*taken));

  if (spec.accounts) {
    for (const auto& row : connection_.Rows("SELECT user FROM mysql.user WHERE host='localhost'")) {
      if (spec.SchemaNumber(row[0]) >= own_schemas) refuse("account", row[0]);
    }
  }

  // The last schema is ours, but the names in it that are about to become ours may be taken.
  if (own_schemas == 0 || !names.schemas.Contains(own_schemas - 1)) return;
  if (const auto taken = ListSchema(connection_, spec, own_schemas - 1, Listing::kNames)
                             .own_tables.NextFrom(own_tables)) {
    refuse("table", spec.FullName(*taken));
  }
}

void Catalog::RefuseUnlessRepeatable(std::string_view change) {
  const std::string probe = manifest_.Qualified(Manifest::kProbeTable);
  const std::string alter =
      fmt::format("ALTER TABLE {} {}", probe, stored_.value().Template(change).For(0));
  try {
    connection_.Execute("DROP TABLE IF EXISTS " + probe);
    connection_.Execute(fmt::format("CREATE TABLE {} LIKE {}", probe, stored_->FullName(0)));
    for (int time = 0; time < 2; ++time) connection_.Execute(alter);
    connection_.Execute("DROP TABLE " + probe);
  } catch (const ServerError& error) {
    connection_.Send("DROP TABLE IF EXISTS " + probe);
    throw Refusal(
        "catalog '{}' was there before, so it cannot be rebuilt between cases, and a trial table "
        "does not take the change twice. Run one case, or choose another --prefix. {}",
        prefix_, error.what());
  }
}

void Catalog::ChooseLayout(const CatalogSpec& spec, GlobalChanges& globals) {
  if (spec.is_innodb() && !server_.dialect.obeys_tablespace_clause()) {
    globals.Set("innodb_file_per_table", spec.layout == Layout::kFile ? 1 : 0);
  }
}

void Catalog::Claim(const CatalogSpec& spec, GlobalChanges& globals) {
  ChooseLayout(spec, globals);
  try {
    // A tenant's script has been tried already, but with a file for each table.
    if (spec.has_tenants() && !stored_ && spec.layout != Layout::kFile)
      UseWorkbench(std::nullopt, [&](const Workbench& bench) { MakeTrialTenant(bench, spec); });
    manifest_.CreateSchema();
    TryOut(spec);
  } catch (const Error& error) {
    if (!stored_) manifest_.Remove();
    throw Refusal("the server cannot make such a table: {}", error.what());
  }
  if (!stored_) {
    manifest_.Write(spec);
    stored_ = spec;
  } else if (spec.tables > stored_->tables) {
    manifest_.Resize(spec.tables);
    stored_ = spec;
  }
}

void Catalog::TryOut(CatalogSpec spec) {
  if (spec.has_tenants()) {
    if (!spec.is_innodb()) return;
    spec = CatalogRequest{.prefix = prefix_}.ForNewCatalog(1, spec.layout);
  }
  // No general tablespace exists yet. The system tablespace has the same limits.
  if (spec.layout == Layout::kGeneral) spec.layout = Layout::kSystem;
  const std::string probe = manifest_.Qualified(Manifest::kProbeTable);
  const auto for_probe = [&](std::string_view sql) {
    return ReplaceAll(spec.Template(sql).For(0), spec.FullName(0), probe);
  };
  connection_.Execute("DROP TABLE IF EXISTS " + probe);
  connection_.Execute(for_probe(CreateTableSql(spec, server_)));
  CheckPlacement(connection_, server_.dialect, spec, prefix_, Manifest::kProbeTable);
  if (const auto trigger = TriggerSqlOf(spec.shape)) connection_.Execute(for_probe(*trigger));
  connection_.Execute("DROP TABLE " + probe);
}

std::string Catalog::ProvideLoneTable() {
  std::string table = manifest_.Qualified(Manifest::kLoneTable);
  // A server that takes no writes may have it already.
  if (const Reply reply = connection_.Send("SELECT id FROM " + table); reply.rows == 0) {
    connection_.Execute(
        fmt::format("CREATE TABLE IF NOT EXISTS {} (id INT PRIMARY KEY) ENGINE=InnoDB", table));
    connection_.Execute(fmt::format("INSERT INTO {} VALUES (1)", table));
  }
  return table;
}

LayoutEvidence Catalog::VerifyComplete(const CatalogSpec& spec, Listing listing) {
  Forget();
  inventory_ = TakeInventory(connection_, server_.dialect, stored_.value(), listing);
  const IndexSet missing = inventory().tables.MissingBelow(spec.tables);
  if (const auto first = missing.NextFrom(0)) {
    throw Failure(
        "the server does not list {} of the tables, such as {}; has somebody dropped them, or "
        "given their names to views?",
        FormatCount(missing.size()), spec.FullName(*first));
  }
  return CheckPlacementOfAll(connection_, server_.dialect, spec);
}

bool Catalog::Release() {
  stored_.reset();
  census_.reset();
  rows_ = {};
  Forget();
  return manifest_.Remove();
}

}  // namespace mtbench
