#include "mtbench/sql/template.h"

#include "mtbench/sql/statement.h"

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

TableNumbering::TableNumbering(const std::vector<Class>& classes) {
  std::vector<size_t> first_definitions;
  int64_t schemas = 0;
  for (const Class& each : classes) {
    first_definitions.push_back(names_.size());
    Extend(names_, each.names);
    if (each.names.empty()) names_.emplace_back();
    schemas += static_cast<int64_t>(each.share);
  }
  // Each schema goes to the class that is furthest behind its share.
  std::vector<int64_t> behind(classes.size());
  while (std::ssize(cycle_) < schemas) {
    for (size_t i = 0; i < classes.size(); ++i) behind[i] += static_cast<int64_t>(classes[i].share);
    const size_t next = std::ranges::max_element(behind) - behind.begin();
    behind[next] -= schemas;
    cycle_.push_back({cycle_tables_, next, first_definitions[next], classes[next].names.empty()});
    cycle_tables_ += classes[next].tables;
  }
  is_one_series_ = cycle_.size() == 1 && cycle_[0].is_series;
}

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

SqlTemplate::SqlTemplate(const std::string& prefix, std::shared_ptr<const TableNumbering> numbering,
                         std::string_view text)
    : numbering_(std::move(numbering)) {
  const auto take = [&](std::string_view word) {
    const bool found = text.starts_with(word);
    if (found) text.remove_prefix(word.size());
    return found;
  };
  char open_quote = 0;
  while (!text.empty()) {
    if (take("{schema}")) {
      Add(prefix + "_", Number::kSchema);
    } else if (take("{table}")) {
      AddTable(open_quote);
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

void SqlTemplate::AddTable(char open_quote) {
  Add("", Number::kTable);
  size_t longest = 0;
  for (const std::string& name : numbering_->names()) {
    const std::string shown =
        name.empty() ? std::string(kTablePrefix) : NameWithin(open_quote, name);
    pieces_.back().with_names.push_back(pieces_.back().text + shown);
    longest = std::max(longest, shown.size());
  }
  max_size_ += longest;
}

char* SqlTemplate::Write(char* out, uint64_t table, uint64_t value) const {
  if (pieces_.empty()) return std::copy(tail_.begin(), tail_.end(), out);
  const TableNumbering::Place place = numbering_->PlaceOf(table);
  for (const Piece& piece : pieces_) {
    const bool is_table = piece.then == Number::kTable;
    const std::string& text = is_table ? piece.with_names[place.definition] : piece.text;
    out = std::copy(text.begin(), text.end(), out);
    if (is_table && !numbering_->names()[place.definition].empty()) continue;
    uint64_t number = is_table ? table : value;
    if (piece.then == Number::kSchema) number = place.schema;
    out = std::to_chars(out, out + kMaxDigits, number).ptr;
  }
  return std::copy(tail_.begin(), tail_.end(), out);
}

std::string SqlTemplate::For(uint64_t table, uint64_t value) const {
  return std::string(StatementWriter(*this).For(table, value));
}

}  // namespace mtbench
