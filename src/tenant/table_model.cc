#include "mtbench/tenant/table_model.h"

#include <algorithm>

#include "mtbench/sql/statement.h"
#include "tenant/conditions.h"

namespace mtbench {
namespace {

constexpr size_t kLongestNumber = 20;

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
    return std::ranges::any_of(facts.foreign_keys,
                               [&](const ForeignKey& key) { return key.columns.front() == place; });
  };
  const auto leads_unique_key = [&](size_t place) {
    return std::ranges::any_of(facts.indexes, [&](const auto& index) {
      return index.is_unique && facts.PlaceOf(index.columns.front().first) == place;
    });
  };
  std::string by_prefix;
  for (size_t place = 0; place < facts.columns.size(); ++place) {
    const std::optional<std::string> suffix = facts.types[place].IndexSuffix();
    if (!suffix || facts.columns[place].is_left_out ||
        (leads_foreign_key(place) && !leads_unique_key(place)))
      continue;
    if (suffix->empty()) return QuoteName(facts.columns[place].name);
    by_prefix = QuoteName(facts.columns[place].name) + *suffix;
  }
  return by_prefix;
}

}  // namespace

Values Values::OneOf(std::vector<std::string> choices) {
  const uint64_t count = choices.size();
  return {.count = count, .choices = std::move(choices), .spread = count};
}

size_t Values::max_size() const {
  size_t middle = std::max(letters, kLongestNumber);
  for (const std::string& choice : choices) middle = std::max(middle, choice.size());
  return before.size() + middle + after.size();
}

char* Values::Write(char* out, uint64_t number) const {
  out = std::copy(before.begin(), before.end(), out);
  if (!choices.empty()) {
    out = std::copy(choices[number].begin(), choices[number].end(), out);
  } else if (letters > 0) {
    // In one case only, so that they differ under every collation.
    for (size_t place = letters; place-- > 0; number /= 26)
      out[place] = static_cast<char>('a' + number % 26);
    out += letters;
  } else {
    out = std::to_chars(out, out + kLongestNumber, first + number).ptr;
  }
  return std::copy(after.begin(), after.end(), out);
}

std::string Values::For(uint64_t number) const {
  std::string text(max_size(), ' ');
  text.resize(Write(text.data(), number) - text.data());
  return text;
}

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
