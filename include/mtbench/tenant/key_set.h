#pragma once

#include <optional>
#include <vector>

#include "mtbench/tenant/row_plan.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {

// The values that some columns have in rows that exist. A row's index, below `rows`, gives them.
struct KeySet {
  // In the generated rows. Nothing if these leave one of the columns out, or NULL.
  static std::optional<KeySet> OfGenerated(const TableModel& model, const TableRows& generated,
                                           const std::vector<size_t>& places);
  // In the rows that the tenant's script brings. Nothing if there are none.
  static std::optional<KeySet> OfOwn(const TableModel& model, const TemplateTable& table,
                                     const std::vector<size_t>& places);

  std::vector<TableRows::Cell> columns;
  uint64_t rows = 0;
};

}  // namespace mtbench
