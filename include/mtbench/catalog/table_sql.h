#pragma once

#include "mtbench/catalog/spec.h"
#include "mtbench/tenant/row_plan.h"

namespace mtbench {

// A statement for each table of a catalog. It writes as a SqlTemplate does, and is cheap to copy.
class TableSql {
 public:
  // In the form that SqlTemplate reads. With `rows`, it is followed by one of the rows for single
  // inserts: the value says which.
  struct Text {
    std::string sql;
    std::shared_ptr<const TableRows> rows{};
  };

  TableSql(const CatalogSpec& spec, const std::function<Text(const TableDefinition&)>& text_for);
  // The same for all tables.
  TableSql(const CatalogSpec& spec, std::string_view sql);

  size_t max_size() const { return max_size_; }

  char* Write(char* out, uint64_t table, uint64_t value) const {
    const auto& [head, rows] =
        (*heads_)[heads_->size() == 1 ? 0 : numbering_->PlaceOf(table).definition];
    out = head.Write(out, table, value);
    return rows ? rows->Write(out, rows->first_inserted + value, TableRows::Counter::kByServer)
                : out;
  }

 private:
  using Heads = std::vector<std::pair<SqlTemplate, std::shared_ptr<const TableRows>>>;

  std::shared_ptr<const TableNumbering> numbering_;
  std::shared_ptr<const Heads> heads_;
  size_t max_size_ = 0;
};

}  // namespace mtbench
