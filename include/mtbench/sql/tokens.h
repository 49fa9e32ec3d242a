#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mtbench {

struct SqlToken {
  // A whole number is a word. One with a point or an exponent is a real.
  enum class Kind { kWord, kQuotedName, kString, kReal, kSymbol, kVersionMark };

  // Whether this is the given keyword or symbol, in any letter case.
  bool Is(std::string_view word) const;
  bool IsAny(std::initializer_list<std::string_view> words) const;
  bool IsName() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
  bool IsNumber() const;
  // Without its quotes. A backslash in a string stays as it is.
  std::string Unquoted() const;

  Kind kind;
  std::string_view text;  // As written, with its quotes. Points into the source.
  bool after_space;
};

inline constexpr size_t kOpenEnded = std::string_view::npos;

// How much white space or comment `sql` starts with; or how long the quoted text is that it starts
// with. Either may be kOpenEnded.
size_t GapLength(std::string_view sql);
size_t QuotedLength(std::string_view sql);

// Splits SQL as a server would. Comments are dropped, but the inside of a versioned comment such as
// /*!50100 ... */ is code, between two version marks. Throws UsageError for what is left open.
std::vector<SqlToken> TokenizeSql(std::string_view sql);

std::string QuoteName(std::string_view name);
// A string literal, for any session without NO_BACKSLASH_ESCAPES.
std::string QuoteText(std::string_view text);
std::string QuoteBytes(std::string_view bytes);  // For any session.

// The tokens as one line of SQL.
std::string JoinTokens(const std::vector<SqlToken>& tokens);

}  // namespace mtbench
