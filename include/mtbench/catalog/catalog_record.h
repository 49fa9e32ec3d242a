#pragma once

#include "mtbench/catalog/active_set.h"
#include "mtbench/catalog/manifest.h"
#include "mtbench/catalog/spec.h"

namespace mtbench {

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
  void ForgetSeeds();

  const RowRecord& rows() const { return rows_; }
  void NoteRows(const RowRecord& rows);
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
  std::optional<Mark> mark_;
  RowRecord rows_;
  bool has_changed_rows_ = false;
};

}  // namespace mtbench
