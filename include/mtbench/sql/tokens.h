#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mtbench {

struct SqlToken {
  enum class Kind { kWord, kQuotedName, kString, kSymbol, kVersionMark };

  // Whether this is the given keyword or symbol, in any letter case.
  bool Is(std::string_view word) const;
  bool IsAny(std::initializer_list<std::string_view> words) const;
  bool IsName() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }

  Kind kind;
  std::string_view text;  // As written, with its quotes. Points into the source.
  bool after_space;
};

// Splits SQL as a server would. Comments are dropped, but the inside of a versioned comment such as
// /*!50100 ... */ is code, between two version marks. Throws UsageError for what is left open.
std::vector<SqlToken> TokenizeSql(std::string_view sql);

// The tokens as one line of SQL.
std::string JoinTokens(const std::vector<SqlToken>& tokens);

}  // namespace mtbench
