#include "mtbench/catalog/mix_statement.h"

namespace mtbench {
namespace {

std::string WithMarkers(const std::vector<MixStatement::Part>& parts) {
  std::string sql;
  for (const MixStatement::Part& part : parts)
    sql += part.sql + (part.value ? EscapeTemplate(part.value->Marker()) : "");
  return sql;
}

}  // namespace

MixStatement::MixStatement(const CatalogSpec& spec, const std::vector<Part>& parts,
                           StatementRole role, size_t line)
    : role_(role),
      line_(line),
      tail_(spec.Template(parts.back().sql)),
      with_markers_(spec.Template(WithMarkers(parts))),
      max_size_(with_markers_.max_size()) {
  for (const auto& [sql, value, draw] : parts) {
    names_table_ = names_table_ || Contains(sql, "{table}");
    if (!value) continue;
    values_.push_back({spec.Template(sql), value, draw});
    max_size_ += value->max_size();
  }
}

std::string_view MixStatement::Write(char* buffer, uint64_t table, Numbers numbers) const {
  char* out = buffer;
  for (const auto& [before, literal, draw] : values_)
    out = literal->Write(before.Write(out, table, 0), numbers[draw]);
  return {buffer, tail_.Write(out, table, 0)};
}

std::string_view MixStatement::Bind(char* buffer, uint64_t table, Numbers numbers,
                                    std::span<Parameter> parameters) const {
  char* scratch = with_markers_.Write(buffer, table, 0);
  const std::string_view sql(buffer, scratch);
  for (size_t i = 0; i < values_.size(); ++i)
    parameters[i] = values_[i].literal->Bind(scratch, numbers[values_[i].draw]);
  return sql;
}

}  // namespace mtbench
