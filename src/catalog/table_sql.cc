#include "mtbench/catalog/table_sql.h"

namespace mtbench {

TableSql::TableSql(const CatalogSpec& spec,
                   const std::function<Text(const TableDefinition&)>& text_for)
    : numbering_(spec.mix->numbering) {
  Heads heads;
  for (const TableDefinition& definition : spec.definitions()) {
    const auto [sql, rows] = text_for(definition);
    heads.emplace_back(spec.Template(sql), rows);
    max_size_ = std::max(max_size_, heads.back().first.max_size() + (rows ? rows->max_size() : 0));
  }
  heads_ = std::make_shared<Heads>(std::move(heads));
}

TableSql::TableSql(const CatalogSpec& spec, std::string_view sql)
    : heads_(std::make_shared<Heads>(Heads{{spec.Template(sql), nullptr}})),
      max_size_(heads_->front().first.max_size()) {}

}  // namespace mtbench
