#include "mtbench/tenant/key_set.h"

#include <algorithm>

#include "mtbench/sql/template.h"

namespace mtbench {
namespace {

using Tuple = std::vector<std::string>;

// The list of columns of an INSERT, and then its rows.
std::vector<Tuple> TuplesOf(std::string_view insert) {
  const Statement statement(insert);
  std::vector<Tuple> tuples;
  for (size_t at = 0; (at = statement.Find(at, {"("})) < statement.size(); ++at) {
    Tuple& tuple = tuples.emplace_back();
    while (at < statement.size() && !statement[at].Is(")")) {
      const size_t first = at + 1;
      at = statement.Find(first, {",", ")"});
      tuple.emplace_back(statement.Text(first, at));
    }
  }
  return tuples;
}

// What a backslash means depends on the application's sql_mode.
bool IsFindable(const std::string& literal) {
  return literal != "NULL" && !Contains(literal, "\\");
}

}  // namespace

std::optional<KeySet> KeySet::OfGenerated(const TableModel& model, const TableRows& generated,
                                          const std::vector<size_t>& places) {
  if (!generated.can_be_filled() || generated.loaded == 0) return std::nullopt;
  KeySet keys{.rows = generated.loaded};
  for (const size_t place : places) {
    const std::string name = QuoteName(model.columns[place].name);
    const auto cell = std::find_if(generated.cells.begin(), generated.cells.end(),
                                   [&](const TableRows::Cell& each) { return each.name == name; });
    if (cell == generated.cells.end() || cell->values.For(0) == "NULL") return std::nullopt;
    keys.columns.push_back(*cell);
  }
  return keys;
}

std::optional<KeySet> KeySet::OfOwn(const TableModel& model, const TemplateTable& table,
                                    const std::vector<size_t>& places) {
  KeySet keys;
  for (const size_t place : places) keys.columns.push_back({QuoteName(model.columns[place].name)});
  for (const std::string& insert : table.rows) {
    const std::vector<Tuple> tuples = TuplesOf(InSchema(insert, ""));
    const Tuple& names = tuples.at(0);
    for (auto row = tuples.begin() + 1; row != tuples.end(); ++row) {
      Tuple key;
      for (const TableRows::Cell& column : keys.columns) {
        const size_t at = std::find(names.begin(), names.end(), column.name) - names.begin();
        key.push_back(at < row->size() ? (*row)[at] : "NULL");
      }
      if (!std::all_of(key.begin(), key.end(), IsFindable)) continue;
      for (size_t i = 0; i < key.size(); ++i) keys.columns[i].values.choices.push_back(key[i]);
      ++keys.rows;
    }
  }
  if (keys.rows == 0) return std::nullopt;
  for (TableRows::Cell& column : keys.columns) column.path = {{.radix = keys.rows}};
  return keys;
}

}  // namespace mtbench
