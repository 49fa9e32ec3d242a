#include "mtbench/catalog/shape.h"

#include <fmt/format.h>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

SharedTemplate Series(std::string name, TemplateTable table, bool is_own_sql = true) {
  // The character set is fixed, so that no server's default changes the size of a row.
  return std::make_shared<SchemaTemplate>(SchemaTemplate{.shape = std::move(name),
                                                         .is_own_sql = is_own_sql,
                                                         .schema_options = "CHARACTER SET utf8mb4",
                                                         .tables = {std::move(table)}});
}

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

const std::vector<SharedTemplate>& BuiltIns() {
  const std::string text = fmt::format("'{}'", std::string(59, 'p'));
  static const std::vector<SharedTemplate> kShapes = {
      Series("sbtest",
             {.text = {"(id INT UNSIGNED NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT 0, "
                       "c CHAR(120) NOT NULL DEFAULT '', pad CHAR(60) NOT NULL DEFAULT '', "
                       "PRIMARY KEY (id), KEY k (k))"},
              .trees = 2,
              .row_sql = KeyedRows(",pad", "," + text)}),
      Series("int",
             {.text = {"(i INT)"},
              .has_primary_key = false,
              .row_sql = RowSql{.seed = "INSERT INTO {schema}.{table} (i) VALUES ({value})",
                                .check = "SELECT i FROM {schema}.{table} WHERE i={value}",
                                .select = "SELECT i FROM {schema}.{table} LIMIT 1",
                                .insert = "INSERT INTO {schema}.{table} (i) VALUES ({value})",
                                .column = "i"}}),
      Series("int-pk",
             {.text = {"(id INT NOT NULL PRIMARY KEY)"},
              .row_sql = RowSql{.seed = "INSERT INTO {schema}.{table} (id) VALUES (1)",
                                .check = "SELECT id FROM {schema}.{table} WHERE id=1",
                                .select = "SELECT id FROM {schema}.{table} WHERE id=1",
                                .insert = "INSERT INTO {schema}.{table} (id) VALUES ({value})",
                                .column = "id"}}),
      Series("wide",
             {.text = {"(id SERIAL, c VARCHAR(200), d VARCHAR(200), e VARCHAR(200), k INT, n INT)"},
              .has_primary_key = false,
              .row_sql = KeyedRows(",d,e,n", fmt::format(",{0},{0},0", text))}),
      // The key points into its own table, so that tables can be made and dropped in any order.
      Series("fk", {.text = {"(id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT, c VARCHAR(120), "
                             "parent INT, FOREIGN KEY (parent) REFERENCES {schema}.{table} (id))"},
                    .trees = 2,
                    .row_sql = KeyedRows("", "")}),
      Series("trigger",
             {.text = {"(id INT NOT NULL AUTO_INCREMENT PRIMARY KEY, k INT, c VARCHAR(120))"},
              .row_sql = KeyedRows("", ""),
              .trigger = "CREATE TRIGGER {schema}.{table}_k BEFORE INSERT ON {schema}.{table} "
                         "FOR EACH ROW SET NEW.k=IFNULL(NEW.k,0)"})};
  return kShapes;
}

}  // namespace

std::optional<SharedTemplate> FindShape(std::string_view name) {
  for (const SharedTemplate& known : BuiltIns()) {
    if (EqualsIgnoreCase(known->shape, name)) return known;
  }
  return std::nullopt;
}

std::string ListShapes() {
  std::vector<std::string> names;
  for (const SharedTemplate& known : BuiltIns()) names.push_back(known->shape);
  return Join(names, ", ");
}

SharedTemplate GrowthShape(const std::string& name, bool has_unique_key) {
  const std::string columns = fmt::format(
      "(id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, b DATETIME, c VARBINARY({}), {})",
      kGrowthKeyBytes, has_unique_key ? "UNIQUE KEY (c)" : "KEY (b)");
  return Series(name, {.text = {columns}, .trees = 2});
}

SharedTemplate ShapeWith(const std::string& name, TemplateTable table) {
  const SharedTemplate named = FindShape(name).value_or(nullptr);
  for (SharedTemplate own : {named, GrowthShape(name, false), GrowthShape(name, true)}) {
    if (own && own->tables[0].text.columns == table.text.columns && table.text.options.empty())
      return own;
  }
  return Series(name, std::move(table), /*is_own_sql=*/false);
}

RowSql SampleRowSql(const SchemaTemplate& schema) {
  const std::string insert = "INSERT INTO {schema}.{table} VALUES (<a generated row>)";
  const std::string by_key = "SELECT * FROM {schema}.{table} WHERE <the first row's key>";
  return schema.tables[0].row_sql.value_or(
      RowSql{.seed = insert,
             .check = by_key,
             .select = schema.is_series ? "SELECT * FROM {schema}.{table} LIMIT 1" : by_key,
             .insert = insert,
             .column = "<a column that can take it>"});
}

bool HasForeignKey(const TemplateTable& table) {
  return Contains(table.text.columns, "REFERENCES {schema}");
}

}  // namespace mtbench
