#pragma once

#include "mtbench/catalog/inventory.h"
#include "mtbench/catalog/originals.h"

namespace mtbench {

// Exclusive use of the catalog with one prefix, for as long as the connection lives.
// Borrows the connection and `server`; not thread-safe.
class Catalog : Uncopyable {
 public:
  // Throws Refusal if another mtbench has it, or if its name is taken by somebody else's schema.
  Catalog(Connection& connection, const ServerInfo& server, const std::string& prefix);
  // The view of another rank, while rank 0 has the catalog. That has provided the tenant login, and
  // keeps the record.
  Catalog(Connection& connection, const ServerInfo& server, std::string prefix, Endpoint tenant);
  // Removes originals that no catalog came of.
  ~Catalog();

  // Takes the lock again, after the connection was reopened.
  void Lock();
  bool is_locked() const { return lock_ == LockOutcome::kTaken; }

  // What the manifest says, if there is one.
  const std::optional<CatalogSpec>& stored() const { return stored_; }
  Manifest& manifest() { return manifest_; }
  CatalogRecord& record() { return record_; }
  Originals& originals() { return originals_; }
  TenantLogin& tenant_login() { return login_; }
  // Where and as whom a connection logs in for such SQL. Throws Refusal if it cannot.
  Endpoint EndpointOf(Login login);

  // What exists of the stored catalog. Asks the server only once, until Forget is called.
  const Inventory& inventory(Listing listing = Listing::kNamesAndTypes);
  bool has_inventory() const { return inventory_.has_value(); }
  void Forget();
  // Takes the inventory from the completion mark, if there is one and all schemas are still there.
  // The tables are then not looked at, so whoever uses one may find it gone.
  void TrustMark();
  bool trusts_mark() const { return trusts_mark_; }
  // What is mtbench's in each schema of a class, besides the catalog's tables.
  std::vector<SchemaObject> OwnObjects(const SchemaTemplate& contents);

  // Records the tables of `spec` as mtbench's own, before they are made.
  void Claim(const CatalogSpec& spec);
  // Stores the counts that `rows` has for single tables, also for tenants that come later.
  void NoteRowsByTable(const RowCounts& rows);
  // To be called before these schemas give up their marks.
  void RecordSchemas(const IndexSet& schemas);
  // To be called before any of its tables is made or dropped.
  void BeginChange();
  // Records the objects that it adds as mtbench's own. Throws Refusal if a tenant has one already.
  void BeginMigration(const Migration& migration);
  // Those that have been begun, in order, and the way to record how far one has come.
  const std::vector<Migration>& migrations();
  void NoteMigration(size_t place, const Migration& migration);
  // Whether this object has been used to add to the catalog, or to take from it.
  bool has_changed() const { return has_changed_ || record_.has_changed_rows(); }
  // Removes the manifest, once the tables are gone. False if its schema has to stay.
  bool Release();

  Connection& admin() const { return connection_; }
  const ServerInfo& server() const { return server_; }
  const std::string& prefix() const { return prefix_; }

 private:
  void Read();
  Inventory ListOwnContainers();
  void UpgradeManifest() {
    if (manifest_.is_outdated()) manifest_.Upgrade(presumed_own_);
  }

  void RemakePrograms(const Endpoint& tenant);

  Connection& connection_;
  const ServerInfo& server_;
  std::string prefix_;
  Manifest manifest_{connection_, prefix_};
  CatalogRecord record_{connection_, manifest_, server_.settings.IsOn("read_only")};
  TenantLogin login_{connection_, server_, manifest_, prefix_};
  std::optional<Endpoint> lent_login_;
  Originals originals_{connection_, server_.dialect, manifest_, prefix_};
  LockOutcome lock_ = LockOutcome::kNotOffered;
  std::optional<CatalogSpec> stored_;
  std::optional<Inventory> inventory_;
  std::optional<std::vector<Migration>> migrations_;
  bool trusts_mark_ = false;
  IndexSet presumed_own_;  // The schemas of an outdated manifest.
  bool has_outdated_programs_ = false;
  bool has_changed_ = false;
};

// Throws Refusal if anything that `spec` would add to the manifest exists already. Unless the run
// `would_use_them`, the schemas that an earlier catalog has left do not count.
void RefuseTakenNames(Catalog& catalog, const CatalogSpec& spec, bool would_use_them);
// The same if somebody else has made a schema with a name that the manifest has.
void RefuseForeignSchemas(Catalog& catalog);

// Makes a table with one row (id 1) in the manifest's schema, apart from all the others, and
// returns its full name. The catalog must be claimed.
std::string ProvideLoneTable(Catalog& catalog);

// What follows tries tables and users' scripts in the scratch schema, and leaves nothing of that.

using ScratchWork = std::function<void(const ScratchSchema&)>;

// Lends `work` the empty schema.
void InScratchSchema(Catalog& catalog, Login login, const ScratchWork& work);
// The same, filled like the first schema of `spec` after the catalog's earlier migrations.
void InScratchTenant(Catalog& catalog, const CatalogSpec& spec, const ScratchWork& work);

// What is needed to run a tenant's script, besides that.
struct ScriptTerms {
  std::optional<fs::path> data_folder{};
  decltype(ScratchSchema::watch) watch{};
  std::optional<std::string> engine{};  // These two as for SchemaTemplate::Introspect.
  const WorkloadFile* workload = nullptr;
};

// Gives the script's template, with its rows tried. Only its originals are left, until the catalog
// is claimed or closed. Throws Refusal.
SharedTemplate IntrospectScript(Catalog& catalog, const SharedScript& script,
                                const ScriptTerms& terms);
// Runs the template's script again, if its originals are missing.
void ProvideOriginals(Catalog& catalog, const SchemaTemplate& contents, const ScriptTerms& terms);

// These throw Refusal. With `times`, a change must work so often in a row.
void RehearseCreation(Catalog& catalog, const CatalogSpec& spec);
Migration RehearseMigration(Catalog& catalog, const CatalogSpec& spec, const UserScript& script,
                            int times = 1);
// Of `ALTER TABLE ... change`.
void RehearseAlter(Catalog& catalog, const CatalogSpec& spec, std::string_view change, int times);

}  // namespace mtbench
