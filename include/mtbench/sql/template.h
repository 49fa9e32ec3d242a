#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mtbench {

// Table i of a catalog is `<prefix>_<i / tables_per_schema>.mt_<i>`.
inline constexpr std::string_view kTablePrefix = "mt_";
struct TableNames {
  std::string prefix;
  uint64_t tables_per_schema = 1;
  std::vector<std::string> own{};  // If the tables of each schema have these names instead.
};

// Makes `text` stand for itself in a template.
std::string EscapeTemplate(std::string_view text);

// The statement of a template for a schema that is none of a catalog's.
std::string InSchema(std::string_view sql, std::string_view schema);

// A statement with places for the names of one table of a catalog, {schema} and {table}, and for a
// number, {value}. "{{" is one brace, and any other brace is itself. A table's own name gets the
// quoting that its place needs. Immutable.
class SqlTemplate {
 public:
  SqlTemplate(const TableNames& names, std::string_view text);

  size_t max_size() const { return max_size_; }

  // Writes at most max_size() bytes and returns their end. Allocates nothing.
  char* Write(char* out, uint64_t table, uint64_t value) const;

  std::string For(uint64_t table, uint64_t value = 1) const;

 private:
  enum class Number { kSchema, kTable, kValue, kNone };
  struct Piece {
    std::string text;
    Number then;
    std::vector<std::string> own_names{};  // In place of a number.
  };

  void Add(std::string_view stem, Number number);
  void AddOwnNames(const std::vector<std::string>& names, char open_quote);

  std::vector<Piece> pieces_;
  std::string tail_;
  uint64_t tables_per_schema_;
  size_t max_size_ = 0;
};

// A template, or anything that writes like one, with a buffer of its own. For one thread.
template <typename Sql = SqlTemplate>
class StatementWriter {
 public:
  explicit StatementWriter(Sql sql) : sql_(std::move(sql)), buffer_(sql_.max_size(), ' ') {}

  // Valid until the next call.
  std::string_view For(uint64_t table, uint64_t value = 1) {
    return {buffer_.data(), sql_.Write(buffer_.data(), table, value)};
  }

 private:
  Sql sql_;
  std::string buffer_;
};

}  // namespace mtbench
