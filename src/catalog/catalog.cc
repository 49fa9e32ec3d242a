#include "mtbench/catalog/catalog.h"

#include <thread>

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
    if (Clock::now() > deadline)
      throw Refusal(
          "session {0} is still changing catalog '{1}'; wait for it, or end it with KILL {0}",
          *session, prefix);
    std::this_thread::sleep_for(20ms);
  }
}

// Before format 3, nothing said which schemas mtbench had made. But tenants sign up in order, so
// unless all did, those that follow a gap are somebody else's.
IndexSet PresumeOwn(const IndexSet& existing, bool may_be_unfinished) {
  if (!may_be_unfinished) return existing;
  IndexSet own;
  for (uint64_t schema = existing.NextFrom(0).value_or(0); existing.Contains(schema); ++schema)
    own.Append(schema);
  return own;
}

}  // namespace

Catalog::Catalog(Connection& connection, const ServerInfo& server, const std::string& prefix)
    : connection_(connection), server_(server), prefix_(prefix) {
  Lock();
  AwaitStrayDdl(connection, prefix);
  Read();
  if (!manifest_.is_outdated()) return;
  presumed_own_ = PresumeOwn(ListContainers(connection_, server_.dialect, stored_.value()).schemas,
                             stored_->counts_tenants() && !record_.is_complete());
  has_outdated_programs_ = stored_->counts_tenants();
}

Catalog::Catalog(Connection& connection, const ServerInfo& server, std::string prefix,
                 Endpoint tenant)
    : connection_(connection),
      server_(server),
      prefix_(std::move(prefix)),
      lent_login_(std::move(tenant)) {
  Read();
  record_.Detach();
}

void Catalog::Read() {
  stored_ = manifest_.Read();
  record_.Read(stored_);
  if (stored_) stored_->rows.each = record_.rows().wanted;
}

Catalog::~Catalog() {
  try {
    if (!stored_ && originals_.has_kept()) Release();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): without a server, the next run
                                     // does it
  }
}

void Catalog::Lock() {
  lock_ = TakeNamedLock(connection_, prefix_);
  if (lock_ == LockOutcome::kHeldByAnother)
    throw Refusal(
        "another mtbench is using catalog '{}' on this server; wait for it, or choose another "
        "--prefix",
        prefix_);
}

Endpoint Catalog::EndpointOf(Login login) {
  if (login == Login::kAdmin ||
      (login == Login::kOfCatalog && !(stored_ && stored_->has_users_sql())))
    return connection_.endpoint();
  if (lent_login_) return *lent_login_;
  Endpoint tenant = login_.Provide(stored_ ? stored_->schemas() : 0);
  if (has_outdated_programs_) {
    RemakePrograms(tenant);
    has_outdated_programs_ = false;
    try {
      if (!server_.settings.IsOn("read_only")) UpgradeManifest();
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::kDenied) throw;  // An account that only reads does without.
    }
  }
  return tenant;
}

// Before format 3, views and programs had the administrator for their definer, and so would lend
// that account's privileges to whoever uses them.
void Catalog::RemakePrograms(const Endpoint& tenant) {
  Client client(tenant);
  TenantSession session(client, connection_.endpoint());
  Connection reader(connection_.endpoint());
  const std::string definer = client.connection().Value("SELECT CURRENT_USER()").value();
  const std::vector<SchemaObject> own = OwnObjects(stored_->TemplateOf(0));
  const bool was_complete = record_.is_complete();
  presumed_own_.ForEach([&](uint64_t number) {
    ThrowIfInterrupted();
    const std::string schema = stored_->SchemaName(number);
    if (std::ranges::all_of(ListDefiners(reader, schema),
                            [&](const std::string& each) { return each == definer; }))
      return;
    // If the run is killed between a drop and its create, the next one finishes the tenant.
    record_.MarkIncomplete();
    reader.Execute("USE " + schema);
    session.Run("USE " + schema);
    for (const SchemaObject& object : ListObjects(reader, schema)) {
      if (!Includes(own, object) || object.kind < ObjectKind::kFunction) continue;
      const Strings statements = RemakingSql(reader, server_.dialect, schema, object);
      reader.Execute(InSchema(DropObjectSql(object), schema));
      for (const std::string& sql : statements) session.Run(sql);
    }
  });
  if (was_complete) record_.MarkComplete(*stored_);
}

Inventory Catalog::ListOwnContainers() {
  const Inventory all = ListContainers(connection_, server_.dialect, stored_.value());
  Inventory own =
      SetForeignApart(all, manifest_.is_outdated() ? presumed_own_ : manifest_.RecordedSchemas());
  if (own.foreign.empty()) return own;
  const IndexSet foreign = own.foreign.Without(ListSchemasWithLastMark(connection_, *stored_));
  return SetForeignApart(all, all.schemas.Without(foreign));
}

const Inventory& Catalog::inventory(Listing listing) {
  if (!inventory_)
    inventory_ =
        stored_ ? TakeInventory(connection_, *stored_, ListOwnContainers(), listing) : Inventory{};
  return *inventory_;
}

void Catalog::Forget() {
  inventory_.reset();
  trusts_mark_ = false;
}

void Catalog::TrustMark() {
  if (inventory_ || !record_.is_complete() || !CatalogRecord::IsSlowToList(stored_.value())) return;
  Inventory listed = ListOwnContainers();
  if (listed.schemas.size() != stored_->schemas()) return;
  listed.tables = IndexSet::FirstOf(stored_->tables);
  inventory_ = std::move(listed);
  trusts_mark_ = true;
}

