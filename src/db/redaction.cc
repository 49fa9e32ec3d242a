#include "mtbench/db/redaction.h"

#include <algorithm>
#include <cctype>

#include "mtbench/base/text.h"
#include "mtbench/sql/tokens.h"

namespace mtbench {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool IsInWord(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80; }

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view each) { return EqualsIgnoreCase(word, each); });
}

struct Lexeme {
  enum class Kind { kGap, kString, kNumber, kOther };

  Kind kind;
  std::string_view text;
};

// Takes the first from `sql`. Unlike a token, it may be a quote or a comment that is left open.
Lexeme TakeLexeme(std::string_view& sql) {
  using enum Lexeme::Kind;
  const auto take = [&](Lexeme::Kind kind, size_t length) {
    const std::string_view text = sql.substr(0, length);
    sql.remove_prefix(text.size());
    return Lexeme{kind, text};
  };
  if (const size_t gap = GapLength(sql)) return take(kGap, gap);
  if (sql[0] == '\'' || sql[0] == '"') return take(kString, QuotedLength(sql));
  if (sql[0] == '`') return take(kOther, QuotedLength(sql));
  if (sql.starts_with("/*"))
    return take(kOther, sql.find_first_not_of("0123456789", sql.find('!') + 1));
  const size_t word = std::find_if_not(sql.begin(), sql.end(), IsInWord) - sql.begin();
  if (std::isdigit(static_cast<unsigned char>(sql[0])) != 0) {
    const size_t number = sql.starts_with("0x") ? word : sql.find_first_not_of("0123456789.beE");
    if (number >= word) return take(kNumber, number);
  }
  return take(kOther, std::max<size_t>(word, 1));
}

std::string_view FirstWordOf(std::string_view sql) {
  while (!sql.empty()) {
    const Lexeme lexeme = TakeLexeme(sql);
    if (lexeme.kind == Lexeme::Kind::kOther && IsInWord(lexeme.text[0])) return lexeme.text;
  }
  return "";
}

// Which literals of a statement are no data.
struct Shown {
  static Shown In(std::string_view sql) {
    const std::string_view verb = FirstWordOf(sql);
    const bool is_setting = IsOneOf(verb, {"SET"}) && !Contains(ReplaceAll(sql, "@@", ""), "@") &&
                            !Contains(ToLower(sql), "password") &&
                            !Contains(ToLower(sql), "statement ");
    if (is_setting || IsOneOf(verb, {"SHOW", "KILL"})) return {true, true};
    return {.numbers = IsOneOf(verb, {"CREATE", "ALTER", "DROP"})};
  }

  bool strings = false;
  bool numbers = false;
};

// Where the rows or the credentials of a statement begin. One stray quote among them would turn
// the values that follow into words, so nothing of them is shown.
size_t StartOfData(std::string_view sql) {
  for (std::string_view rest = sql; !rest.empty();) {
    const std::string_view word = TakeLexeme(rest).text;
    const bool has_rows = IsOneOf(word, {"VALUES", "VALUE"}) && Trim(rest).starts_with('(');
    if (has_rows || IsOneOf(word, {"IDENTIFIED"})) return sql.size() - rest.size();
  }
  return kNowhere;
}

std::string WithoutLiterals(std::string_view sql, Shown shown) {
  using enum Lexeme::Kind;
  constexpr size_t kLongest = 300;
  std::string text;
  while (!sql.empty() && text.size() <= kLongest) {
    const auto [kind, piece] = TakeLexeme(sql);
    if (kind == kGap) {
      if (!text.empty() && !text.ends_with(' ')) text += ' ';
    } else {
      const bool is_data =
          (kind == kString && !shown.strings) || (kind == kNumber && !shown.numbers);
      text += is_data ? "?" : piece;
    }
  }
  return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

// The last word, or the @ of an account.
std::string_view LastWordOf(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" :(") + 1);
  return text.ends_with('@') ? "@" : text.substr(text.rfind(' ') + 1);
}

bool IntroducesName(std::string_view word) {
  return IsOneOf(
      word,
      {"table",    "tables",     "column",    "field",     "key",     "index",    "constraint",
       "database", "schema",     "view",      "trigger",   "event",   "function", "procedure",
       "routine",  "tablespace", "file",      "directory", "engine",  "variable", "collation",
       "set",      "plugin",     "partition", "user",      "definer", "host",     "for",
       "rmdir",    "operation",  "@"});
}

// The server does not escape the quotes in a value, so only what follows it shows where it ends.
size_t EndOfValue(std::string_view rest) {
  for (const char* sequel : {"' for key ", "' for column ", "' for function ", "' at line "}) {
    if (const size_t end = rest.rfind(sequel); end != kNowhere) return end;
  }
  return rest.rfind('\'');
}

}  // namespace

std::string RedactStatement(std::string_view sql) {
  const size_t data = StartOfData(sql);
  const std::string text = WithoutLiterals(sql.substr(0, data), Shown::In(sql));
  return data == kNowhere || text.ends_with("...") ? text : text + " ...";
}

// Whatever is in quotes is taken for a value, unless the word before it says that it is a name.
std::string RedactMessage(std::string_view message, std::string_view sql) {
  constexpr std::string_view kUnquotedValue = "no partition for value ";
  if (const size_t at = message.find(kUnquotedValue); at != kNowhere)
    return std::string(message.substr(0, at + kUnquotedValue.size())) + "?";

  std::string text;
  for (size_t quote = 0; (quote = message.find('\'')) != kNowhere;) {
    text += message.substr(0, quote);
    message.remove_prefix(quote + 1);
    const bool is_apostrophe = !text.empty() && IsInWord(text.back());
    const std::string word(LastWordOf(text));
    text += '\'';
    if (is_apostrophe) continue;
    const bool is_name = IntroducesName(word);
    const size_t end = is_name ? message.find('\'') : EndOfValue(message);
    if (is_name) {
      text += message.substr(0, end);
    } else if (word == "near" && !sql.empty() && StartOfData(sql) == kNowhere) {
      text += WithoutLiterals(message.substr(0, end), Shown::In(sql));
    } else {
      text += "...";
    }
    if (end == kNowhere) return text;
    text += '\'';
    message.remove_prefix(end + 1);
  }
  return text.append(message);
}

std::string RedactSignal(std::string_view message, std::string_view sql) {
  constexpr size_t kShortestTelling = 3;
  std::string text(message);
  while (!sql.empty()) {
    auto [kind, value] = TakeLexeme(sql);
    if (kind == Lexeme::Kind::kString) {
      value = value.substr(1, value.size() - 2);
    } else if (kind != Lexeme::Kind::kNumber) {
      continue;
    }
    const std::string plain = ReplaceAll(ReplaceAll(value, "''", "'"), "\\", "");
    if (plain.size() >= kShortestTelling) text = ReplaceAll(text, plain, "?");
  }
  return text;
}

}  // namespace mtbench
