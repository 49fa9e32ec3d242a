#include "steps/live_keys.h"

#include <gtest/gtest.h>

#include "catalog/key_changes.h"

namespace mtbench {
namespace {

TEST(LiveKeys, AreThoseThatWereAddedAndNotRemoved) {
  constexpr uint64_t kTenants = 3;
  LiveKeys keys(CatalogSpec::OfSchemas("p", kTenants), {{5}});
  std::vector<std::set<uint64_t>> expected(kTenants, {0, 1, 2, 3, 4});
  Random random(3, 0);
  for (uint64_t step = 0; step < 2000; ++step) {
    const uint64_t tenant = random.Below(kTenants);
    if (expected[tenant].empty() || random.Below(2) == 0) {
      keys.Add(tenant, 0, Literal::kNewKey + step);
      expected[tenant].insert(Literal::kNewKey + step);
    } else {
      const LiveKeys::Key key = keys.Draw(tenant, 0, random);
      ASSERT_EQ(expected[tenant].erase(key.number), 1) << step;
      keys.Remove(tenant, 0, key);
      keys.Remove(tenant, 0, key);  // As a second connection would.
    }
  }
  std::set<uint64_t> drawn;
  for (int draws = 0; draws < 5000; ++draws) drawn.insert(keys.Draw(1, 0, random).number);
  EXPECT_EQ(drawn, expected[1]);
}

// A letter for each, in the order of KeyChange::Kind.
std::string ChangesOf(const std::string& sql) {
  const TableModel model{
      .name = "t", .columns = {{.name = "id", .is_counter = true}, {"up"}}, .keys = {{0}}};
  const WorkloadTransaction transaction = WorkloadScript(sql, "file").preview().transactions.at(0);
  std::string letters;
  for (const KeyChange& change :
       FindKeyChanges(transaction.statements.at(0), transaction.draws, {model, 0, true}))
    letters += std::string_view("AC1DM").at(static_cast<size_t>(change.kind));
  return letters;
}

TEST(KeyChanges, AreReadFromAStatementsWords) {
  const std::vector<std::pair<std::string, std::string>> examples = {
      {"INSERT INTO t (up) VALUES ({key:t}), (2)", "C"},
      {"INSERT t VALUES (NULL, {unique})", "C"},
      {"INSERT INTO t SET up=1 ON DUPLICATE KEY UPDATE up=2", "1"},
      {"INSERT INTO t (up, `id`) VALUES (LEAST(1, 2), {unique}), (1, {int:1:9})", "AA"},
      {"INSERT INTO t SET up=1, id={unique}", "A"},
      {"INSERT INTO t VALUES ({unique} + 1, 1)", ""},
      {"INSERT INTO u VALUES ({key:t})", ""},
      {"DELETE FROM t WHERE id={key:t}", "DM"},
      {"DELETE FROM t WHERE id IN ({key:t}, {key:t}) AND up=1", "DD"},
      {"DELETE FROM t WHERE up={key:t}", ""},
      {"DELETE FROM t WHERE id<={key:t}", ""},
      {"DELETE FROM u WHERE id={key:t}", ""},
      {"UPDATE t SET up={key:t} WHERE id={key:t}", "M"},
      {"SELECT * FROM t WHERE up=1 AND id={key:t}", ""},
      {"SELECT * FROM t WHERE id={key:t} FOR UPDATE SKIP LOCKED", ""},
      {"SELECT * FROM t JOIN u USING (id) WHERE id={key:t}", ""}};
  for (const auto& [sql, letters] : examples) EXPECT_EQ(ChangesOf(sql), letters) << sql;
}

}  // namespace
}  // namespace mtbench
