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
};

// Makes `text` stand for itself in a template.
std::string EscapeTemplate(std::string_view text);

// A statement with places for the names of one table of a catalog, {schema} and {table}, and for a
// number, {value}. "{{" is one brace, and any other brace is itself. Immutable.
class SqlTemplate {
 public:
  SqlTemplate(const TableNames& names, std::string_view text);

  size_t max_size() const { return max_size_; }

  // Writes at most max_size() bytes and returns their end. Allocates nothing.
  char* Write(char* out, uint64_t table, uint64_t value) const;

  std::string For(uint64_t table, uint64_t value = 1) const;

 private:
  enum class Number { kSchema, kTable, kValue };
  struct Piece {
    std::string text;
    Number then;
  };

  std::vector<Piece> pieces_;
  std::string tail_;
  uint64_t tables_per_schema_;
  size_t max_size_ = 0;
};

// A template with a buffer of its own, for one thread.
class StatementWriter {
 public:
  explicit StatementWriter(SqlTemplate sql) : sql_(std::move(sql)), buffer_(sql_.max_size(), ' ') {}

  // Valid until the next call.
  std::string_view For(uint64_t table, uint64_t value = 1) {
    return {buffer_.data(), sql_.Write(buffer_.data(), table, value)};
  }

 private:
  SqlTemplate sql_;
  std::string buffer_;
};

}  // namespace mtbench
