#include "mtbench/base/random.h"
#include "mtbench/catalog/traffic_mix.h"

namespace mtbench {
namespace {

std::string MarkValues(const std::vector<MixStatement::Part>& parts) {
  std::string sql;
  for (const MixStatement::Part& part : parts)
    sql += part.sql + (part.value ? EscapeTemplate(part.value->Marker()) : "");
  return sql;
}

// Whether the columns of a SELECT, from `first` up to `end`, fold all its rows into one.
bool Aggregates(const Statement& statement, size_t first, size_t end) {
  for (size_t at = first; at < end; ++at) {
    if (!statement[at].Is("(")) continue;
    const size_t close = statement.Find(at + 1, {")"});
    if (statement[at + 1].IsAny({"SELECT", "WITH"})) {
      at = close;
    } else if (!statement[close + 1].Is("OVER") &&
               statement[at - 1].IsAny({"COUNT", "SUM", "MIN", "MAX", "AVG", "GROUP_CONCAT",
                                        "JSON_ARRAYAGG", "JSON_OBJECTAGG", "BIT_AND", "BIT_OR",
                                        "BIT_XOR", "STD", "STDDEV", "STDDEV_POP", "STDDEV_SAMP",
                                        "VARIANCE", "VAR_POP", "VAR_SAMP"})) {
      return true;
    }
  }
  return false;
}

// Turns the inside of a literal, in place, into the text that it stands for.
std::string_view WithoutDoubling(char* text, size_t size) {
  char* out = text;
  for (size_t at = 0; at < size; ++at) {
    *out++ = text[at];
    if (text[at] == '\'' || text[at] == '\\') ++at;
  }
  return {text, out};
}

}  // namespace

Literal Literal::Integer(int64_t least) {
  Literal literal;
  literal.least_ = least;
  literal.max_size_ = std::to_string(INT64_MIN).size();
  return literal;
}

Literal Literal::Hex() {
  Literal literal;
  literal.kind_ = Kind::kHex;
  literal.max_size_ = kHexDigits;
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
  values.choices.empty() || !values.before.empty() ? literal.BindSeries(values)
                                                   : literal.BindChoices(values.choices);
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

void Literal::BindChoices(const Strings& choices) {
  const auto are_all = [&](auto test) { return std::ranges::all_of(choices, test); };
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
  if (kind_ == Kind::kColumn && number >= kNewKey) [[unlikely]]
    return fmt::format_to(out, "{}{}{}", cell_.values.before, number - kNewKey, cell_.values.after);
  if (kind_ == Kind::kColumn) return cell_.values.Write(out, cell_.NumberFor(number));
  if (kind_ == Kind::kInteger)
    return std::to_chars(out, out + max_size_, least_ + static_cast<int64_t>(number)).ptr;
  // The odd factor keeps them distinct, and scatters them.
  if (kind_ == Kind::kHex)
    return fmt::format_to(out, "{:08x}", static_cast<uint32_t>((number + 1) * 0x9E3779B1));
  Random random(number, 0);
  *out = '\'';
  out = std::generate_n(out + 1, max_size_ - 2,
                        [&] { return static_cast<char>('a' + random.Below(26)); });
  *out = '\'';
  return out + 1;
}

Parameter Literal::Bind(char*& scratch, uint64_t number) const {
  if (binding_ == Binding::kPlace) return static_cast<int64_t>(cell_.NumberFor(number) + 1);
  char* start = scratch + before_.size();
  scratch = Write(scratch, number);
  const std::string_view text(start, scratch - after_.size());
  if (binding_ == Binding::kQuoted) return WithoutDoubling(start + 1, text.size() - 2);
  const auto integer = binding_ == Binding::kInteger ? ParseNumber<int64_t>(text) : std::nullopt;
  return integer ? Parameter(*integer) : text;
}

bool IsLookup(std::string_view sql) {
  const Statement statement(sql);
  size_t verb = statement.VerbPlace();
  while (statement[verb].Is("(")) ++verb;
  if (statement[verb].IsAny({"WITH", "INSERT", "REPLACE"})) {
    const bool adds = !statement[verb].Is("WITH");
    verb = adds ? statement.Find(verb, {"SELECT"})
                : statement.Find(verb, {"SELECT", "UPDATE", "DELETE"});
  }
  if (statement[verb].IsAny({"UPDATE", "DELETE", "TABLE"})) return true;
  if (!statement[verb].Is("SELECT")) return false;
  const size_t from = statement.Find(verb, {"FROM"});
  if (from == statement.size() || statement[from + 1].Is("DUAL")) return false;
  return statement.Has({"GROUP"}, from) || !Aggregates(statement, verb, from);
}

MixStatement::MixStatement(const CatalogSpec& spec, const std::vector<Part>& parts,
                           StatementRole role, size_t line, std::vector<KeyChange> key_changes)
    : role_(role),
      line_(line),
      is_lookup_(IsLookup(MarkValues(parts))),
      rolls_back_(Statement(MarkValues(parts))[0].Is("ROLLBACK")),
      tail_(spec.Template(parts.back().sql)),
      with_markers_(spec.Template(MarkValues(parts))),
      max_size_(with_markers_.max_size()),
      key_changes_(std::move(key_changes)) {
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
