#include <gtest/gtest.h>

#include "mtbench/base/random.h"
#include "mtbench/catalog/traffic_mix.h"

namespace mtbench {
namespace {

WorkloadFile Workload(const std::string& text) { return WorkloadScript(text, "file").preview(); }

// With <N> for the value of the Nth draw.
std::string Outline(const WorkloadTransaction& transaction) {
  std::string text = fmt::format("{} {}:", transaction.name, transaction.weight);
  for (const WorkloadStatement& statement : transaction.statements) {
    text += " ";
    for (const auto& [sql, draw] : statement.parts)
      text += sql + (draw ? fmt::format("<{}>", *draw) : ";");
  }
  return text;
}

std::string ObjectionTo(const std::string& text) {
  try {
    Workload(text);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "none";
}

TEST(WorkloadFile, HasNamedTransactionsWithTheirDraws) {
  const WorkloadFile file = Workload(
      "-- A shop.\n-- name: browse, weight: 80\nSELECT {key:item}\n\n"
      "#NAME : buy , Weight:0.5\n--set: Item = {KEY:`my item`}\nBEGIN;\n"
      "DO {item}, {int:-1:5}, {item}, {text:3}, {unique};\nCOMMIT;\n-- name: idle\nDO 0");
  ASSERT_EQ(file.transactions.size(), 3);
  EXPECT_EQ(Outline(file.transactions[0]), "browse 80: SELECT <0>;");
  EXPECT_EQ(Outline(file.transactions[1]), "buy 0.5: BEGIN; DO <0>, <1>, <0>, <2>, <3>; COMMIT;");
  EXPECT_EQ(Outline(file.transactions[2]), "idle 1: DO 0;");
  EXPECT_EQ(file.transactions[1].draws[0].table, "my item");
  EXPECT_EQ(file.transactions[1].draws[1].least, -1);
  EXPECT_EQ(file.transactions[1].statements[1].source.line, 8);
  EXPECT_TRUE(file.notes.empty());
}

TEST(WorkloadFile, WithoutANameIsOneTransaction) {
  EXPECT_EQ(Outline(Workload("DO 1; DO 2;").transactions.at(0)), "main 1: DO 1; DO 2;");
}

TEST(WorkloadFile, LeavesTextAloneAndSaysWhatItLeavesOut) {
  const WorkloadFile file = Workload(
      "-- name: a\nSELECT '?\n-- name: b\n', 1--1;\nSELECT /*+ BKA(t) */ '{unique}';\n"
      "-- name: c, weight: 0\nDO 1;");
  ASSERT_EQ(file.transactions.size(), 1);
  EXPECT_TRUE(file.transactions[0].draws.empty());
  EXPECT_EQ(file.transactions[0].statements[0].parts.at(0).sql, "SELECT '?\n-- name: b\n', 1--1");
  EXPECT_EQ(file.transactions[0].statements[1].parts.at(0).sql, "SELECT /*+ BKA(t) */ '{{unique}'");
  ASSERT_EQ(file.notes.size(), 2);
  EXPECT_TRUE(file.notes[1].starts_with("line 6: c is left out"));
}

TEST(WorkloadFile, PointsOutWhatIsNearlyANameLine) {
  for (const std::string line :
       {"-- name a, weight 9", "# Name = a, weight = 9", "/* name: a, weight: 9 */"})
    EXPECT_EQ(Workload(line + "\nDO 1;").notes.size(), 1) << line;
  EXPECT_TRUE(Workload("-- Shows the name and the weight.\nDO 1;").notes.empty());
}

TEST(WorkloadFile, NamesTheLineOfEachMistake) {
  for (const char* mistake : {"DO {int:5:1}",
                              "DO {int:1}",
                              "DO {int:0:9223372036854775807}",
                              "DO {text:-1}",
                              "DO {text:70000}",
                              "DO {key:}",
                              "DO {nothing}",
                              "DO {unique",
                              "DO ?",
                              "DO 1{unique}",
                              "DO 'open",
                              "BEGIN; DO 1",
                              "-- name: A",
                              "-- name: b c\nDO 1",
                              "-- name: b",
                              "-- name: b, weight: -1\nDO 1",
                              "-- name: b, weight: nan\nDO 1",
                              "-- name: b, wieght: 2\nDO 1",
                              "-- weight: 2",
                              "-- set: unique = {unique}",
                              "-- set: x = 1",
                              "SELCT 1",
                              "DELETE FROM other.t",
                              "SET GLOBAL sql_mode = 'ANSI'"}) {
    const std::string objection = ObjectionTo(std::string("-- name: a\nDO 1;\n") + mistake);
    EXPECT_TRUE(Contains(objection, "line 3")) << mistake << ": " << objection;
  }
  EXPECT_TRUE(Contains(ObjectionTo("DO 1;\n-- name: a\nDO 2;"), "line 1 belongs to no"));
  EXPECT_TRUE(Contains(
      ObjectionTo("-- name: a\n-- set: x = {unique}\nDO {x};\n-- name: b\nDO {x};"), "line 5"));
}

TEST(WorkloadFile, NamesAllOfItsMistakesAtOnce) {
  const std::string objection = ObjectionTo(
      "-- name: a\nDO {int:5:1};\nDO ?;\nDO 1;\n-- name: b, wieght: 2\nFLUSH LOGS;\nBEGIN;\nDO "
      "{text:}, 2");
  for (int line = 1; line <= 8; ++line)
    EXPECT_EQ(Contains(objection, fmt::format("line {}:", line)), line != 1 && line != 4)
        << line << objection;
}

TEST(WorkloadFile, AsksForJustThePrivilegesThatItUses) {
  EXPECT_FALSE(Workload("SELECT 'UPDATE' FROM t FOR UPDATE").Writes());
  EXPECT_EQ(Join(Workload("WITH c AS (SELECT 1) DELETE FROM t; CALL p()").Privileges(), " "),
            "DELETE EXECUTE SELECT");
}

TEST(IsLookup, IfTheReplyTellsWhetherRowsWereFound) {
  for (const char* sql :
       {"SELECT * FROM t", "select a INTO @a from t", "UPDATE t SET a = 1", "DELETE FROM t",
        "(SELECT a FROM t) UNION (SELECT a FROM u)", "SELECT a, COUNT(*) FROM t GROUP BY a",
        "SELECT a, (SELECT MAX(b) FROM u) FROM t", "SELECT SUM(a) OVER () FROM t",
        "WITH c AS (SELECT COUNT(*) n FROM u) SELECT * FROM t, c", "INSERT INTO u SELECT * FROM t",
        "SET STATEMENT max_statement_time = 1 FOR SELECT * FROM t"})
    EXPECT_TRUE(IsLookup(sql)) << sql;
  for (const char* sql :
       {"SELECT COUNT(*) FROM t", "SELECT IFNULL(SUM(a), 0) FROM t WHERE b = 1", "SELECT NOW()",
        "SELECT 1 FROM DUAL", "SELECT EXISTS (SELECT 1 FROM t)", "SELECT EXTRACT(DAY FROM NOW())",
        "SHOW COLUMNS FROM t", "SET @a = (SELECT a FROM t)", "CALL p()", "BEGIN",
        "INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a = 2"})
    EXPECT_FALSE(IsLookup(sql)) << sql;
}

TEST(Literal, IsTheSameValueAsTextAndAsParameter) {
  Random random(7, 0);
  std::set<std::string> texts;
  for (int round = 0; round < 200; ++round) {
    const int64_t least = static_cast<int64_t>(random.Below(uint64_t{1} << 60U)) - INT64_MAX / 16;
    const uint64_t number = random.Below(uint64_t{1} << 60U);
    const auto both = [&](const Literal& literal) {
      std::string buffer(literal.max_size(), ' ');
      std::string text(buffer.data(), literal.Write(buffer.data(), number));
      char* scratch = buffer.data();
      const Parameter parameter = literal.Bind(scratch, number);
      const auto* letters = std::get_if<std::string_view>(&parameter);
      EXPECT_EQ(text, letters ? fmt::format("'{}'", *letters)
                              : std::to_string(std::get<int64_t>(parameter)));
      return text;
    };
    EXPECT_EQ(both(Literal::Integer(least)), std::to_string(least + static_cast<int64_t>(number)));
    const std::string text = both(Literal::Letters(12));
    EXPECT_EQ(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1), 13);
    texts.insert(text);
  }
  EXPECT_EQ(texts.size(), 200);
}

}  // namespace

}  // namespace mtbench
