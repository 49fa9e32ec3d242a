#include "mtbench/catalog/shape.h"

#include <fmt/format.h>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

struct BuiltIn {
  Shape shape;
  RowSql rows;
};

// For the shapes with an auto-increment `id`, an integer `k`, a text `c`, and `more` columns.
RowSql KeyedRows(std::string_view more, std::string_view more_values) {
  const std::string columns = fmt::format("k,c{}", more);
  const std::string values = fmt::format("{{value}},'{}'{}", std::string(119, 'c'), more_values);
  return {
      .seed =
          fmt::format("INSERT INTO {{schema}}.{{table}} (id,{}) VALUES (1,{})", columns, values),
      .check = "SELECT c FROM {schema}.{table} WHERE id=1 AND k={value}",
      .select = "SELECT c FROM {schema}.{table} WHERE id=1",
      .insert = fmt::format("INSERT INTO {{schema}}.{{table}} ({}) VALUES ({})", columns, values),
      .column = "c"};
}

const std::vector<BuiltIn>& BuiltIns() {
  const std::string text = fmt::format("'{}'", std::string(59, 'p'));
  static const std::vector<BuiltIn> kShapes = {
      {{.name = "sbtest",
        .columns = "(id INT UNSIGNED NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT 0, "
                   "c CHAR(120) NOT NULL DEFAULT '', pad CHAR(60) NOT NULL DEFAULT '', "
                   "PRIMARY KEY (id), KEY k (k))",
        .trees = 2},
       KeyedRows(",pad", "," + text)},
      {{.name = "int", .columns = "(i INT)", .has_primary_key = false},
       {.seed = "INSERT INTO {schema}.{table} (i) VALUES ({value})",
        .check = "SELECT i FROM {schema}.{table} WHERE i={value}",
        .select = "SELECT i FROM {schema}.{table} LIMIT 1",
        .insert = "INSERT INTO {schema}.{table} (i) VALUES ({value})",
        .column = "i"}},
      {{.name = "int-pk", .columns = "(id INT NOT NULL PRIMARY KEY)"},
       {.seed = "INSERT INTO {schema}.{table} (id) VALUES (1)",
        .check = "SELECT id FROM {schema}.{table} WHERE id=1",
        .select = "SELECT id FROM {schema}.{table} WHERE id=1",
        .insert = "INSERT INTO {schema}.{table} (id) VALUES ({value})",
        .column = "id"}},
      {{.name = "wide",
        .columns = "(id SERIAL, c VARCHAR(200), d VARCHAR(200), e VARCHAR(200), k INT, n INT)",
        .has_primary_key = false},
       KeyedRows(",d,e,n", fmt::format(",{0},{0},0", text))},
      // The key points into its own table, so that tables can be made and dropped in any order.
      {{.name = "fk",
        .columns =
            "(id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT, c VARCHAR(120), parent INT, "
            "FOREIGN KEY (parent) REFERENCES {schema}.{table} (id))",
        .trees = 2},
       KeyedRows("", "")},
      {{.name = "trigger",
        .columns = "(id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT, c VARCHAR(120))"},
       KeyedRows("", "")},
  };
  return kShapes;
}

}  // namespace

std::optional<Shape> FindShape(std::string_view name) {
  for (const BuiltIn& known : BuiltIns()) {
    if (EqualsIgnoreCase(known.shape.name, name)) return known.shape;
  }
  return std::nullopt;
}

std::string ListShapes() {
  std::vector<std::string> names;
  for (const BuiltIn& known : BuiltIns()) names.push_back(known.shape.name);
  return Join(names, ", ");
}

Shape GrowthShape(std::string name, bool has_unique_key) {
  const std::string columns = fmt::format(
      "(id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, b DATETIME, c VARBINARY({}), {})",
      kGrowthKeyBytes, has_unique_key ? "UNIQUE KEY (c)" : "KEY (b)");
  return {.name = std::move(name), .columns = columns, .trees = 2};
}

bool IsOwnSql(const Shape& shape) {
  return shape == FindShape(shape.name) || shape == GrowthShape(shape.name, false) ||
         shape == GrowthShape(shape.name, true);
}

bool HasForeignKey(const Shape& shape) { return Contains(shape.columns, "REFERENCES {schema}"); }

RowSql RowSqlOf(const Shape& shape) {
  for (const BuiltIn& known : BuiltIns()) {
    if (known.shape.name == shape.name) return known.rows;
  }
  const std::string insert = "INSERT INTO {schema}.{table} VALUES (<a generated row>)";
  const std::string by_key = "SELECT * FROM {schema}.{table} WHERE <the first row's key>";
  return {.seed = insert,
          .check = by_key,
          .select = shape.name == kTenantShape ? by_key : "SELECT * FROM {schema}.{table} LIMIT 1",
          .insert = insert,
          .column = "<a column that can take it>"};
}

std::optional<std::string> TriggerSqlOf(const Shape& shape) {
  if (shape.name != "trigger") return std::nullopt;
  return "CREATE TRIGGER {schema}.{table}_k BEFORE INSERT ON {schema}.{table} FOR EACH ROW SET "
         "NEW.k=IFNULL(NEW.k,0)";
}

}  // namespace mtbench
