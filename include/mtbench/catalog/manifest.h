#pragma once

#include "mtbench/catalog/catalog_rows.h"
#include "mtbench/db/accounts.h"

namespace mtbench {

// The record of a catalog: one row in `<prefix>.manifest`, written before the first table is made.
// Format 2 adds Documents. From format 3 on, a schema with one of the catalog's names is mtbench's
// only if it bears the mark of ddl.h, or is recorded here. Borrows the connection; not thread-safe.
class Manifest {
 public:
  Manifest(Connection& connection, std::string prefix)
      : connection_(connection), prefix_(std::move(prefix)) {}

  // Nothing if there is no catalog. Its rows are in CatalogRecord. Throws Refusal if the schema is
  // somebody else's, or if the manifest is damaged or comes from a later release.
  std::optional<CatalogSpec> Read();

  // Makes the schema, if it is not there yet. Until Write, it claims nothing.
  void CreateSchema();
  void Write(const CatalogSpec& spec);
  void Resize(uint64_t tables) {
    connection_.Execute(fmt::format("UPDATE {} SET table_count={}", Qualified("manifest"), tables));
  }

  // Whether the manifest that was read is from before schemas were marked.
  bool is_outdated() const { return is_outdated_; }
  // Brings it to the current format, with `own` as the schemas that mtbench has made so far.
  void Upgrade(const IndexSet& own);

  // The schemas that are mtbench's although they bear no mark.
  IndexSet RecordedSchemas();
  void RecordSchemas(const IndexSet& schemas);
  static std::string RecordSchemaSql(const std::string& prefix);  // For the schema {value}.
  void ForgetSchemas(const IndexSet& schemas);
  // To be called once all of them are marked. A drop must work on a full disk and with few
  // privileges, so this gives up in silence there.
  void ForgetAllSchemas();

  // What --tenant-rows has asked for single tables.
  void WriteRowsByTable(const RowCounts& rows);

  // Those that have been begun on the catalog's tenants, in order.
  std::vector<Migration> Migrations();
  void Write(size_t place, const Migration& migration);

  // Makes an empty schema for rehearsals, with the server's defaults. A table beside the manifest
  // says that it is mtbench's, so a later run can clear it away. Throws Refusal if its name is
  // taken.
  void OpenScratch();
  void RemoveScratch();

  // Removes the manifest, and its schema unless that holds anything else. False if that stays.
  bool Remove();

  // More tables may lie beside the manifest, and Remove cleans them up too: a probe of the
  // catalog's shape, one that stands for another tenant, those of CatalogRecord and of
  // MigrationJournal, Originals, and the token by which a proxy is proved.
  static constexpr std::string_view kProbeTable = "mtbench_probe";
  static constexpr std::string_view kLoneTable = "mtbench_lone";
  static constexpr std::string_view kCompletionTable = "mtbench_census";
  static constexpr std::string_view kRowsTable = "mtbench_rows";
  static constexpr std::string_view kCopiesTable = "mtbench_copies";
  static constexpr std::string_view kProgressTable = "mtbench_progress";
  static constexpr std::string_view kOnlineTable = "mtbench_online";
  static constexpr std::string_view kTokenTable = "mtbench_token";
  std::string Qualified(std::string_view table) const;
  Strings ListOriginals() const;

 private:
  bool HasTable();
  CatalogSpec Parse(const Strings& row) const;
  void ReadDocuments(CatalogSpec& spec);
  void CreateSchemaRecord();
  Refusal Damage() const;

  Connection& connection_;
  std::string prefix_;
  bool is_outdated_ = false;
  bool schema_is_new_ = false;  // Made a moment ago, for a rehearsal that may yet fail.
};

// Which generated rows a catalog has.
struct RowRecord {
  bool operator==(const RowRecord&) const = default;
  // Whether the first `tables` had their rows, and a workload may since have deleted some.
  bool needs_refill() const { return rows == 0 && tables > 0; }

  uint64_t wanted = 0;  // By --tenant-rows, also for tables that are added later.
  // So many rows have been loaded into each of so many tables, from the first on.
  uint64_t rows = 0;
  uint64_t tables = 0;
  uint64_t next_index = 0;  // No inserted row has had this one, or a higher.
};

// How far the tenants have the rows that they should.
struct CopyRecord {
  bool operator==(const CopyRecord&) const = default;

  // From the first on, so many tables have had their real rows, and their counts by name.
  uint64_t copied_tables = 0;
  uint64_t counted_tables = 0;
  bool is_written = false;  // Whether rows may have changed since.
  bool is_altered = false;  // By a user's migration, which putting the rows back could undo.
};

// What earlier runs have finished in a catalog, so that later ones need not look or do it again. It
// lies beside the manifest. A catalog works without, so a write that the account or the server
// forbids is given up in silence. Borrows both; not thread-safe.
class CatalogRecord {
 public:
  static bool IsSlowToList(const CatalogSpec& spec) {
    return spec.tables > 2000 || spec.schemas() > 20;
  }

