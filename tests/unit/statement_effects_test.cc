#include <gtest/gtest.h>

#include "steps/transaction_runner.h"

namespace mtbench {
namespace {

Effects EffectsOf(std::string_view sql) {
  using enum ObjectKind;
  static const EffectFinder kFinder(
      {{kProcedure, "plain", "BEGIN DECLARE v INT; SET v = 1; UPDATE t SET version = v; END"},
       {kProcedure, "abroad", "BEGIN DECLARE v INT; SET v = 1, time_zone = '+05:00'; END"},
       {kProcedure, "circle", "BEGIN CALL circle(); CALL Abroad(); END"},
       {kProcedure, "hidden", ""},
       {kProcedure, "whole", "BEGIN START TRANSACTION; CALL plain(); COMMIT; END"},
       {kProcedure, "early", "BEGIN CALL plain(); START TRANSACTION; DO 1; COMMIT; END"},
       {kProcedure, "late", "BEGIN START TRANSACTION; DO 1; COMMIT; CALL plain(); END"},
       {kProcedure, "nested", "BEGIN START TRANSACTION; CALL whole(); COMMIT; END"},
       {kFunction, "grab", "RETURN GET_LOCK('a', 0)"},
       {kView, "grabbed", "select `s`.`grab`() AS `a`"},
       {kTrigger, "queue", "BEGIN SET @last = NEW.id; DELETE FROM t; END"}},
      NamedValues({{"time_zone", 0}, {"version", 0}}));
  return kFinder.Of(sql);
}

TEST(Effects, OnTheSessionAreFoundThroughPrograms) {
  for (const char* sql :
       {"SET autocommit = 0", "SET NAMES utf8mb4", "SET SESSION TRANSACTION READ ONLY",
        "SELECT a INTO @v FROM t", "DO GET_LOCK('a', 0)", "CREATE TEMPORARY TABLE x (a INT)",
        "PREPARE s FROM 'DO 1'", "LOCK TABLES t READ", "CALL circle()", "CALL hidden()",
        "CALL unknown()", "SELECT * FROM grabbed", "INSERT INTO s.`queue` VALUES (1)"})
    EXPECT_TRUE(EffectsOf(sql).changes_session) << sql;
  for (const char* sql :
       {"SELECT @@time_zone, 'a@b'", "UPDATE t SET version = 2", "CALL plain()", "CALL s.whole()",
        "BEGIN", "START TRANSACTION", "SET TRANSACTION READ ONLY", "SAVEPOINT a",
        "SELECT * FROM queue FOR UPDATE", "SHOW CREATE TABLE t",
        "SET STATEMENT time_zone = '+01:00' FOR SELECT 1"})
    EXPECT_FALSE(EffectsOf(sql).changes_session) << sql;
}

TEST(Effects, TellWhetherACallCanBeSentAgain) {
  EXPECT_TRUE(EffectsOf("CALL plain()").writes);
  EXPECT_FALSE(EffectsOf("CALL plain()").commits);
  EXPECT_FALSE(EffectsOf("CALL abroad()").writes);
  EXPECT_TRUE(EffectsOf("CALL whole()").commits);
  EXPECT_TRUE(EffectsOf("CALL whole()").is_one_transaction);
  for (const char* sql : {"CALL plain()", "CALL early()", "CALL late()", "CALL nested()"})
    EXPECT_FALSE(EffectsOf(sql).is_one_transaction) << sql;
}

TEST(Effects, TellWhetherRowsMayGo) {
  for (const char* sql : {"DELETE FROM t", "TRUNCATE t", "UPDATE queue SET a = 1", "EXECUTE s"})
    EXPECT_TRUE(EffectsOf(sql).deletes) << sql;
  for (const char* sql : {"SELECT TRUNCATE(a, 1), `delete` FROM queue", "CALL plain()"})
    EXPECT_FALSE(EffectsOf(sql).deletes) << sql;
}

}  // namespace
}  // namespace mtbench
