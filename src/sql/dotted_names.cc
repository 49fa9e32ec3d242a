#include "sql/dotted_names.h"

#include <set>

#include "mtbench/base/error.h"

namespace mtbench {
namespace {

constexpr size_t kMaxNesting = 256;

// Follows a statement just far enough to know where the name of an object may come next.
class NamePlaces {
 public:
  explicit NamePlaces(const Statement& statement) : statement_(statement) {}

  bool expects_object() const { return expects_object_; }
  bool is_within_parentheses() const { return levels_.size() > 1; }

  void Pass(size_t at) {
    const SqlToken& token = statement_[at];
    if (token.Is("(")) return Open(at);
    if (token.Is(")")) return Close();
    if (token.kind != SqlToken::Kind::kWord && !token.IsAny({",", ";", "{"})) {
      expects_object_ = false;
    } else if (StartsList(at)) {
      level().lists_tables = expects_object_ = true;
      level().is_of_rows = !token.IsAny({"TABLE", "DROP"});
    } else if (EndsList(at)) {
      level() = {};
      expects_object_ = false;
    } else if (!(expects_object_ && IsFiller(at))) {
      expects_object_ = IntroducesObject(at);
    }
  }

 private:
  // One level of parentheses.
  struct Level {
    bool lists_tables = false;   // So that another follows each comma.
    bool is_of_rows = false;     // As FROM's is, where ON and LIKE lead into conditions.
    bool from_is_plain = false;  // As in EXTRACT(DAY FROM t.d).
  };

  Level& level() { return levels_.back(); }
  bool Is(size_t at, std::initializer_list<std::string_view> words) const {
    return statement_.IsKeyword(at, words);
  }

  void Open(size_t at) {
    if (levels_.size() > kMaxNesting)
      throw UsageError("parentheses nest deeper than {}", kMaxNesting);
    const bool lists = expects_object_ && level().lists_tables && level().is_of_rows &&
                       !Is(at - 1, {"INSERT", "REPLACE", "TRUNCATE", "IF"});
    levels_.push_back(
        {lists, lists, Is(at - 1, {"EXTRACT", "TRIM", "SUBSTRING", "SUBSTR", "MID"})});
    expects_object_ = lists || Is(at - 1, {"NEXTVAL", "LASTVAL", "SETVAL"});
  }

  void Close() {
    if (!is_within_parentheses()) throw UsageError("a parenthesis is closed that was never opened");
    levels_.pop_back();
    expects_object_ = false;
  }

  bool StartsList(size_t at) {
    if (Is(at, {"FROM"})) return !level().from_is_plain;
    if (Is(at, {"UPDATE"})) return !Is(at - 1, {"KEY", "ON", "FOR", "BEFORE", "AFTER"});
    if (Is(at, {"STRAIGHT_JOIN"})) return level().lists_tables;
    return Is(at, {"JOIN", "TABLE", "DROP"});
  }

  bool EndsList(size_t at) const {
    if (Is(at, {"GROUP", "ORDER"})) return !Is(at - 1, {"FOR"});  // Not in an index hint.
    if (Is(at, {"UPDATE"})) return Is(at - 1, {"KEY"});
    return Is(at, {"SELECT", "WHERE", "SET", "HAVING", "LIMIT", "EACH", ";"});
  }

  bool IsFiller(size_t at) const {
    if (Is(at, {"AS"})) return Is(at - 1, {"RENAME"});
    return Is(at, {"IF", "NOT", "EXISTS", "IGNORE", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "{",
                   "OJ"});
  }

  bool IntroducesObject(size_t at) {
    if (Is(at, {",", "USING"})) return level().lists_tables;
    if (Is(at, {"ON"})) return !level().is_of_rows;
    if (Is(at, {"LIKE"})) return (level().lists_tables && !level().is_of_rows) || Is(at - 1, {"("});
    if (Is(at, {"FOR"})) return Is(at - 1, {"VALUE"});
    if (Is(at, {"OF"})) return Is(at - 2, {"ROW"});
    return Is(at, {"INTO", "INSERT", "REPLACE", "REFERENCES", "CALL", "TRUNCATE", "RENAME", "TO",
                   "TABLES", "VIEW", "SEQUENCE", "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"});
  }

  const Statement& statement_;
  std::vector<Level> levels_{1};
  bool expects_object_ = false;
};

// With ANSI_QUOTES, what looks like a string is a name.
bool MayBeName(const SqlToken& token) { return token.IsName() || token.text.starts_with('"'); }

bool StartsDottedName(const Statement& statement, size_t at) {
  if (!statement[at + 1].Is(".") || !MayBeName(statement[at])) return false;
  const bool continues = statement[at - 1].Is(".") && MayBeName(statement[at - 2]);
  const bool is_variable = statement[at - 1].Is("@") && !statement[at].after_space;
  return !continues && !is_variable;
}

// A table or an alias that a column is qualified with stands by itself somewhere.
std::set<std::string> PlainNames(const Statement& statement) {
  std::set<std::string> names = {"new", "old"};
  for (size_t at = 0; at < statement.size(); ++at) {
    if (MayBeName(statement[at]) && !statement[at + 1].Is("."))
      names.insert(ToLower(statement[at].Unquoted()));
  }
  return names;
}

}  // namespace

std::vector<size_t> FindSchemaNames(const Statement& statement) {
  std::vector<size_t> names;
  std::set<std::string> plain;
  NamePlaces places(statement);
  for (size_t at = 0; at < statement.size(); places.Pass(at++)) {
    if (!StartsDottedName(statement, at)) continue;
    if (plain.empty()) plain = PlainNames(statement);
    if (places.expects_object() || statement[at + 3].IsAny({".", "("}) ||
        !plain.contains(ToLower(statement[at].Unquoted()))) {
      names.push_back(at);
    }
  }
  if (places.is_within_parentheses())
    throw UsageError("a parenthesis is never closed; is the statement cut off?");
  return names;
}

}  // namespace mtbench