  CatalogRecord(Connection& connection, const Manifest& manifest, bool is_read_only)
      : connection_(connection), manifest_(manifest), is_read_only_(is_read_only) {}

  // From now on, what is noted of rows and copies stays in this object.
  void Detach() { is_detached_ = true; }

  // For the catalog that the manifest has, or for none.
  void Read(const std::optional<CatalogSpec>& stored);

  // The completion mark says that all tables were there. It goes before any is made or dropped. A
  // series gets one only if it is slow to list; but no listing shows that a tenant is whole.
  bool is_complete() const { return mark_.has_value(); }
  void MarkComplete(const CatalogSpec& spec);
  void MarkIncomplete();

  // How many active tables are known to have the row that selects look for.
  uint64_t Seeded(Placement placement) const;
  void NoteSeeded(Placement placement, uint64_t tables);
  void ForgetSeeds() {
    if (mark_) Write(*mark_ = {mark_->tables});
  }

  const RowRecord& rows() const { return rows_; }
  void NoteRows(const RowRecord& rows);
  // The next for an inserted row. Any thread may count it up, below RowRecord::next_index.
  std::atomic<uint64_t>& fresh_index() { return fresh_index_; }

  const CopyRecord& copies() const { return copies_; }
  void NoteCopies(const CopyRecord& copies);
  void NoteCounts(uint64_t tables);  // For CopyRecord::counted_tables.
  // To be called before rows are added, changed or deleted, and before a user's migration.
  void NoteWrites();
  void NoteAlteration();

  // To be called before this table, or later ones, are made anew.
  void ForgetRowsFrom(uint64_t table);

  bool has_changed_rows() const { return has_changed_rows_; }

 private:
  struct Mark {
    uint64_t tables = 0;
    uint64_t spread = 0;  // Seeded tables, in each placement.
    uint64_t packed = 0;
  };

  bool Write(const Mark& mark);

  Connection& connection_;
  const Manifest& manifest_;
  bool is_read_only_;
  bool is_detached_ = false;
  std::optional<Mark> mark_;
  RowRecord rows_;
  std::atomic<uint64_t> fresh_index_{0};
  CopyRecord copies_;
  bool has_changed_rows_ = false;
};

// Whose SQL a connection is for.
enum class Login {
  kAdmin,      // mtbench's own, on the account that it was given.
  kTenant,     // A user's.
  kOfCatalog,  // That which makes and fills the catalog's tables, so it depends on the catalog.
};

// The login for all SQL that a user wrote, which the server lets reach only a catalog's schemas and
// its scratch schema. That is the given account if it is already so confined. Otherwise it is a
// temporary one, which is recorded beside the manifest before it is made. Its password is new in
// each run, and is stored nowhere. Borrows all; not thread-safe.
class TenantLogin {
 public:
  static constexpr std::string_view kAccountStem = "tmp_mtbench_";  // Of the temporary ones.

  TenantLogin(Connection& admin, const ServerInfo& server, const Manifest& manifest,
              std::string prefix)
      : admin_(admin), server_(server), manifest_(manifest), prefix_(std::move(prefix)) {}

  // Why a catalog of so many schemas can have none, and how to mend that. Changes nothing.
  std::optional<std::string> FindObstacle(uint64_t schemas);

  // For a catalog of so many schemas. The manifest's schema must exist. Throws Refusal.
  Endpoint Provide(uint64_t schemas);

  // Drops the temporary accounts and their record, which stays if one of them does. Gives those
  // that the server did not let it drop.
  std::vector<Account> Remove();

 private:
  Strings ReachOf(Connection& session, uint64_t schemas, bool with_manifest) const;
  std::string AdviceOnAccounts() const;
  std::vector<Account> Recorded();
  void MakeAccount();
  void GrantSchemas(uint64_t schemas);
  Endpoint Temporary() const;

  Connection& admin_;
  const ServerInfo& server_;
  const Manifest& manifest_;
  std::string prefix_;
  bool admin_is_confined_ = false;  // As far as is known.
  std::optional<Account> account_;  // The temporary one, once it has `password_`.
  std::string password_;
  std::optional<uint64_t> granted_;  // For how many schemas.
};

// Patterns for GRANT that match the schemas <prefix>_0 up to the one before `schemas`, no higher
// one, and none of `strangers`. They are few, since a server goes through all grants in turn.
std::set<std::string> PatternsOfSchemas(const std::string& prefix, uint64_t schemas,
                                        const Strings& strangers);

}  // namespace mtbench
