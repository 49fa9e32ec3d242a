#pragma once

#include "mtbench/db/connection.h"

namespace mtbench {

// The values that a column gets, as SQL, each with a number below `count`.
struct Values {
  static Values OneOf(std::vector<std::string> choices);

  size_t max_size() const;
  // Writes at most max_size() bytes and returns their end. Allocates nothing.
  char* Write(char* out, uint64_t number) const;
  std::string For(uint64_t number) const;

  // Between `before` and `after` stands one of the `choices`; or else the number, in so many
  // `letters`; or else the number plus `first`.
  std::string before{};
  std::string after{};
  uint64_t count = 1;
  uint64_t first = 0;
  uint64_t letters = 0;
  std::vector<std::string> choices{};
  uint64_t spread = 1;  // How many of them a column uses that is in no key.
};

struct Column {
  std::string name;
  Values values;
  bool is_nullable = false;
  bool has_default = false;
  bool is_counter = false;  // AUTO_INCREMENT
  bool is_left_out = false;
  // Whether it is in a condition. Its choices then go with those of the other columns in that.
  bool is_conditioned = false;
};

struct ForeignKey {
  std::vector<size_t> columns;
  std::string parent;
  std::vector<std::string> parent_columns;
};

// What must be known of a table to make rows for it.
struct TableModel {
  std::string name;
  std::vector<Column> columns{};
  std::vector<std::vector<size_t>> keys{};  // The unique ones; the primary key is the first.
  std::vector<ForeignKey> foreign_keys{};
  std::vector<std::string> fed_by{};  // The tables whose triggers insert into it.
  std::string indexable{};            // What one more index could be on, as SQL. Empty if nothing.

  // What a trial has shown.
  std::string obstacle{};           // Why it takes no generated row, if so.
  uint64_t most_rows = UINT64_MAX;  // That its conditions allow.
  bool takes_inserts = true;        // Beyond the rows that are loaded.
  bool is_found_by_key = true;      // A trigger may change the key.
};

// A model of a table that exists, which has not been tried. Only reads.
TableModel DescribeTable(Connection& connection, const std::string& schema,
                         const std::string& table);

}  // namespace mtbench
