#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mtbench/base/index_set.h"
#include "mtbench/catalog/table_sql.h"

namespace mtbench {

enum class RowUse {
  kOne,      // A table must take one row.
  kEndless,  // It must take as many as a run inserts.
};

// The statements that work on single rows of a catalog's tables, and which tables can take them. A
// built-in shape has its own; all others get generated rows. Pure.
class CatalogRows {
 public:
  // With a model for each table of a tenant, or one for all tables; or none for a built-in shape.
  CatalogRows(CatalogSpec spec, const std::vector<TableModel>& models, uint64_t seed);
  // With the models of its design, if it has any.
  explicit CatalogRows(const CatalogSpec& spec, uint64_t seed = 0);

  const std::shared_ptr<const RowPlan>& plan() const { return plan_; }  // Null without models.

  // Whether some rows must be inserted before their parents.
  bool HasCircle() const;

  // As those of RowSql.  No two inserts of generated rows may have the same value.
  TableSql Seed() const;
  TableSql Check() const;
  TableSql Select() const;
  TableSql Insert() const;
  // What the values of many rows follow.
  TableSql LoadHead() const;

  // The places of the tables in a tenant that are fit for a use. Empty if all are.
  std::vector<uint64_t> PlacesFor(RowUse use) const;
  uint64_t CountTablesFor(RowUse use) const;
  IndexSet TablesFor(RowUse use) const;
  // Names those that are not, with the reasons. Throws Refusal if no table is fit.
  std::vector<std::string> ExplainUnfit(RowUse use) const;

 private:
  std::optional<std::string> ObstacleTo(RowUse use, size_t place) const;
  // `format` takes the table's name, and what `more` gives.
  template <typename More>
  std::vector<std::string> ForEachTable(std::string_view format, const More& more) const;

  CatalogSpec spec_;
  std::shared_ptr<const RowPlan> plan_;
};

}  // namespace mtbench
