#include <gtest/gtest.h>

#include <set>

#include "mtbench/base/random.h"
#include "mtbench/tenant/rows.h"

namespace mtbench {
namespace {

using Tuples = std::set<Strings>;

// Tables with keys of one to three columns, some of which refer to the key of an earlier table.
std::vector<TableModel> RandomSchema(Random& random) {
  std::vector<TableModel> models;
  for (uint64_t left = 1 + random.Below(6); left > 0; --left) {
    TableModel model{.name = std::to_string(left), .keys = {{}}};
    const auto add_column = [&](bool is_in_key) {
      const uint64_t count = 2 + random.Below(random.Below(2) == 0 ? 5 : 1000);
      if (is_in_key) model.keys[0].push_back(model.columns.size());
      model.columns.push_back(
          {std::to_string(model.columns.size()), {.count = count, .spread = count}});
      return model.columns.size() - 1;
    };
    for (uint64_t keys = models.empty() ? 0 : random.Below(3); keys > 0; --keys) {
      const TableModel& parent = models[random.Below(models.size())];
      const bool is_in_key = random.Below(2) == 0;
      ForeignKey& key = model.foreign_keys.emplace_back(ForeignKey{{}, parent.name, {}});
      for (const size_t place : parent.keys[0]) {
        key.columns.push_back(add_column(is_in_key));
        key.parent_columns.push_back(parent.columns[place].name);
      }
    }
    while (model.keys[0].empty() || random.Below(2) == 0) add_column(random.Below(2) == 0);
    models.push_back(model);
  }
  std::reverse(models.begin(), models.end());
  return models;
}

Tuples ValuesAt(const std::vector<size_t>& places, const TableRows& rows, uint64_t count) {
  Tuples tuples;
  for (uint64_t index = 0; index < count; ++index) {
    const std::string row = rows.For(index);
    const Strings cells = Split(row.substr(1, row.size() - 2), ',');
    Strings tuple;
    tuple.reserve(places.size());
    for (const size_t place : places) tuple.push_back(cells.at(place));
    tuples.insert(tuple);
  }
  return tuples;
}

TEST(RowPlan, GivesDistinctKeysAndParentsThatAreLoadedFirst) {
  Random random(6, 0);
  for (int round = 0; round < 200; ++round) {
    const std::vector<TableModel> models = RandomSchema(random);
    const uint64_t wanted = 1 + random.Below(40);
    const RowPlan plan(models, {wanted}, round);
    std::map<std::string, Tuples> loaded_keys;
    for (const size_t place : plan.order) {
      const TableModel& model = models[place];
      const TableRows& rows = plan.tables[place];
      const uint64_t count = std::min<uint64_t>(rows.capacity, 150);
      ASSERT_EQ(rows.loaded, std::min(wanted, rows.capacity));
      ASSERT_EQ(ValuesAt(model.keys[0], rows, count).size(), count) << round;
      for (const ForeignKey& key : model.foreign_keys) {
        for (const auto& parent : ValuesAt(key.columns, rows, count))
          ASSERT_TRUE(loaded_keys.at(key.parent).contains(parent)) << round;
      }
      loaded_keys[model.name] = ValuesAt(model.keys[0], rows, rows.loaded);
    }
    EXPECT_EQ(loaded_keys.size(), models.size());
  }
}

TEST(RowPlan, FillsAKeyOfSmallColumnsToTheBrim) {
  const TableModel model{.columns = {{"a", {.count = 3}}, {"b", {.count = 4}}}, .keys = {{0, 1}}};
  EXPECT_EQ(RowPlan({model}, {100}, 0).tables[0].loaded, 12);
}

TEST(RowPlan, HasASeedThatChangesAllButTheKeys) {
  const Values many{.count = 1000, .spread = 1000};
  const TableModel model{.columns = {{"key", many}, {"other", many}}, .keys = {{0}}};
  const auto values = [&](size_t place, uint64_t seed) {
    return ValuesAt({place}, RowPlan({model}, {9}, seed).tables[0], 9);
  };
  EXPECT_EQ(values(0, 1), values(0, 2));
  EXPECT_EQ(values(1, 1), values(1, 1));
  EXPECT_NE(values(1, 1), values(1, 2));
}

TEST(RowPlan, SpreadsChildrenEvenlyForTheFirstVersion) {
  const Values many{.count = 1000, .spread = 1000};
  const TableModel parent{.name = "p", .columns = {{"id", many}}, .keys = {{0}}};
  TableModel child{.name = "c", .columns = {{"p", many}}, .foreign_keys = {{{0}, "p", {"id"}}}};
  const auto parents = [&] {
    return ValuesAt({0}, RowPlan({parent, child}, {50}, 0).tables[1], 50).size();
  };
  EXPECT_LT(parents(), 35);
  child.generator_version = 1;
  EXPECT_EQ(parents(), 50);
}

TEST(RowCounts, RiseTableByTable) {
  const RowCounts higher = RowCounts{10, {{"a", 2}, {"b", 50}}}.AtLeast({5, {{"c", 7}}});
  EXPECT_EQ(higher.Text(), "10,a=5,b=50,c=10");
  EXPECT_EQ(higher.For("B"), 50);
}

}  // namespace
}  // namespace mtbench
