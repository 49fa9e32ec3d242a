#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "mtbench/base/lists.h"

namespace mtbench {

inline constexpr std::string_view kTablePrefix = "mt_";

// A catalog's tables are numbered through all its schemas. This says in which schema each lies, and
// which definition it has. Definitions are numbered through all classes of schemas. Immutable.
class TableNumbering {
 public:
  struct Class {
    uint64_t tables = 1;  // In each of its schemas.
    // None for a series: tables with one definition, of which table i is called mt_<i>.
    Strings names{};
    uint64_t share = 1;  // Of the schemas.
  };
  struct Place {
    uint64_t schema;
    size_t definition;
    size_t tenant_class;
  };

  // The classes repeat in a cycle. Any first part of it keeps their shares as nearly as it can.
  explicit TableNumbering(const std::vector<Class>& classes);

  // Inline, since timed loops call it.
  Place PlaceOf(uint64_t table) const {
    const uint64_t offset = table % cycle_tables_;
    if (is_one_series_) return {table / cycle_tables_, 0, 0};
    const auto slot = std::upper_bound(cycle_.begin() + 1, cycle_.end(), offset,
                                       [](uint64_t number, const Slot& each) {
                                         return number < each.first_table;
                                       }) -
                      1;
    return {table / cycle_tables_ * cycle_.size() + (slot - cycle_.begin()),
            slot->first_definition + (slot->is_series ? 0 : offset - slot->first_table),
            slot->tenant_class};
  }
  size_t ClassOf(uint64_t schema) const { return cycle_[schema % cycle_.size()].tenant_class; }
  uint64_t FirstTableOf(uint64_t schema) const {
    return schema / cycle_.size() * cycle_tables_ + cycle_[schema % cycle_.size()].first_table;
  }

  uint64_t cycle_schemas() const { return cycle_.size(); }
  uint64_t cycle_tables() const { return cycle_tables_; }
  // For each definition. That of a series is empty.
  const Strings& names() const { return names_; }

 private:
  struct Slot {
    uint64_t first_table;
    size_t tenant_class;
    size_t first_definition;
    bool is_series;
  };

  std::vector<Slot> cycle_;
  uint64_t cycle_tables_ = 0;
  bool is_one_series_ = false;
  Strings names_;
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
  // Schema n is called <prefix>_<n>.
  SqlTemplate(const std::string& prefix, std::shared_ptr<const TableNumbering> numbering,
              std::string_view text);

  size_t max_size() const { return max_size_; }

  // Writes at most max_size() bytes and returns their end. Allocates nothing.
  char* Write(char* out, uint64_t table, uint64_t value) const;

  std::string For(uint64_t table, uint64_t value = 1) const;

 private:
  enum class Number { kSchema, kTable, kValue };
  struct Piece {
    std::string text;
    Number then;
    Strings with_names{};  // For a table: the text and its name, by definition.
  };

  void Add(std::string_view stem, Number number);
  void AddTable(char open_quote);

  std::vector<Piece> pieces_;
  std::string tail_;
  std::shared_ptr<const TableNumbering> numbering_;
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