std::vector<SchemaObject> Catalog::OwnObjects(const SchemaTemplate& contents) {
  if (!stored_) return {};
  std::vector<SchemaObject> own = Map(contents.others, &TemplateObject::object);
  for (const Migration& migration : migrations()) Extend(own, migration.added);
  return own;
}

void Catalog::Claim(const CatalogSpec& spec) {
  has_changed_ = true;
  manifest_.CreateSchema();
  UpgradeManifest();
  if (!stored_) {
    manifest_.Write(spec);
    stored_ = spec;
    return;
  }
  // Somebody may take the name of a schema that has gone.
  manifest_.ForgetSchemas(manifest_.RecordedSchemas().Without(ListOwnContainers().schemas));
  if (spec.tables <= stored_->tables) return;
  manifest_.Resize(spec.tables);
  stored_ = spec;
}

void Catalog::NoteRowsByTable(const RowCounts& rows) {
  if (manifest_.Read().value().rows.by_table == rows.by_table) return;
  record_.NoteCounts(0);
  manifest_.WriteRowsByTable(rows);
}

void Catalog::RecordSchemas(const IndexSet& schemas) {
  if (schemas.empty()) return;
  manifest_.RecordSchemas(schemas);
  if (!inventory_) return;
  inventory_->marked = inventory_->marked.Without(schemas);
  inventory_->marked_by_collation = inventory_->marked_by_collation.Without(schemas);
}

void Catalog::BeginChange() {
  has_changed_ = true;
  record_.MarkIncomplete();
  Forget();
}

void Catalog::BeginMigration(const Migration& migration) {
  const std::vector<SchemaObject>& added = migration.added;
  for (uint64_t tenant = 0; tenant < stored_.value().schemas() && !added.empty(); ++tenant) {
    ThrowIfInterrupted();
    const std::vector<SchemaObject> there = ListObjects(connection_, stored_->SchemaName(tenant));
    const auto taken = std::find_first_of(there.begin(), there.end(), added.begin(), added.end());
    if (taken != there.end())
      throw Refusal("your SQL makes {}.{}, which exists already; give it another name",
                    stored_->SchemaName(tenant), taken->name);
  }
  NoteMigration(migrations().size(), migration);
}

const std::vector<Migration>& Catalog::migrations() {
  if (!migrations_) migrations_ = stored_ ? manifest_.Migrations() : std::vector<Migration>();
  return *migrations_;
}

void Catalog::NoteMigration(size_t place, const Migration& migration) {
  has_changed_ = true;
  manifest_.Write(place, migration);
  migrations_.reset();
}

bool Catalog::Release() {
  stored_.reset();
  migrations_.reset();
  record_.Read(stored_);
  has_outdated_programs_ = false;
  Forget();
  originals_.Forget();
  login_.Remove();
  return manifest_.Remove();
}

void RefuseForeignSchemas(Catalog& catalog) {
  if (const auto foreign = catalog.inventory().foreign.NextFrom(0))
    throw Refusal(
        "schema '{}' has a name of catalog '{}', and mtbench did not make it. Remove the catalog "
        "with --mode drop, which keeps that schema, and choose another --prefix",
        catalog.stored()->SchemaName(*foreign), catalog.prefix());
}

void RefuseTakenNames(Catalog& catalog, const CatalogSpec& spec, bool would_use_them) {
  Connection& admin = catalog.admin();
  const uint64_t own_tables = catalog.stored() ? catalog.stored()->tables : 0;
  const uint64_t own_schemas = catalog.stored() ? catalog.stored()->schemas() : 0;
  if (spec.tables <= own_tables) return;

  const auto refuse = [](std::string_view kind, const std::string& name) {
    throw Refusal(
        "{} '{}' exists, and no manifest says that it is mtbench's; choose another --prefix", kind,
        name);
  };
  const Inventory names = ListContainers(admin, catalog.server().dialect, spec);
  if (const auto taken = names.schemas.Without(names.marked).NextFrom(own_schemas))
    refuse("schema", spec.SchemaName(*taken));
  if (!would_use_them) return;
  if (const auto kept = names.marked.NextFrom(own_schemas))
    throw Refusal(
        "schema '{}' is left from an earlier catalog, because it held what mtbench did not make. "
        "Move that out and run --mode drop, or choose another --prefix",
        spec.SchemaName(*kept));
  if (const auto taken = names.tablespaces.NextFrom(own_schemas))
    refuse("tablespace", spec.SchemaName(*taken));

  if (spec.accounts) {
    for (const std::string& user :
         admin.Column("SELECT user FROM mysql.user WHERE host='localhost'")) {
      if (spec.SchemaNumber(user) >= own_schemas) refuse("account", user);
    }
  }

  // The last schema is ours, but the names in it that are about to become ours may be taken.
  if (own_schemas == 0 || !names.schemas.Contains(own_schemas - 1)) return;
  if (const auto taken =
          ListSchema(admin, spec, own_schemas - 1, Listing::kNames).own_tables.NextFrom(own_tables))
    refuse("table", spec.FullName(*taken));
}

std::string ProvideLoneTable(Catalog& catalog) {
  std::string table = catalog.manifest().Qualified(Manifest::kLoneTable);
  // A server that takes no writes may have it already.
  if (catalog.admin().Send("SELECT id FROM " + table).rows == 0) {
    catalog.admin().Execute(
        fmt::format("CREATE TABLE IF NOT EXISTS {} (id INT PRIMARY KEY) ENGINE=InnoDB", table));
    catalog.admin().Execute(fmt::format("INSERT INTO {} VALUES (1)", table));
  }
  return table;
}

}  // namespace mtbench
