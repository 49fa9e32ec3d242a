#include "mtbench/catalog/literal.h"

#include <algorithm>
#include <charconv>

#include "mtbench/base/random.h"
#include "mtbench/base/text.h"

namespace mtbench {

Literal Literal::Integer(int64_t least) {
  Literal literal;
  literal.least_ = least;
  literal.max_size_ = std::to_string(INT64_MIN).size();
  return literal;
}

Literal Literal::Letters(size_t length) {
  Literal literal;
  literal.kind_ = Kind::kLetters;
  literal.binding_ = Binding::kQuoted;
  literal.max_size_ = length + 2;
  return literal;
}

Literal Literal::Column(TableRows::Cell cell) {
  Literal literal;
  literal.kind_ = Kind::kColumn;
  literal.max_size_ = cell.values.max_size();
  const Values& values = cell.values;
  values.choices.empty() ? literal.BindSeries(values) : literal.BindChoices(values.choices);
  literal.cell_ = std::move(cell);
  return literal;
}

void Literal::BindSeries(const Values& values) {
  if (const size_t quote = values.before.find('\''); quote != std::string::npos) {
    binding_ = Binding::kQuoted;
    before_ = values.before.substr(0, quote);
    after_ = values.after.substr(values.after.find('\'') + 1);
  } else if (values.before.ends_with('.')) {
    binding_ = Binding::kBare;
  } else {
    before_ = values.before;
    after_ = values.after;
  }
}

void Literal::BindChoices(const std::vector<std::string>& choices) {
  const auto are_all = [&](auto test) { return std::all_of(choices.begin(), choices.end(), test); };
  if (are_all([](const std::string& sql) { return ParseNumber<int64_t>(sql).has_value(); })) return;
  const bool are_plain_text = are_all([](const std::string& sql) {
    return sql.starts_with('\'') && sql.find_first_of("'\\", 1) == sql.size() - 1;
  });
  binding_ = are_plain_text ? Binding::kQuoted : Binding::kPlace;
  if (are_plain_text) return;
  before_ = "ELT(";
  after_ = "," + Join(choices, ",") + ")";
}

char* Literal::Write(char* out, uint64_t number) const {
  if (kind_ == Kind::kColumn) return cell_.values.Write(out, cell_.NumberFor(number));
  if (kind_ == Kind::kInteger)
    return std::to_chars(out, out + max_size_, least_ + static_cast<int64_t>(number)).ptr;
  Random random(number, 0);
  *out = '\'';
  out = std::generate_n(out + 1, max_size_ - 2,
                        [&] { return static_cast<char>('a' + random.Below(26)); });
  *out = '\'';
  return out + 1;
}

Parameter Literal::Bind(char*& scratch, uint64_t number) const {
  if (binding_ == Binding::kPlace) return static_cast<int64_t>(cell_.NumberFor(number) + 1);
  const char* start = scratch + before_.size();
  scratch = Write(scratch, number);
  const std::string_view text(start, scratch - after_.size());
  if (binding_ == Binding::kQuoted) return text.substr(1, text.size() - 2);
  const auto integer = binding_ == Binding::kInteger ? ParseNumber<int64_t>(text) : std::nullopt;
  return integer ? Parameter(*integer) : text;
}

}  // namespace mtbench
