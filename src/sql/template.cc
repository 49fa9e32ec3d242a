#include "mtbench/sql/template.h"

#include <algorithm>
#include <charconv>

#include "mtbench/base/text.h"
#include "mtbench/sql/tokens.h"

namespace mtbench {
namespace {

constexpr size_t kMaxDigits = 20;

char OpenQuoteAfter(char open_quote, char next) {
  if (open_quote != 0) return next == open_quote ? '\0' : open_quote;
  return next == '\'' || next == '"' || next == '`' ? next : '\0';
}

std::string NameWithin(char open_quote, const std::string& name) {
  if (open_quote == 0) return QuoteName(name);
  const std::string quote(1, open_quote);
  return ReplaceAll(open_quote == '`' ? name : ReplaceAll(name, R"(\)", R"(\\)"), quote,
                    quote + quote);
}

}  // namespace

std::string EscapeTemplate(std::string_view text) { return ReplaceAll(text, "{", "{{"); }

std::string InSchema(std::string_view sql, std::string_view schema) {
  constexpr std::string_view kPlace = "{schema}";
  std::string text;
  while (!sql.empty()) {
    const bool is_place = sql.starts_with(kPlace);
    text += is_place ? schema : sql.substr(0, 1);
    sql.remove_prefix(is_place ? kPlace.size() : 1 + static_cast<size_t>(sql.starts_with("{{")));
  }
  return text;
}

SqlTemplate::SqlTemplate(const TableNames& names, std::string_view text)
    : tables_per_schema_(names.tables_per_schema) {
  const auto take = [&](std::string_view word) {
    const bool found = text.starts_with(word);
    if (found) text.remove_prefix(word.size());
    return found;
  };
  char open_quote = 0;
  while (!text.empty()) {
    if (take("{schema}")) {
      Add(names.prefix + "_", Number::kSchema);
    } else if (take("{table}")) {
      names.own.empty() ? Add(kTablePrefix, Number::kTable) : AddOwnNames(names.own, open_quote);
    } else if (take("{value}")) {
      Add("", Number::kValue);
    } else {
      if (!tail_.ends_with('\\')) open_quote = OpenQuoteAfter(open_quote, text.front());
      tail_ += text.front();
      text.remove_prefix(text.starts_with("{{") ? 2 : 1);
    }
  }
  max_size_ += tail_.size();
}

void SqlTemplate::Add(std::string_view stem, Number number) {
  pieces_.push_back({std::exchange(tail_, "").append(stem), number});
  max_size_ += pieces_.back().text.size() + kMaxDigits;
}

void SqlTemplate::AddOwnNames(const std::vector<std::string>& names, char open_quote) {
  Add("", Number::kNone);
  size_t longest = 0;
  for (const std::string& name : names) {
    pieces_.back().own_names.push_back(NameWithin(open_quote, name));
    longest = std::max(longest, pieces_.back().own_names.back().size());
  }
  max_size_ += longest;
}

char* SqlTemplate::Write(char* out, uint64_t table, uint64_t value) const {
  for (const Piece& piece : pieces_) {
    out = std::copy(piece.text.begin(), piece.text.end(), out);
    if (piece.then == Number::kNone) {
      const std::string& name = piece.own_names[table % tables_per_schema_];
      out = std::copy(name.begin(), name.end(), out);
      continue;
    }
    uint64_t number = value;
    if (piece.then == Number::kTable) number = table;
    if (piece.then == Number::kSchema) number = table / tables_per_schema_;
    out = std::to_chars(out, out + kMaxDigits, number).ptr;
  }
  return std::copy(tail_.begin(), tail_.end(), out);
}

std::string SqlTemplate::For(uint64_t table, uint64_t value) const {
  return std::string(StatementWriter(*this).For(table, value));
}

}  // namespace mtbench
