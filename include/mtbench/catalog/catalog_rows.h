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

// `spec` with a model for each table. Only a script's template has those from the start; any other
// is described by its first table, if that exists: in its own schema, or else in `stand_in`.
CatalogSpec WithModels(CatalogSpec spec, Connection& session,
                       const std::optional<std::string>& stand_in = {});

// The rows of a catalog's tables, the statements that work on single ones, and which tables can
// take those. Pure.
class CatalogRows {
 public:
  explicit CatalogRows(CatalogSpec spec, uint64_t seed = 0);

  // Its generated rows. The table must have a model.
  const TableRows& Of(uint64_t table) const { return *RowsOf(spec_.DefinitionOf(table)); }
  // Whether single inserts take generated rows, of which no two may have the same value.
  bool inserts_generated_rows() const;
  // Whether some rows must be inserted before their parents.
  bool HasCircle() const;

  // As those of RowSql.
  TableSql Seed() const;
  TableSql Check() const;
  TableSql Select() const;
  TableSql Insert() const;
  // What the values of many rows follow.
  TableSql LoadHead() const;

  // Where in a cycle of the classes the tables are that are fit for a use. Empty if all are.
  std::vector<uint64_t> OffsetsFor(RowUse use) const;
  IndexSet TablesFor(RowUse use) const;
  // Names those that are not, with the reasons. Throws Refusal if no table is fit.
  std::vector<std::string> ExplainUnfit(RowUse use) const;

 private:
  // Null without a model.
  const std::shared_ptr<const TableRows>& RowsOf(const TableDefinition& definition) const {
    return rows_[&definition - spec_.definitions().data()];
  }
  std::optional<std::string> ObstacleTo(RowUse use, const TableDefinition& definition) const;
  // A table's `own` statement if it has such; or else `verb`, its name, and what `rest` gives.
  TableSql ForEachTable(
      std::string RowSql::*own, std::string_view verb,
      const std::function<std::string(const TableDefinition&, const TableRows&)>& rest) const;

  CatalogSpec spec_;
  std::vector<std::shared_ptr<const TableRows>> rows_;  // By definition.
};

}  // namespace mtbench
