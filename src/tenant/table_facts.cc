#include "tenant/table_facts.h"

#include <algorithm>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

using Cells = Connection::Row;

uint64_t NumberIn(std::string_view cell) { return ParseNumber<uint64_t>(cell).value_or(0); }

void ReadColumns(Connection& connection, const std::string& where, TableFacts& facts) {
  const std::string sql =
      "SELECT column_name, data_type, column_type, character_maximum_length, numeric_precision, "
      "numeric_scale, is_nullable, column_default IS NOT NULL, extra, generation_expression "
      "/*!80003 , srs_id */ FROM information_schema.columns WHERE " +
      where + " ORDER BY ordinal_position";
  connection.ForEachRow(sql, [&](Cells row) {
    facts.columns.push_back({.name = std::string(row[0]),
                             .is_nullable = row[6] == "YES",
                             .has_default = row[7] == "1",
                             .is_counter = Contains(row[8], "auto_increment"),
                             .is_left_out = !row[9].empty()});
    facts.types.push_back({ToLower(row[1]), std::string(row[2]), NumberIn(row[3]), NumberIn(row[4]),
                           NumberIn(row[5]), row.size() > 10 ? NumberIn(row[10]) : 0});
    // MySQL shows its quotes escaped.
    facts.formulas.push_back(ReplaceAll(row[9], R"(\')", "'"));
  });
}

void ReadIndexes(Connection& connection, const std::string& where, TableFacts& facts) {
  const std::string sql =
      "SELECT index_name, non_unique, index_type, column_name, sub_part FROM "
      "information_schema.statistics WHERE " +
      where + " ORDER BY index_name<>'PRIMARY', index_name, seq_in_index";
  connection.ForEachRow(sql, [&](Cells row) {
    if (facts.indexes.empty() || facts.indexes.back().name != row[0])
      facts.indexes.push_back({std::string(row[0]), row[1] == "0", row[2] == "FULLTEXT"});
    facts.indexes.back().columns.emplace_back(row[3], NumberIn(row[4]));
  });
}

void ReadForeignKeys(Connection& connection, const std::string& where, TableFacts& facts) {
  const std::string sql =
      "SELECT ordinal_position, column_name, referenced_table_name, referenced_column_name FROM "
      "information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND " +
      where + " ORDER BY constraint_name, ordinal_position";
  connection.ForEachRow(sql, [&](Cells row) {
    if (row[0] == "1") facts.foreign_keys.push_back({{}, std::string(row[2]), {}});
    facts.foreign_keys.back().columns.push_back(facts.PlaceOf(row[1]));
    facts.foreign_keys.back().parent_columns.emplace_back(row[3]);
  });
  std::sort(facts.foreign_keys.begin(), facts.foreign_keys.end(),
            [](const ForeignKey& a, const ForeignKey& b) { return a.columns < b.columns; });
}

void ReadPartitions(Connection& connection, const std::string& where, TableFacts& facts) {
  const auto rows = connection.Rows(
      "SELECT partition_method, partition_expression, partition_description FROM "
      "information_schema.partitions WHERE " +
      where + " ORDER BY partition_ordinal_position");
  facts.partitions = std::max<uint64_t>(rows.size(), 1);
  std::vector<std::string> bounds;
  for (const auto& row : rows) {
    if (row[2].starts_with("MAXVALUE") || row[2] == "DEFAULT") return;
    bounds.push_back(row[2]);
  }
  if (rows.empty()) return;
  if (rows[0][0].starts_with("RANGE")) {
    facts.partition_condition = fmt::format("({}) < ({})", rows[0][1], bounds.back());
  } else if (rows[0][0].starts_with("LIST")) {
    facts.partition_condition =
        fmt::format("(({}) IN ({})) IS TRUE", rows[0][1], Join(bounds, ", "));
  }
}

}  // namespace

TableFacts::TableFacts(Connection& connection, const std::string& schema, const std::string& table)
    : name(table) {
  definition = connection.Rows("SHOW CREATE TABLE " + QuoteName(schema) + "." + QuoteName(table))
                   .at(0)
                   .at(1);
  const std::string where =
      fmt::format("table_schema={} AND table_name={}", QuoteText(schema), QuoteText(table));
  ReadColumns(connection, where, *this);
  ReadIndexes(connection, where, *this);
  if (Contains(definition, "FOREIGN KEY")) ReadForeignKeys(connection, where, *this);
  if (Contains(definition, "PARTITION BY")) ReadPartitions(connection, where, *this);
  // MariaDB's JSON is a text with a constraint.
  for (size_t place = 0; place < columns.size(); ++place) {
    if (Contains(definition, fmt::format("CHECK (json_valid({}))", QuoteName(columns[place].name))))
      types[place].name = "json";
  }
}

size_t TableFacts::PlaceOf(std::string_view column) const {
  const auto is_it = [&](const Column& each) { return EqualsIgnoreCase(each.name, column); };
  return std::find_if(columns.begin(), columns.end(), is_it) - columns.begin();
}

}  // namespace mtbench
