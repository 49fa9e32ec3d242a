#pragma once

#include "mtbench/db/connection.h"

namespace mtbench {

// The values that a column gets, as SQL, each with a number below `count`.
struct Values {
  static Values OneOf(Strings choices);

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
  Strings choices{};
  uint64_t spread = 1;   // How many of them a column uses that is in no key.
  uint64_t longest = 0;  // If so many characters are more than the letters, words follow those.
  Strings named{};       // Whole literals, which take the place of the first values.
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
  Strings parent_columns;
};

// What must be known of a table to make rows for it.
struct TableModel {
  // A kept catalog must go on getting the rows that it has. Version 1 spreads children evenly.
  static constexpr int kGeneratorVersion = 2;

  std::string name;
  std::vector<Column> columns{};
  std::vector<std::vector<size_t>> keys{};  // The unique ones; the primary key is the first.
  std::vector<ForeignKey> foreign_keys{};
  Strings fed_by{};         // The tables whose triggers insert into it.
  std::string indexable{};  // What one more index could be on, as SQL. Empty if nothing.
  // What follows SET in an UPDATE that changes a row, and changes it back if it is run again.
  std::string reversible{};
  int generator_version = kGeneratorVersion;

  // What trying its rows has shown.
  std::string obstacle{};           // Why it takes no generated row, if so.
  uint64_t most_rows = UINT64_MAX;  // That its conditions allow.
  bool takes_inserts = true;        // Beyond the rows that are loaded.
  bool is_found_by_key = true;      // A trigger may change the key.
};

// A model of a table that exists, which has not been tried. Only reads.
TableModel DescribeTable(Connection& connection, const std::string& schema,
                         const std::string& table);

// Turns the index of a row into the number of a value, or into the index of its parent. The
// columns of a key are the digits of the index, so no two rows below their product agree in all.
struct Digit {
  uint64_t Of(uint64_t index) const;

  uint64_t radix = 1;
  uint64_t divisor = 1;
  uint64_t first_radix = 1;  // Each later digit runs along with the first, so that all vary early.
  uint64_t shift = 0;
  std::optional<uint64_t> salt{};  // Scatters the values of a column that is in no key.
  uint64_t favourites = 0;         // Half of the scattered rows get one of the first so many.
  bool is_skewed = false;          // If so, an eighth of the values get half of the rows.
};

// The rows of one table. Each follows from its index.
struct TableRows {
  enum class Counter { kExplicit, kByServer };

  // One column's part of a row.
  struct Cell {
    uint64_t NumberFor(uint64_t index) const;

    std::string name;  // Quoted.
    Values values;
    std::vector<Digit> path{};  // Through the parents, if it is in a foreign key.
    bool is_counter = false;
    bool is_in_first_key = false;
  };

  bool can_be_filled() const { return obstacle.empty(); }
  std::string ColumnList() const;  // "(`a`,`b`)"
  size_t max_size() const;
  // Writes "(1,'a')" in at most max_size() bytes, and returns their end. Allocates nothing.
  char* Write(char* out, uint64_t index, Counter counter) const;
  std::string For(uint64_t index, Counter counter = Counter::kExplicit) const;
  // What follows the table's name in a select of one row: the first, if a key finds that.
  std::string FindFirst() const;

  std::vector<Cell> cells;
  std::string obstacle;
  uint64_t loaded = 0;          // The rows below this index are those that children refer to.
  uint64_t capacity = 0;        // The rows below this one are distinct.
  uint64_t first_inserted = 0;  // Single inserts start here, and leave room for a larger load.
  bool takes_inserts = false;
  bool is_keyed_by_counter = false;  // If so, the server keeps inserted rows distinct.
  bool precedes_parent = false;      // In a circle of foreign keys.
  bool is_wanted = false;            // Whether rows were asked for it, or for a descendant.
};

// How many rows to generate for the tables of a schema.
struct RowCounts {
  bool operator==(const RowCounts&) const = default;

  bool any() const { return each > 0 || !by_table.empty(); }
  uint64_t For(std::string_view table) const;
  // For every table, the higher of the two.
  RowCounts AtLeast(const RowCounts& other) const;
  std::string Text() const;  // As --tenant-rows takes it.
  std::string InWords() const;

  uint64_t each = 0;                           // For those that are not named.
  std::map<std::string, uint64_t> by_table{};  // Names are in lower case.
};

// Rows for all tables of a schema, with parents that exist. Pure.
struct RowPlan {
  // Each table gets its count, and at least one, if its keys allow that. Keys do not depend on the
  // seed.
  RowPlan(const std::vector<TableModel>& models, const RowCounts& rows, uint64_t seed);

  std::vector<TableRows> tables;  // As the models.
  std::vector<size_t> order;      // Parents come first.
};

struct TemplateTable;

// The values that some columns have in rows that exist. A row's index, below `rows`, gives them.
struct KeySet {
  // In the generated rows. Nothing if these leave one of the columns out, or NULL.
  static std::optional<KeySet> OfGenerated(const TableModel& model, const TableRows& generated,
                                           const std::vector<size_t>& places);
  // In the INSERTs of the tenant's script. Nothing if there are none.
  static std::optional<KeySet> OfOwn(const TableModel& model, const TemplateTable& table,
                                     const std::vector<size_t>& places);
  // In the table's original, which lies in `schema`: a random sample, if they are very many.
  static std::optional<KeySet> OfOriginal(Connection& connection, const std::string& schema,
                                          const TableModel& model, const TemplateTable& table,
                                          const std::vector<size_t>& places);
  // One row of zeros.
  static KeySet StandIn(const TableModel& model, const std::vector<size_t>& places);

  std::vector<TableRows::Cell> columns;
  uint64_t rows = 0;
};

}  // namespace mtbench
