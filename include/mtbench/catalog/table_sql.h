#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mtbench/catalog/spec.h"
#include "mtbench/tenant/row_plan.h"

namespace mtbench {

// A statement for each table of a catalog. It writes as a SqlTemplate does, and is cheap to copy.
class TableSql {
 public:
  // The same for all tables.
  TableSql(const CatalogSpec& spec, std::string_view sql)
      : TableSql(spec, {std::string(sql)}, nullptr) {}
  // One for all tables, or one for each of a tenant's. With `rows`, each is followed by one of the
  // rows for single inserts: the value says which.
  TableSql(const CatalogSpec& spec, const std::vector<std::string>& each,
           std::shared_ptr<const RowPlan> rows);

  size_t max_size() const { return max_size_; }

  char* Write(char* out, uint64_t table, uint64_t value) const {
    const size_t place = heads_->size() == 1 ? 0 : table % heads_->size();
    out = (*heads_)[place].Write(out, table, value);
    if (!rows_) return out;
    const TableRows& rows = rows_->tables[place];
    return rows.Write(out, rows.first_inserted + value, TableRows::Counter::kByServer);
  }

 private:
  std::shared_ptr<const std::vector<SqlTemplate>> heads_;
  std::shared_ptr<const RowPlan> rows_;

  size_t max_size_ = 0;
};

}  // namespace mtbench
