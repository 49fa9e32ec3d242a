#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/catalog/spec.h"
#include "mtbench/db/connection.h"

namespace mtbench {

// The record of a catalog: one row in `<prefix>.manifest`, written before the first table is made.
// It proves that the catalog's names were free then, and no more: whatever table bears one of them
// counts as mtbench's own. Format 2 adds Documents, and is used only by a catalog that has any.
// Borrows the connection; not thread-safe.
class Manifest {
 public:
  Manifest(Connection& connection, std::string prefix)
      : connection_(connection), prefix_(std::move(prefix)) {}

  // Nothing if there is no catalog. Throws Refusal if the schema is somebody else's, or if the
  // manifest is damaged or comes from a later release.
  std::optional<CatalogSpec> Read();

  // Makes the schema, if it is not there yet. Until Write, it claims nothing.
  void CreateSchema();
  void Write(const CatalogSpec& spec);
  void Resize(uint64_t tables);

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
  // catalog's shape, one that stands for another tenant, the Census and the RowRecord.
  static constexpr std::string_view kProbeTable = "mtbench_probe";
  static constexpr std::string_view kLoneTable = "mtbench_lone";
  static constexpr std::string_view kCensusTable = "mtbench_census";
  static constexpr std::string_view kRowsTable = "mtbench_rows";
  std::string Qualified(std::string_view table) const;

 private:
  enum class Schema { kAbsent, kMarked, kUnmarked };

  Schema FindSchema();
  bool HasTable();
  CatalogSpec Parse(const std::vector<std::string>& row) const;
  void ReadDocuments(CatalogSpec& spec);
  Refusal Damage() const;

  Connection& connection_;
  std::string prefix_;
  bool schema_is_new_ = false;  // Made a moment ago, for a trial that may yet fail.
};

}  // namespace mtbench
