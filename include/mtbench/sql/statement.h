#pragma once

#include <map>
#include <optional>
#include <string>

#include "mtbench/base/choices.h"
#include "mtbench/sql/tokens.h"

namespace mtbench {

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
  kEvent,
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
  // Where the statement that starts at `first` has its verb: past MariaDB's SET STATEMENT ... FOR.
  size_t VerbPlace(size_t first = 0) const;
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

}  // namespace mtbench
