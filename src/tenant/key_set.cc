#include "mtbench/sql/template.h"
#include "tenant/introspection.h"

namespace mtbench {
namespace {

using Tuple = Strings;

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

// Adds a row of literals, as ColumnType::LiteralOf gives them. Their quotes are kept apart, so that
// a value can also be a prepared statement's parameter.
void AddRow(Connection::Row literals, KeySet& keys) {
  const auto is_findable = [](std::string_view sql) {
    const std::string escapes = ReplaceAll(sql, R"(\\)", "");
    return sql != "NULL" && !Contains(escapes, "\\0") && !Contains(escapes, "\\Z");
  };
  if (!std::ranges::all_of(literals, is_findable)) return;
  for (size_t i = 0; i < literals.size(); ++i) {
    Values& values = keys.columns[i].values;
    std::string_view text = literals[i];
    if (const size_t quote = text.find('\''); quote != std::string_view::npos) {
      values.before = quote == 0 ? "'" : "UNHEX('";
      values.after = quote == 0 ? "'" : "')";
      text = text.substr(quote + 1, text.size() - quote - 2);
    }
    // Whatever the application's sql_mode, a doubled quote does not end the text.
    std::string& choice = values.choices.emplace_back(text);
    for (size_t at = 0; (at = choice.find('\\', at)) != std::string::npos; at += 2)
      choice[at] = choice[at + 1];
  }
  ++keys.rows;
}

std::optional<KeySet> Finished(KeySet keys) {
  if (keys.rows == 0) return std::nullopt;
  for (TableRows::Cell& column : keys.columns) column.path = {{.radix = keys.rows}};
  return keys;
}

KeySet WithoutRows(const TableModel& model, const std::vector<size_t>& places) {
  return {Map(places,
              [&](size_t place) { return TableRows::Cell{QuoteName(model.columns[place].name)}; })};
}

}  // namespace

std::optional<KeySet> KeySet::OfGenerated(const TableModel& model, const TableRows& generated,
                                          const std::vector<size_t>& places) {
  if (!generated.can_be_filled() || generated.loaded == 0) return std::nullopt;
  KeySet keys{.rows = generated.loaded};
  for (const size_t place : places) {
    const std::string name = QuoteName(model.columns[place].name);
    const auto* cell = FirstWith(generated.cells, &TableRows::Cell::name, name);
    if (cell == nullptr || cell->values.For(0) == "NULL") return std::nullopt;
    keys.columns.push_back(*cell);
  }
  return keys;
}

std::optional<KeySet> KeySet::OfOwn(const TableModel& model, const TemplateTable& table,
                                    const std::vector<size_t>& places) {
  KeySet keys = WithoutRows(model, places);
  std::set<Tuple> seen;
  for (const std::string& insert : table.rows) {
    const std::vector<Tuple> tuples = TuplesOf(InSchema(insert, ""));
    const Tuple& names = tuples.at(0);
    for (auto row = tuples.begin() + 1; row != tuples.end(); ++row) {
      const Tuple key = Map(keys.columns, [&](const TableRows::Cell& column) {
        const size_t at = std::ranges::find(names, column.name) - names.begin();
        return at < row->size() ? (*row)[at] : "NULL";
      });
      if (seen.insert(key).second)
        AddRow(std::vector<std::string_view>(key.begin(), key.end()), keys);
    }
  }
  return Finished(std::move(keys));
}

std::optional<KeySet> KeySet::OfOriginal(Connection& connection, const std::string& schema,
                                         const TableModel& model, const TemplateTable& table,
                                         const std::vector<size_t>& places) {
  constexpr uint64_t kMostKeys = 100'000;
  const TableFacts facts(connection, schema, table.original);
  KeySet keys = WithoutRows(model, places);
  const Strings names = Map(keys.columns, &TableRows::Cell::name);
  const Strings literals = Map(places, [&](size_t place) {
    return facts.types[place].LiteralOf(QuoteName(model.columns[place].name));
  });
  connection.ForEachRow(
      fmt::format("SELECT {} FROM (SELECT DISTINCT {} FROM {}.{} WHERE RAND(1) < {}) drawn",
                  Join(literals, ","), Join(names, ","), QuoteName(schema),
                  QuoteName(table.original), Ratio(kMostKeys, table.row_count)),
      [&](Connection::Row row) { AddRow(row, keys); });
  return Finished(std::move(keys));
}

KeySet KeySet::StandIn(const TableModel& model, const std::vector<size_t>& places) {
  KeySet keys = WithoutRows(model, places);
  // A text can be compared with any column, and still use its index.
  const std::vector<std::string_view> zeros(places.size(), "'0'");
  AddRow(zeros, keys);
  return keys;
}

}  // namespace mtbench
