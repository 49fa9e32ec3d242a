#include <gtest/gtest.h>

#include "mtbench/base/random.h"
#include "mtbench/catalog/manifest.h"
#include "mtbench/engine/work_queue.h"

namespace mtbench {
namespace {

// One to three classes, each a series or a tenant.
CatalogSpec RandomSpec(Random& random) {
  std::vector<TenantClass> classes(1 + random.Below(3));
  for (TenantClass& each : classes) {
    SchemaTemplate tenant{.is_series = false};
    for (uint64_t place = random.Below(5); place < 5; ++place)
      tenant.tables.push_back({fmt::format("t{}", place)});
    const bool is_series = random.Below(2) == 0;
    each = TenantClass::Of(
        is_series ? FindShape("int").value() : std::make_shared<SchemaTemplate>(tenant),
        1 + random.Below(40));
    each.share = classes.size() == 1 ? 1 : 1 + random.Below(6);
  }
  CatalogSpec spec{"a_1", 1 + random.Below(300), TenantMix::Of(classes)};
  if (spec.counts_tenants()) spec.tables = spec.FirstTableOf(spec.schemas());
  return spec;
}

TEST(Classes, AnyFirstTenantsKeepTheSharesWithinOne) {
  Random random(1, 0);
  for (int i = 0; i < 200; ++i) {
    const CatalogSpec spec = RandomSpec(random);
    std::vector<double> counts(spec.classes().size());
    uint64_t tables = 0;
    for (uint64_t schema = 0; schema < 40; ++schema) {
      ASSERT_EQ(spec.FirstTableOf(schema), tables);
      const size_t its_class = spec.numbering().ClassOf(schema);
      tables += spec.classes()[its_class].tables;
      ++counts[its_class];
      for (size_t each = 0; each < counts.size(); ++each)
        ASSERT_NEAR(
            counts[each],
            Ratio((schema + 1) * spec.classes()[each].share, spec.numbering().cycle_schemas()),
            0.999);
    }
  }
}

TEST(Names, EveryTableHasOneNameAndIsFoundByIt) {
  Random random(2, 0);
  for (int i = 0; i < 200; ++i) {
    const CatalogSpec spec = RandomSpec(random);
    const uint64_t table = random.Below(spec.tables);
    const Strings names = Split(spec.FullName(table), '.');
    const uint64_t schema = spec.SchemaNumber(names[0]).value();
    ASSERT_LT(table - spec.FirstTableOf(schema), spec.TablesIn(schema));
    EXPECT_EQ(spec.TableNumber(schema, ReplaceAll(names[1], "`", "")), table);
  }
}

TEST(Names, LookAlikesAreNotOurs) {
  const CatalogSpec spec{.prefix = "mtbench", .tables = 250};
  for (const char* name : {"mtbench", "mtbench_", "mtbench_01", "mtbench_3", "mtbenchx1",
                           "MTBENCH_1", "mtbench_1_0", "mtbench_-1"})
    EXPECT_FALSE(spec.SchemaNumber(name)) << name;
  for (const char* name : {"mt_5", "mt_0200", "mt_250", "MT_200", "mt_200 ", "mt_200_old"})
    EXPECT_FALSE(spec.TableNumber(2, name)) << name;
}

TEST(SqlTemplate, LeavesEscapedTextAlone) {
  const std::string text = "'{table} {{ {value} }'";
  EXPECT_EQ(CatalogSpec().Template(EscapeTemplate(text) + " {value} {x}").For(0, 7),
            text + " 7 {x}");
}

TEST(ActiveSet, CoversEachTableOnceAndSpreadsFirst) {
  Random random(3, 0);
  for (int i = 0; i < 200; ++i) {
    const CatalogSpec spec = RandomSpec(random);
    const ActiveSet active(spec, spec.tables, Placement::kSpread);
    std::set<uint64_t> tables;
    for (uint64_t rank = 0; rank < spec.tables; ++rank) tables.insert(active.TableAt(rank));
    EXPECT_EQ(tables.size(), spec.tables);
    EXPECT_EQ(*tables.rbegin(), spec.tables - 1);
    for (uint64_t rank = 0; rank < spec.schemas() && spec.classes().size() == 1; ++rank)
      EXPECT_EQ(spec.SchemaOf(active.TableAt(rank)), rank);
  }
}

TEST(WorkQueue, HandsOutWhatIsMissingExactlyOnce) {
  Random random(4, 0);
  for (int i = 0; i < 200; ++i) {
    const CatalogSpec spec = RandomSpec(random);
    IndexSet present;
    std::multiset<uint64_t> expected;
    for (uint64_t table = 0; table < spec.tables; ++table) {
      if (random.Below(3) == 0) {
        present.Append(table);
      } else {
        expected.insert(table);
      }
    }
    const size_t workers = 1 + random.Below(8);
    WorkQueue queue(
        present.MissingBelow(spec.tables),
        [&](uint64_t table) { return spec.FirstTableOf(spec.SchemaOf(table) + 1); }, workers);
    std::vector cursors(workers, WorkQueue::Cursor(queue));
    std::multiset<uint64_t> taken;
    for (size_t turn = 0; turn < spec.tables * workers; ++turn) {
      if (const auto table = cursors[turn % workers].Next()) taken.insert(*table);
    }
    EXPECT_EQ(taken, expected);
  }
}

TEST(WorkQueue, GivesWholeSchemasOnlyIfThereAreEnough) {
  for (const auto& [workers, second_start] : {std::pair{3, 100}, {4, 1}}) {
    WorkQueue queue(
        IndexSet::FirstOf(300), [](uint64_t table) { return (table / 100 + 1) * 100; }, workers);
    EXPECT_EQ(WorkQueue::Cursor(queue).Next(), 0);
    EXPECT_EQ(WorkQueue::Cursor(queue).Next(), second_start);
  }
}

TEST(TenantLogin, IsGrantedJustTheCatalogsSchemasByFewPatterns) {
  Random random(3, 0);
  for (int round = 0; round < 20; ++round) {
    const uint64_t schemas = 1 + random.Below(round < 10 ? 130 : 1300);
    const Strings strangers = {"a_b_1x", "a_b_10x", "a_b_2024_archive", "axb_1"};
    const std::set<std::string> patterns = PatternsOfSchemas("a_b", schemas, strangers);
    const auto matches = [&](const std::string& name) {
      return std::ranges::count_if(
          patterns, [&](const std::string& pattern) { return MatchesPattern(pattern, name); });
    };
    for (uint64_t schema = 0; schema < schemas + 120; ++schema)
      ASSERT_EQ(matches(fmt::format("a_b_{}", schema)), schema < schemas ? 1 : 0)
          << schema << " of " << schemas;
    for (const std::string& name : strangers) EXPECT_EQ(matches(name), 0) << name;
  }
  EXPECT_EQ(PatternsOfSchemas("p", 100'000, {}).size(), 46);
}

TEST(TenantLogin, CountsEveryGrantThatLeadsOutside) {
  for (const char* within :
       {"GRANT USAGE ON *.* TO `u`@`%`", "GRANT PROCESS, REPLICATION CLIENT ON *.* TO `u`@`%`",
        "GRANT `r`@`%` TO `u`@`%`", "GRANT ALL PRIVILEGES ON `shop`.* TO `u`@`%`",
        "GRANT ALL PRIVILEGES ON `shop\\_%`.* TO `u`@`%`",
        "GRANT SELECT (`a`, `b`) ON `shop_1`.`t` TO `u`@`%`", "SET DEFAULT ROLE `r` FOR `u`@`%`"}) {
    EXPECT_TRUE(GrantsBeyond({within}, "shop").empty()) << within;
  }
  for (const char* beyond :
       {"GRANT PROCESS, FILE ON *.* TO `u`@`%` IDENTIFIED BY PASSWORD '*HUSH'",
        "GRANT SELECT ON `shopping`.* TO `u`@`%`",
        "GRANT EXECUTE ON PROCEDURE `old`.`p` TO `u`@`%`", "GRANT PROXY ON ``@`` TO `u`@`%`",
        "GRANT SELECT ON `test`.* TO PUBLIC",
        "GRANT SELECT ON `shop_1`.* TO `u`@`%` WITH GRANT OPTION",
        "GRANT `r` TO `u`@`%` WITH ADMIN OPTION"}) {
    const Strings found = GrantsBeyond({beyond}, "shop");
    ASSERT_EQ(found.size(), 1) << beyond;
    EXPECT_FALSE(Contains(found[0], "HUSH"));
  }
}

}  // namespace
}  // namespace mtbench
