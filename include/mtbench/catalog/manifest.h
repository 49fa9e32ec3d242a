#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/index_set.h"
#include "mtbench/catalog/spec.h"
#include "mtbench/db/connection.h"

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
  void Resize(uint64_t tables);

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

  // Those that have been begun on the catalog's tenants, in order.
  std::vector<Migration> Migrations();
  void Add(const Migration& migration);

  // Makes an empty schema for trials, with the server's defaults. A table beside the manifest says
  // that it is mtbench's, so that a later run can clear it away. Throws Refusal if its name is
  // taken.
  void OpenDraft();
  void RemoveDraft();

  // Removes the manifest, and its schema unless that holds anything else. False if the schema
  // stays.
  bool Remove();

  // More tables may lie beside the manifest, and Remove cleans them up too: a trial of the
  // catalog's shape, one that stands for another tenant, and the two of CatalogRecord.
  static constexpr std::string_view kProbeTable = "mtbench_probe";
  static constexpr std::string_view kLoneTable = "mtbench_lone";
  static constexpr std::string_view kCompletionTable = "mtbench_census";
  static constexpr std::string_view kRowsTable = "mtbench_rows";
  std::string Qualified(std::string_view table) const;

 private:
  enum class Schema { kAbsent, kMarked, kUnmarked };

  Schema FindSchema();
  bool HasTable();
  CatalogSpec Parse(const std::vector<std::string>& row) const;
  void ReadDocuments(CatalogSpec& spec);
  void CreateSchemaRecord();
  Refusal Damage() const;

  Connection& connection_;
  std::string prefix_;
  bool is_outdated_ = false;
  bool schema_is_new_ = false;  // Made a moment ago, for a trial that may yet fail.
};

}  // namespace mtbench
