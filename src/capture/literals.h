#pragma once

#include "mtbench/db/dialect.h"
#include "mtbench/sql/statement.h"

namespace mtbench {

// What the literals and comments of a statement are to a server. Places are those of tokens.

// For each token, the place of the word before the parentheses that it stands in, or else size().
std::vector<size_t> EnclosingCalls(const Statement& statement);

// The token that leads to a string, past what says how that is encoded.
const SqlToken& LeadOf(const Statement& statement, size_t at);

// Whether a string is looked for within longer values. `call` encloses it.
bool IsSoughtPart(const Statement& statement, size_t at, size_t call);
// Whether it is plainly in the server's own words, as a date's format and a character set are.
bool IsSyntax(const Statement& statement, size_t at, size_t call);

inline constexpr std::string_view kPathSigns = "$.[]\"*";
bool IsJsonPath(std::string_view text);

// Whether it is the name of an optimizer hint, such as NO_INDEX.
bool IsHintWord(std::string_view word);

// Without the versioned comments that such a server passes over.
std::string WithoutIdleComments(Statement statement, const Dialect& dialect);

// Changes each run of characters that are none of the `separators`.
template <typename Change>
std::string ChangeRuns(std::string_view text, std::string_view separators, const Change& change) {
  std::string changed;
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = std::min(text.find_first_of(separators), text.size());
    changed +=
        length > 0 ? change(text.substr(0, length)) : std::string(text.substr(0, length = 1));
  }
  return changed;
}

Strings RunsOf(std::string_view text, std::string_view separators);

}  // namespace mtbench
