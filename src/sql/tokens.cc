#include "mtbench/sql/tokens.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"

namespace mtbench {
namespace {

// Text that was copied from a web page has these.
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::string_view kDigits = "0123456789";

bool IsWordByte(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80;
}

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
  for (size_t i = 1; i < sql.size(); ++i) {
    const bool doubled = sql[i] == quote && i + 1 < sql.size() && sql[i + 1] == quote;
    if (doubled || (sql[i] == '\\' && quote != '`')) {
      ++i;
    } else if (sql[i] == quote) {
      return i + 1;
    }
  }
  return kOpenEnded;
}

bool SqlToken::Is(std::string_view word) const { return EqualsIgnoreCase(text, word); }

bool SqlToken::IsAny(std::initializer_list<std::string_view> words) const {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) { return Is(word); });
}

bool SqlToken::IsNumber() const {
  return kind == Kind::kReal ||
         (!text.empty() && text.find_first_not_of(kDigits) == std::string_view::npos);
}

std::string SqlToken::Unquoted() const {
  if (kind != Kind::kQuotedName && kind != Kind::kString) return std::string(text);
  return ReplaceAll(text.substr(1, text.size() - 2), std::string(2, text[0]), text.substr(0, 1));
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
    if (length == kOpenEnded) {
      throw UsageError("the quote or comment that opens on line {} is never closed",
                       1 + std::count(sql.begin(), sql.begin() + at, '\n'));
    }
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

}  // namespace mtbench
