#include "mtbench/sql/statement.h"

#include <cctype>

#include "mtbench/base/error.h"
#include "mtbench/sql/template.h"

namespace mtbench {
namespace {

// Text that was copied from a web page has these.
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kEscapeLetters = "0bnrtZ";
constexpr std::string_view kEscapedBytes("\0\b\n\r\t\x1A", kEscapeLetters.size());

// A number with a point or an exponent ends at its last digit, even if a word clings to it. So
// 1.0INTO holds a keyword, while 1INTO is a name.
size_t RealNumberLength(std::string_view sql) {
  if (sql[0] != '.' && !Contains(kDigits, sql.substr(0, 1))) return 0;
  double value = 0;
  const size_t length =
      std::from_chars(sql.data(), sql.data() + sql.size(), value).ptr - sql.data();
  return sql.find_first_not_of(kDigits) < length ? length : 0;
}

// `touched` is the token before it, if nothing stands between them.
std::pair<SqlToken::Kind, size_t> MeasureToken(std::string_view sql, const SqlToken* touched) {
  using Kind = SqlToken::Kind;
  const bool is_in_name =
      touched != nullptr && (touched->kind == Kind::kWord || touched->IsAny({".", "@"}));
  if (const size_t length = is_in_name ? 0 : RealNumberLength(sql)) return {Kind::kReal, length};
  if (sql.starts_with("\\N")) return {Kind::kSymbol, 2};  // NULL, but for MySQL 8 and later.
  if (sql[0] == '`') return {Kind::kQuotedName, QuotedLength(sql)};
  if (sql[0] == '\'' || sql[0] == '"') return {Kind::kString, QuotedLength(sql)};
  if (sql.starts_with("*/")) return {Kind::kVersionMark, 2};
  if (sql.starts_with("/*")) {
    const size_t end = sql.find_first_not_of(kDigits, sql.find('!') + 1);
    return {Kind::kVersionMark, std::min(end, sql.size())};
  }
  if (!IsWordByte(sql[0])) return {Kind::kSymbol, 1};
  const std::string_view word(sql.begin(), std::find_if_not(sql.begin(), sql.end(), IsWordByte));
  return {Kind::kWord, std::min(word.size(), word.find(kNoBreakSpace))};
}

// Past an account in any spelling: `a`@`b`, a@10.0.0.1, CURRENT_USER(), a role.
size_t EndOfAccount(const Statement& statement, size_t at) {
  ++at;
  if (statement.Skip(at, {"(", ")"}) || !statement.Skip(at, {"@"})) return at;
  if (statement[at].kind != SqlToken::Kind::kWord) return at + 1;
  while (at < statement.size() && !statement[at].after_space) ++at;
  return at;
}

size_t SkipModifiers(const Statement& statement, size_t at, Subject& subject) {
  while (true) {
    if (const size_t start = at; statement.Skip(at, {"DEFINER", "="})) {
      subject.definer = start;
      subject.definer_end = at = EndOfAccount(statement, at);
    } else if (statement.Skip(at, {"TEMPORARY"})) {
      subject.is_temporary = true;
    } else if (statement.Skip(at, {"ALGORITHM", "="}) || statement.Skip(at, {"SQL", "SECURITY"}) ||
               statement[at].IsAny({"OR", "REPLACE", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR",
                                    "ONLINE", "OFFLINE", "IGNORE", "AGGREGATE"})) {
      ++at;
    } else {
      return at;
    }
  }
}

std::optional<ObjectKind> KindNamedBy(const SqlToken& token) {
  if (token.Is("SCHEMA")) return ObjectKind::kSchema;
  return token.Is("TABLES") ? ObjectKind::kTable : kObjectKinds.Find(token.text);
}

// Calls `visit` with the first token and the end of each item in the parentheses at `open`.
template <typename Visit>
void ForEachItem(const Statement& statement, size_t open, const Visit& visit) {
  for (size_t end = open; end < statement.size() && !statement[end].Is(")");) {
    const size_t first = end + 1;
    end = statement.Find(first, {",", ")"});
    visit(first, end);
  }
}

// Adds the places of an option's values, in the CREATE or ALTER TABLE whose name ends at `at`.
void AddTableOptions(const Statement& statement, size_t at, std::string_view option,
                     std::vector<size_t>& places) {
  const size_t first = at;
  bool in_partitions = false;
  for (int depth = 0; at < statement.size() && !statement[at].Is(";"); ++at) {
    if (depth == 0 && statement.IsKeyword(at, {"SELECT"})) return;
    depth += static_cast<int>(statement[at].Is("(")) - static_cast<int>(statement[at].Is(")"));
    in_partitions = in_partitions || statement.IsKeyword(at, {"PARTITION"});
    const bool is_column =
        statement.IsKeyword(at - 1, {"ADD", "COLUMN", "MODIFY", "CHANGE", "DROP", "ALTER", "AFTER",
                                     "TO", "KEY", "INDEX", "CONSTRAINT", "EXISTS", "BY", "("}) ||
        statement[at - 2].Is("CHANGE");
    const size_t value = at + (statement[at + 1].Is("=") ? 2 : 1);
    if ((depth == 0 || in_partitions) && (at == first || !is_column) &&
        statement.IsKeyword(at, {option}) && statement[value].kind != SqlToken::Kind::kSymbol)
      places.push_back(value);
  }
}

// Takes an option out wherever it stands, and gives its first value.
std::string TakeOption(Statement& statement, std::string_view option) {
  const std::vector<size_t> values = FindTableOptions(statement, option);
  for (const size_t value : values)
    statement.Replace(value - (statement[value - 1].Is("=") ? 2 : 1), value + 1, "");
  return values.empty() ? "" : statement[values.front()].Unquoted();
}

TableText TakeApart(Statement& statement, size_t open) {
  if (!statement[open].Is("(")) return {};
  const size_t end = statement.Find(open + 1, {")"}) + 1;
  TakeOption(statement, "TABLESPACE");
  const std::string engine = TakeOption(statement, "ENGINE");
  return {statement.AsTemplate(open, end), engine, std::string(Trim(statement.AsTemplate(end)))};
}

}  // namespace

size_t GapLength(std::string_view sql) {
  if (std::isspace(static_cast<unsigned char>(sql[0])) != 0) return 1;
  if (sql.starts_with(kNoBreakSpace)) return kNoBreakSpace.size();
  const bool dashes = sql.starts_with("--") && Trim(sql.substr(2, 1)).empty();
  if (dashes || sql[0] == '#') return std::min(sql.find('\n'), sql.size());
  if (!sql.starts_with("/*") || sql.starts_with("/*!") || sql.starts_with("/*M!")) return 0;
  const size_t end = sql.find("*/", 2);
  return end == kOpenEnded ? kOpenEnded : end + 2;
}

size_t QuotedLength(std::string_view sql) {
  const char quote = sql[0];
  const char escape = quote == '`' ? quote : '\\';
  for (size_t i = 1; i < sql.size(); ++i) {
    if (sql[i] != quote && sql[i] != escape) [[likely]]
      continue;
    if (sql[i] == quote && (i + 1 == sql.size() || sql[i + 1] != quote)) return i + 1;
    ++i;
  }
  return kOpenEnded;
}

bool SqlToken::IsNumber() const {
  return kind == Kind::kReal ||
         (!text.empty() && text.find_first_not_of(kDigits) == std::string_view::npos);
}

std::string SqlToken::Unquoted() const {
  if (kind != Kind::kQuotedName && kind != Kind::kString) return std::string(text);
  return ReplaceAll(text.substr(1, text.size() - 2), std::string(2, text[0]), text.substr(0, 1));
}

std::string SqlToken::Unescaped() const {
  std::string value;
  for (size_t at = 1; at + 1 < text.size(); ++at) {
    const bool is_escaped = text[at] == '\\';
    if (is_escaped || text[at] == text[0]) ++at;
    if (is_escaped && (text[at] == '%' || text[at] == '_')) value += '\\';
    const size_t letter = is_escaped ? kEscapeLetters.find(text[at]) : kOpenEnded;
    value += letter == kOpenEnded ? text[at] : kEscapedBytes[letter];
  }
  return value;
}

std::string QuoteName(std::string_view name) { return "`" + ReplaceAll(name, "`", "``") + "`"; }

std::string QuoteText(std::string_view text) {
  return "'" + ReplaceAll(ReplaceAll(text, R"(\)", R"(\\)"), "'", "''") + "'";
}

std::string QuoteBytes(std::string_view bytes) {
  std::string literal = "X'";
  for (const unsigned char byte : bytes)
    fmt::format_to(std::back_inserter(literal), "{:02x}", byte);
  return literal + "'";
}

std::string QuoteValue(std::string_view bytes) {
  if (!IsUtf8(bytes)) return QuoteBytes(bytes);
  std::string literal = "'";
  literal.reserve(bytes.size() + 2);
  for (const char byte : bytes) {
    const size_t letter = byte >= ' ' ? kOpenEnded : kEscapedBytes.find(byte);
    if (letter != kOpenEnded || byte == '\\' || byte == '\'') literal += '\\';
    literal += letter == kOpenEnded ? byte : kEscapeLetters[letter];
  }
  return literal += '\'';
}

bool StandsForSchema(const Statement& statement, size_t at) {
  if (statement[at].kind == SqlToken::Kind::kString)
    return statement[at - 1].Is("=") && ToLower(statement[at - 2].Unquoted()).ends_with("_schema");
  return statement[0].Is("SHOW") && statement[at - 1].IsAny({"FROM", "IN"}) &&
         (statement.Has({"TABLES", "STATUS"}) || statement[at - 3].IsAny({"FROM", "IN"}));
}

std::vector<SqlToken> TokenizeSql(std::string_view sql) {
  std::vector<SqlToken> tokens;
  bool after_space = false;
  for (size_t at = 0; at < sql.size();) {
    size_t length = GapLength(sql.substr(at));
    const bool gap = length != 0;
    if (!gap) {
      const auto [kind, token_length] =
          MeasureToken(sql.substr(at), after_space || tokens.empty() ? nullptr : &tokens.back());
      length = token_length;
      tokens.push_back({kind, sql.substr(at, length), after_space});
    }
    if (length == kOpenEnded)
      throw UsageError("the quote or comment that opens on line {} is never closed",
                       1 + std::count(sql.begin(), sql.begin() + at, '\n'));
    after_space = gap;
    at += length;
  }
  return tokens;
}

std::string JoinTokens(const std::vector<SqlToken>& tokens) {
  std::string sql;
  for (const SqlToken& token : tokens) {
    if (token.after_space && !sql.empty()) sql += ' ';
    sql += token.text;
  }
  return sql;
}

bool IsProgram(ObjectKind kind) {
  return kind >= ObjectKind::kFunction && kind != ObjectKind::kView;
}

const SqlToken& Statement::operator[](size_t at) const {
  static constexpr SqlToken kNothing{SqlToken::Kind::kSymbol, "", true};
  return at < size() ? tokens_[at] : kNothing;
}

bool Statement::IsKeyword(size_t at, std::initializer_list<std::string_view> words) const {
  const SqlToken& token = (*this)[at];
  if (!token.IsAny(words)) return false;
  return token.kind != SqlToken::Kind::kWord || token.after_space ||
         !(*this)[at - 1].IsAny({".", "@"});
}

bool Statement::Skip(size_t& at, std::initializer_list<std::string_view> words) const {
  size_t next = at;
  for (const std::string_view word : words) {
    if (!(*this)[next++].Is(word)) return false;
  }
  at = next;
  return true;
}

size_t Statement::Find(size_t at, std::initializer_list<std::string_view> words) const {
  for (int depth = 0; at < size(); ++at) {
    if (depth == 0 && IsKeyword(at, words)) return at;
    depth += static_cast<int>(tokens_[at].Is("(")) - static_cast<int>(tokens_[at].Is(")"));
  }
  return size();
}

std::string_view Statement::Text(size_t first, size_t end) const {
  end = std::min(end, size());
  if (first >= end) return {};
  return {tokens_[first].text.begin(), tokens_[end - 1].text.end()};
}

std::string Statement::AsTemplate(size_t first, size_t end) const {
  const std::string_view whole = Text(first, end);
  const char* done = whole.data();
  std::string text;
  for (auto edit = edits_.lower_bound(first); edit != edits_.end() && edit->second.end <= end;
       edit = edits_.lower_bound(edit->second.end)) {
    const std::string_view replaced = Text(edit->first, edit->second.end);
    text += EscapeTemplate({done, replaced.data()}) + edit->second.text;
    done = replaced.data() + replaced.size();
  }
  return text + EscapeTemplate({done, whole.data() + whole.size()});
}

bool SetsMoreThanItsSession(const Statement& statement) {
  if (statement[1].IsAny({"PASSWORD", "DEFAULT"})) return true;
  for (size_t comma = 0; comma < statement.size(); comma = statement.Find(comma + 1, {","})) {
    size_t at = comma + 1;
    statement.Skip(at, {"@", "@"});
    if (statement[at].IsAny({"SESSION", "LOCAL"})) at += statement[at + 1].Is(".") ? 2 : 1;
    if (statement[at].IsAny({"GLOBAL", "PERSIST", "PERSIST_ONLY", "sql_log_bin"})) return true;
  }
  return false;
}

std::optional<Subject> Subject::Of(const Statement& statement, size_t first) {
  first = statement.VerbPlace(first);
  if (!statement[first].IsAny({"CREATE", "ALTER", "DROP"})) return std::nullopt;
  Subject subject;
  size_t at = SkipModifiers(statement, first + 1, subject);
  const std::optional<ObjectKind> kind = KindNamedBy(statement[at++]);
  if (!kind) return std::nullopt;
  if (!statement.Skip(at, {"IF", "NOT", "EXISTS"})) statement.Skip(at, {"IF", "EXISTS"});
  subject.name = at;
  if (statement[at + 1].Is(".")) {
    subject.schema = statement[at].Unquoted();
    at += 2;
  }
  subject.object = {*kind, statement[at].Unquoted()};
  subject.name_end = at + 1;
  return subject;
}

void Subject::RemoveDefiner(Statement& statement) const {
  if (definer_end > definer && definer_end <= statement.size())
    statement.Replace(definer, definer_end, " ");
}

void Subject::DisableEvent(Statement& statement) const {
  if (object.kind != ObjectKind::kEvent) return;
  const size_t status = statement.Find(name_end, {"ENABLE", "DISABLE", "COMMENT", "DO"});
  if (status == statement.size() || statement[status].Is("DISABLE")) return;
  const std::string_view word = statement[status].Is("ENABLE") ? "" : statement[status].text;
  statement.Replace(status, status + 1, std::string(Trim("DISABLE " + std::string(word))));
}

std::vector<size_t> FindTableOptions(const Statement& statement, std::string_view option) {
  std::vector<size_t> places;
  for (size_t at = 0; at < statement.size(); ++at) {
    const auto subject = Subject::Of(statement, at);
    if (subject && subject->object.kind == ObjectKind::kTable && !statement[at].Is("DROP"))
      AddTableOptions(statement, subject->name_end, option, places);
  }
  return places;
}

bool IsSelfContainedEngine(std::string_view engine) {
  return IsOneOf(engine, {"InnoDB", "MyISAM", "Aria", "MEMORY", "HEAP", "CSV", "ARCHIVE",
                          "BLACKHOLE", "RocksDB", "TokuDB", "Mroonga"});
}

TableText TableText::Of(std::string_view sql) {
  Statement statement(sql);
  return TakeApart(statement, Subject::Of(statement).value().name_end);
}

TableText TableText::ForCopies(std::string_view sql, Strings& lost_parents) {
  Statement statement(sql);
  const Subject subject = Subject::Of(statement).value();
  TakeOption(statement, "AUTO_INCREMENT");
  ForEachItem(statement, subject.name_end, [&](size_t first, size_t end) {
    if (!statement[first].Is("CONSTRAINT")) return;
    const size_t parent = statement.Find(first, {"REFERENCES", ",", ")"}) + 1;
    if (parent < end && statement[parent].Unquoted() != subject.object.name) {
      lost_parents.push_back(statement[parent].Unquoted());
      return statement.Replace(first - 1, end, "");
    }
    statement.Replace(first, first + 2, "");
    if (parent < end) statement.Replace(parent, parent + 1, "{schema}.{table}");
  });
  return TakeApart(statement, subject.name_end);
}

Strings CheckConditionsOf(std::string_view sql) {
  const Statement statement(sql);
  Strings conditions;
  for (size_t at = 0; at < statement.size(); ++at) {
    if (statement.IsKeyword(at, {"PERIOD"}) && statement[at + 1].Is("FOR") &&
        !statement[at + 2].Is("SYSTEM_TIME"))
      conditions.push_back(
          fmt::format("({} < {})", statement[at + 4].text, statement[at + 6].text));
    if (!statement.IsKeyword(at, {"CHECK"})) continue;
    const size_t end = statement.Find(at + 2, {")"}) + 1;
    if (!statement[end + 1].Is("ENFORCED")) conditions.emplace_back(statement.Text(at + 1, end));
  }
  return conditions;
}

bool HaveSameColumns(std::string_view one, std::string_view other) {
  const auto words_of = [](std::string_view list) {
    const Statement statement(list);
    std::vector<std::string_view> words;
    ForEachItem(statement, 0, [&](size_t first, size_t /*end*/) {
      if (statement[first].IsAny({"CONSTRAINT", "FOREIGN", "CHECK", "PRIMARY", "UNIQUE"})) return;
      for (size_t at = first, end = statement.Find(first, {"REFERENCES", ",", ")"}); at < end;
           ++at) {
        if (statement[at].kind != SqlToken::Kind::kVersionMark) words.push_back(statement[at].text);
      }
    });
    return words;
  };
  return words_of(one) == words_of(other);
}

}  // namespace mtbench
