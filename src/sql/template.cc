#include "mtbench/sql/template.h"

#include <algorithm>
#include <charconv>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

constexpr size_t kMaxDigits = 20;

}  // namespace

std::string EscapeTemplate(std::string_view text) { return ReplaceAll(text, "{", "{{"); }

SqlTemplate::SqlTemplate(const TableNames& names, std::string_view text)
    : tables_per_schema_(names.tables_per_schema) {
  const auto take = [&](std::string_view word) {
    const bool found = text.starts_with(word);
    if (found) text.remove_prefix(word.size());
    return found;
  };
  const auto add = [&](std::string_view stem, Number number) {
    pieces_.push_back({std::exchange(tail_, "").append(stem), number});
    max_size_ += pieces_.back().text.size() + kMaxDigits;
  };
  while (!text.empty()) {
    if (take("{schema}")) {
      add(names.prefix + "_", Number::kSchema);
    } else if (take("{table}")) {
      add(kTablePrefix, Number::kTable);
    } else if (take("{value}")) {
      add("", Number::kValue);
    } else {
      tail_ += text.front();
      text.remove_prefix(text.starts_with("{{") ? 2 : 1);
    }
  }
  max_size_ += tail_.size();
}

char* SqlTemplate::Write(char* out, uint64_t table, uint64_t value) const {
  for (const Piece& piece : pieces_) {
    uint64_t number = value;
    if (piece.then == Number::kTable) number = table;
    if (piece.then == Number::kSchema) number = table / tables_per_schema_;
    out = std::copy(piece.text.begin(), piece.text.end(), out);
    out = std::to_chars(out, out + kMaxDigits, number).ptr;
  }
  return std::copy(tail_.begin(), tail_.end(), out);
}

std::string SqlTemplate::For(uint64_t table, uint64_t value) const {
  return std::string(StatementWriter(*this).For(table, value));
}

}  // namespace mtbench
