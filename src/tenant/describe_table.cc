#include "mtbench/tenant/describe_table.h"

#include <algorithm>

#include "mtbench/sql/table_text.h"
#include "tenant/conditions.h"
#include "tenant/table_facts.h"

namespace mtbench {
namespace {

// A generated column is kept distinct through those that it is made of.
void AddKey(const TableFacts& facts, const TableFacts::Index& index, TableModel& table) {
  std::vector<size_t> key;
  for (const auto& [name, prefix] : index.columns) {
    const size_t place = facts.PlaceOf(name);
    if (place == facts.columns.size()) continue;
    if (table.columns[place].is_left_out) {
      for (const size_t source : ColumnsNamedIn(facts.formulas[place], table)) {
        if (!table.columns[source].is_left_out) key.push_back(source);
      }
      continue;
    }
    key.push_back(place);
    Values& values = table.columns[place].values;
    if (prefix > 0 && prefix < values.letters) values = facts.types[place].ValuesOf(prefix);
  }
  if (!key.empty()) table.keys.push_back(key);
}

// An index that a foreign key came to rely on could not be dropped again.
std::string ChooseIndexable(const TableFacts& facts) {
  const auto leads_foreign_key = [&](size_t place) {
    return std::any_of(facts.foreign_keys.begin(), facts.foreign_keys.end(),
                       [&](const ForeignKey& key) { return key.columns.front() == place; });
  };
  const auto leads_unique_key = [&](size_t place) {
    return std::any_of(facts.indexes.begin(), facts.indexes.end(), [&](const auto& index) {
      return index.is_unique && facts.PlaceOf(index.columns.front().first) == place;
    });
  };
  std::string by_prefix;
  for (size_t place = 0; place < facts.columns.size(); ++place) {
    const std::optional<std::string> suffix = facts.types[place].IndexSuffix();
    if (!suffix || facts.columns[place].is_left_out ||
        (leads_foreign_key(place) && !leads_unique_key(place))) {
      continue;
    }
    if (suffix->empty()) return QuoteName(facts.columns[place].name);
    by_prefix = QuoteName(facts.columns[place].name) + *suffix;
  }
  return by_prefix;
}

}  // namespace

TableModel ModelOf(Connection& connection, const TableFacts& facts) {
  TableModel table{.name = facts.name,
                   .columns = facts.columns,
                   .foreign_keys = facts.foreign_keys,
                   .indexable = ChooseIndexable(facts)};
  for (size_t place = 0; place < table.columns.size(); ++place)
    table.columns[place].values = facts.types[place].ValuesOf();
  for (const TableFacts::Index& index : facts.indexes) {
    if (index.is_unique) AddKey(facts, index, table);
  }

  std::vector<std::string> conditions = CheckConditionsOf(facts.definition);
  std::erase_if(conditions, [](const std::string& condition) {
    return condition.starts_with("(json_valid(") && condition.find(' ') == std::string::npos;
  });
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (const std::string& formula = facts.formulas[place];
        Contains(formula, "-") && facts.types[place].is_unsigned())
      conditions.push_back(fmt::format("({}) >= 0", formula));
  }
  if (!facts.partition_condition.empty()) conditions.push_back(facts.partition_condition);
  MeetConditions(connection, conditions, facts.types, table);
  return table;
}

TableModel DescribeTable(Connection& connection, const std::string& schema,
                         const std::string& table) {
  return ModelOf(connection, TableFacts(connection, schema, table));
}

}  // namespace mtbench
