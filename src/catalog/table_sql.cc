#include "mtbench/catalog/table_sql.h"

#include <algorithm>

namespace mtbench {

TableSql::TableSql(const CatalogSpec& spec, const std::vector<std::string>& each,
                   std::shared_ptr<const RowPlan> rows)
    : rows_(std::move(rows)) {
  std::vector<SqlTemplate> heads;
  for (const std::string& sql : each) {
    const size_t row_size = rows_ ? rows_->tables[heads.size()].max_size() : 0;
    max_size_ = std::max(max_size_, heads.emplace_back(spec.Template(sql)).max_size() + row_size);
  }
  heads_ = std::make_shared<std::vector<SqlTemplate>>(std::move(heads));
}

}  // namespace mtbench
