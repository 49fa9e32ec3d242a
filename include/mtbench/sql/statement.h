#pragma once

#include <map>

#include "mtbench/base/text.h"

namespace mtbench {

struct SqlToken {
  // A whole number is a word. One with a point or an exponent is a real.
  enum class Kind { kWord, kQuotedName, kString, kReal, kSymbol, kVersionMark };

  // Whether this is the given keyword or symbol, in any letter case.
  bool Is(std::string_view word) const { return EqualsIgnoreCase(text, word); }
  bool IsAny(std::initializer_list<std::string_view> words) const { return IsOneOf(text, words); }
  bool IsName() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
  bool IsNumber() const;
  // Without its quotes. A backslash in a string stays as it is.
  std::string Unquoted() const;
  // What a string means to a server. For LIKE's sake, \% and \_ keep their backslash.
  std::string Unescaped() const;

  Kind kind;
  std::string_view text;  // As written, with its quotes. Points into the source.
  bool after_space;
};

inline constexpr size_t kOpenEnded = std::string_view::npos;

// How much white space or comment `sql` starts with; or how long the quoted text is that it starts
// with. Either may be kOpenEnded.
size_t GapLength(std::string_view sql);
size_t QuotedLength(std::string_view sql);

inline bool StartsWithQuote(std::string_view sql) {
  return sql.starts_with('\'') || sql.starts_with('"') || sql.starts_with('`');
}
inline bool IsWordByte(unsigned char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || c >= 0x80;
}

// Splits SQL as a server would. Comments are dropped, but the inside of a versioned comment such as
// /*!50100 ... */ is code, between two version marks. Throws UsageError for what is left open.
std::vector<SqlToken> TokenizeSql(std::string_view sql);

std::string QuoteName(std::string_view name);
// A string literal, for any session without NO_BACKSLASH_ESCAPES.
std::string QuoteText(std::string_view text);
std::string QuoteBytes(std::string_view bytes);  // For any session.
// For a file: one line of UTF-8, whatever the bytes are.
std::string QuoteValue(std::string_view bytes);

// The tokens as one line of SQL.
std::string JoinTokens(const std::vector<SqlToken>& tokens);

// In the order in which they can be made.
enum class ObjectKind {
  kSchema,
  kSequence,
  kTable,
  kIndex,
  kFunction,
  kProcedure,
  kView,
  kTrigger,
  kEvent
};

inline constexpr Choices<ObjectKind, 9> kObjectKinds{{"DATABASE", "SEQUENCE", "TABLE", "INDEX",
                                                      "FUNCTION", "PROCEDURE", "VIEW", "TRIGGER",
                                                      "EVENT"}};

// Whether an object of this kind holds statements.
bool IsProgram(ObjectKind kind);

// Something in a schema.
struct SchemaObject {
  ObjectKind kind = ObjectKind::kTable;
  std::string name;

  bool operator==(const SchemaObject&) const = default;
};

// The tokens of one statement, and changes to some of them. Borrows the text.
class Statement {
 public:
  explicit Statement(std::string_view sql) : sql_(sql), tokens_(TokenizeSql(sql)) {}

  size_t size() const { return tokens_.size(); }
  // Beyond either end there are empty symbols.
  const SqlToken& operator[](size_t at) const;
  // Whether the token may be a keyword: it is not a part of a dotted name or of a variable's.
  bool IsKeyword(size_t at, std::initializer_list<std::string_view> words) const;
  // Moves `at` past `words`, if they stand there.
  bool Skip(size_t& at, std::initializer_list<std::string_view> words) const;
  // The first of `words` from `at` on that is outside parentheses, or else size().
  size_t Find(size_t at, std::initializer_list<std::string_view> words) const;
  bool Has(std::initializer_list<std::string_view> words, size_t from = 0) const {
    return Find(from, words) < size();
  }

  // Where the statement that starts at `first` has its verb: past MariaDB's SET STATEMENT ... FOR.
  size_t VerbPlace(size_t first = 0) const {
    return Skip(first, {"SET", "STATEMENT"}) ? Find(first, {"FOR"}) + 1 : first;
  }

  // As written, from token `first` up to `end`.
  std::string_view Text(size_t first, size_t end) const;

  // Puts `text`, in the form that SqlTemplate reads, in the place of the tokens up to `end`.
  void Replace(size_t first, size_t end, std::string text) {
    edits_[first] = {end, std::move(text)};
  }
  // With the changes, in the form that SqlTemplate reads.
  std::string AsTemplate(size_t first = 0, size_t end = SIZE_MAX) const;

 private:
  struct Edit {
    size_t end;
    std::string text;
  };

  std::string_view sql_;
  std::vector<SqlToken> tokens_;
  std::map<size_t, Edit> edits_;
};

// Whether a SET is about the server or an account. Turning the binary log off counts too, since
// that would leave the server's replicas behind.
bool SetsMoreThanItsSession(const Statement& statement);

// Whether a token is in a schema's place, as in `table_schema = 'shop'` and SHOW TABLES FROM shop.
bool StandsForSchema(const Statement& statement, size_t at);

// What a CREATE, ALTER or DROP is about. Places are those of tokens.
struct Subject {
  // Nothing for another statement, and for another kind of object, such as an account.
  static std::optional<Subject> Of(const Statement& statement, size_t first = 0);

  // The object then belongs to whoever makes it.
  void RemoveDefiner(Statement& statement) const;
  // Keeps the event that the statement makes from ever running. Leaves any other object alone.
  void DisableEvent(Statement& statement) const;

  SchemaObject object;
  std::optional<std::string> schema{};  // If the name is qualified.
  bool is_temporary = false;
  size_t definer = 0;
  size_t definer_end = 0;
  size_t name = 0;
  size_t name_end = 0;
};

// The parts of a CREATE TABLE that has no comments. The SQL is in the form that SqlTemplate reads.
struct TableText {
  // Without its tablespace. A statement without a list of columns gives empty parts.
  static TableText Of(std::string_view sql);

  // For many copies in one schema, of what SHOW CREATE TABLE gives: also without its counter's
  // start, the names of its constraints, and its foreign keys to other tables. Adds those to
  // `lost_parents`.
  static TableText ForCopies(std::string_view sql, Strings& lost_parents);

  std::string columns;  // From the opening parenthesis to the closing one.
  std::string engine;
  std::string options;  // All else that follows.
};

// The places of the values of a table's option, such as ENGINE, wherever the statement has one.
std::vector<size_t> FindTableOptions(const Statement& statement, std::string_view option);

// Whether an engine is known to keep a table's rows in that table's own files.
bool IsSelfContainedEngine(std::string_view engine);

// The conditions of a CREATE TABLE's CHECK constraints and periods.
Strings CheckConditionsOf(std::string_view sql);

// Whether two lists of columns are the same word for word, constraints aside.
bool HaveSameColumns(std::string_view one, std::string_view other);

}  // namespace mtbench
