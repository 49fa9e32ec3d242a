#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "mtbench/catalog/census.h"
#include "mtbench/catalog/inventory.h"
#include "mtbench/catalog/placement_check.h"
#include "mtbench/catalog/row_record.h"
#include "mtbench/catalog/tenant_login.h"
#include "mtbench/db/global_changes.h"
#include "mtbench/db/named_lock.h"
#include "mtbench/db/server_info.h"

namespace mtbench {

// Exclusive use of the catalog with one prefix, for as long as the connection lives.
// Borrows the connection and `server`; not thread-safe.
class Catalog {
 public:
  // Throws Refusal if another mtbench has it, or if its name is taken by somebody else's schema.
  Catalog(Connection& connection, const ServerInfo& server, const std::string& prefix);

  // Takes the lock again, after the connection was reopened.
  void Lock();
  bool is_locked() const { return lock_ == LockOutcome::kTaken; }

  // What the manifest says, if there is one.
  const std::optional<CatalogSpec>& stored() const { return stored_; }

  // Whether this object has been used to add to the catalog, or to take from it.
  bool has_changed() const { return has_changed_; }

  // Where and as whom a connection logs in for such SQL. Throws Refusal if it cannot.
  Endpoint EndpointOf(Login login);
  // The reason for that, if a user's SQL were to run on `spec`. Changes nothing.
  std::optional<std::string> ObstacleToUsersSql(const CatalogSpec& spec);

  // What exists of the stored catalog. Asks the server only once, until Forget is called.
  const Inventory& inventory();
  bool has_inventory() const { return inventory_.has_value(); }
  void Forget();
  // To be called before any of its tables is made or dropped.
  void BeginChange();

  // Takes the inventory from the census, if there is one and all schemas are still there. The
  // tables are then not looked at, so whoever uses one may find it gone.
  void TrustCensus();
  bool trusts_census() const { return trusts_census_; }
  // Ends that trust if one of the tables of this schema is gone.
  void CheckSchema(uint64_t schema);

  bool has_census() const { return census_.has_value(); }
  // Records that `spec` is finished, if that is the whole catalog.
  void NoteComplete(const CatalogSpec& spec);
  // How many active tables are known to have the row that selects look for.
  uint64_t Seeded(Placement placement) { return census_ ? census_->seeded(placement) : 0; }
  void NoteSeeded(Placement placement, uint64_t tables);
  void ForgetSeeds();

  const RowRecord& rows() const { return rows_; }
  void NoteRows(const RowRecord& rows);
  // To be called before this table, or later ones, are made anew.
  void ForgetRowsFrom(uint64_t table);

  // What has been begun on its tenants.
  std::vector<Migration> Migrations();
  // What is mtbench's in each of them, besides the catalog's tables.
  std::vector<SchemaObject> OwnObjects();
  // Records the objects that it adds as mtbench's own. Throws Refusal if a tenant has one already.
  void BeginMigration(const Migration& migration);

  // Lends `work` an empty schema, and leaves nothing of that. `data_folder` is the server's.
  void UseWorkbench(Login login, const std::optional<fs::path>& data_folder,
                    const std::function<void(const Workbench&)>& work);
  // Removes what a killed run has left of that.
  void ClearWorkbench() { manifest_.RemoveDraft(); }
  // Runs a script there so many times, on a tenant of `spec` that has had the earlier migrations.
  // Throws Refusal.
  Migration TryMigration(const CatalogSpec& spec, const UserScript& script, int times = 1);

  // Lends `work` such a tenant; or, if `spec` has none, its first schema.
  void TryOnTenant(const CatalogSpec& spec, const std::function<void(const Workbench&)>& work);
  // Throws Refusal if trial tables show that `ALTER TABLE ... change` cannot run so many times.
  void TryChange(CatalogSpec spec, std::string_view change, int times);

  // Throws Refusal if anything that `spec` would add to the manifest exists already. Unless the run
  // `would_use_them`, the schemas that an earlier catalog has left do not count.
  void RefuseIfNamesAreTaken(const CatalogSpec& spec, bool would_use_them);
  // The same if somebody else has made a schema with a name that the manifest has.
  void RefuseIfNamesAreForeign();

  // To be called before the schemas give up their marks, and once all of them have one again.
  void RecordSchemas(const IndexSet& schemas);
  void ForgetRecordedSchemas() { manifest_.ForgetAllSchemas(); }

  // Readies the server for making the tables of `spec`, and records them as mtbench's own. Throws
  // Refusal, with nothing changed, if a trial table shows that the server cannot make them.
  void Claim(const CatalogSpec& spec, GlobalChanges& globals);

  // Makes sure that tables made or rebuilt from now on get the layout of `spec`.
  void ChooseLayout(const CatalogSpec& spec, GlobalChanges& globals);

  // Makes a table with one row (id 1) in the manifest's schema, apart from all the others, and
  // returns its full name. The catalog must be claimed.
  std::string ProvideLoneTable();

  // Checks with the server that every table of `spec` is there, and has its layout.
  LayoutEvidence VerifyComplete(const CatalogSpec& spec, Listing listing);

  // Gives the temporary accounts that the server did not let it drop.
  std::vector<Account> DropLogins() { return login_.Remove(); }
  // Removes the manifest, once the tables are gone. False if its schema has to stay.
  bool Release();

 private:
  Inventory ListOwnContainers();
  void UpgradeManifest();
  void RemakePrograms(const Endpoint& tenant);
  void RemoveUnlessStored();
  void TryOut(CatalogSpec spec);
  void MakeTrialTenant(const Workbench& bench, const CatalogSpec& spec);

  Connection& connection_;
  const ServerInfo& server_;
  bool read_only_;
  std::string prefix_;
  Manifest manifest_;
  TenantLogin login_;
  LockOutcome lock_ = LockOutcome::kNotOffered;
  std::optional<CatalogSpec> stored_;
  std::optional<Inventory> inventory_;
  std::optional<Census> census_;
  bool trusts_census_ = false;
  RowRecord rows_;
  IndexSet presumed_own_;  // The schemas of an outdated manifest.
  bool has_outdated_programs_ = false;
  bool has_changed_ = false;
};

}  // namespace mtbench
