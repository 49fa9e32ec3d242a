#include <gtest/gtest.h>

#include "mtbench/db/accounts.h"

namespace mtbench {
namespace {

TEST(Dialect, UnderstandsVersionsWithSuffixes) {
  for (const auto& [text, name] : std::initializer_list<std::pair<const char*, const char*>>{
           {"5.7.44-log", "MySQL 5.7.44"},
           {"8.0.36-commercial", "MySQL 8.0.36"},
           {"8.0.30-Vitess", "MySQL 8.0.30"},
           {"8.0.mysql_aurora.3.04.0", "MySQL 8.0.0"},
           {"5.5.5-10.11.6-MariaDB-log", "MariaDB 10.11.6"},
           {"/opt/mariadb-1.2.3/mysqld  Ver 9.6.0 for Linux on x86_64", "MySQL 9.6.0"}}) {
    EXPECT_EQ(Dialect(text).Name(), name);
  }
  for (const char* text : {"", "x", "5.6.51", "10.1.48-MariaDB"})
    EXPECT_THROW(Dialect{text}, Refusal) << text;
}

TEST(Errors, AreToldApartByCodeOrByTheErrnoInTheirText) {
  EXPECT_EQ(Classify(1213, ""), ErrorKind::kTransient);
  EXPECT_EQ(Classify(1005, "Can't create table (errno: 28 \"No space left on device\")"),
            ErrorKind::kDiskFull);
  EXPECT_EQ(Classify(1030, "Got error 28 - 'No space left on device' from storage engine"),
            ErrorKind::kDiskFull);
  EXPECT_EQ(Classify(1016, "Can't open file (errno: 24 - Too many open files)"),
            ErrorKind::kOutOfDescriptors);
  EXPECT_EQ(Classify(1030, "Got error 280 from storage engine"), ErrorKind::kOther);
  EXPECT_EQ(Classify(1290, "running with the --super-read-only option"), ErrorKind::kReadOnly);
  EXPECT_EQ(Classify(1290, "running with the --secure-file-priv option"), ErrorKind::kOther);
  EXPECT_EQ(Classify(2026, "TLS/SSL error: unexpected eof"), ErrorKind::kConnectionLost);
  EXPECT_EQ(ServerError::AtLogin(2026, "", "").kind(), ErrorKind::kTlsRefused);
}

TEST(Errors, OfAStoredProgramAreToldByTheirSqlState) {
  for (const unsigned code : {30001, 1205, 1146, 2013})
    EXPECT_EQ(Classify(code, "", "45000"), ErrorKind::kRowRejected) << code;
  EXPECT_EQ(Classify(30001, "", "23000"), ErrorKind::kRowRejected);
  EXPECT_EQ(Classify(1052, "Column 'id' in field list is ambiguous", "23000"), ErrorKind::kOther);
}

TEST(Errors, SayWhenTheClientRanOutOfPorts) {
  const auto text = [](unsigned code, const char* message) -> std::string {
    return ServerError::AtLogin(code, message, "h:1").what();
  };
  EXPECT_TRUE(Contains(text(2002, "Can't connect to server on 'h' (99)"), "out of local ports"));
  EXPECT_TRUE(Contains(text(2003, "Can't connect to MySQL server on 'h:1' (99)"), "local ports"));
  EXPECT_FALSE(Contains(text(2003, "Can't connect to MySQL server on 'h:99' (111)"), "ports"));
}

TEST(Redaction, LeavesAStatementItsNames) {
  for (const auto& [sql, shown] : std::initializer_list<std::pair<const char*, const char*>>{
           {"INSERT INTO `t 1` (a,b) VALUES (1,'O'Brien')", "INSERT INTO `t 1` (a,b) VALUES ..."},
           {"UPDATE s_0.2fa SET a='x\\'y', b=-1.5, c=0x4142 /* ann */\n WHERE d=\"z\"",
            "UPDATE s_0.2fa SET a=?, b=-?, c=? WHERE d=?"},
           {"SELECT * FROM t WHERE a='open", "SELECT * FROM t WHERE a=?"},
           {"CALL p(4111, X'41')", "CALL p(?, X?)"},
           {"CREATE USER u IDENTIFIED BY secret", "CREATE USER u IDENTIFIED ..."},
           {"SET PASSWORD='secret'", "SET PASSWORD=?"},
           {"SET @a='ann'", "SET @a=?"},
           {"/*!40000 ALTER TABLE t ADD a CHAR(20) */", "/*!40000 ALTER TABLE t ADD a CHAR(20) */"},
           {"SET GLOBAL a=400, @@b='ON'", "SET GLOBAL a=400, @@b='ON'"},
           {"SHOW TABLES LIKE 'mt%'", "SHOW TABLES LIKE 'mt%'"}}) {
    EXPECT_EQ(RedactStatement(sql), shown);
  }
}

TEST(Redaction, LeavesAMessageItsNames) {
  struct Case {
    unsigned code;
    const char* sqlstate;
    const char* message;
    const char* shown = message;
    const char* sql = "INSERT INTO t VALUES ('ann@x', 4111)";
  };
  for (const Case& each : std::initializer_list<Case>{
           {1062, "23000", "Duplicate entry 'O'Brien' for key 'a' for key 't.name'",
            "Duplicate entry '...' for key 't.name'"},
           {1062, "23000", "Doppelter Eintrag 'ann' für Schlüssel 'a'", "Doppelter Eintrag '...'"},
           {1366, "HY000", "Incorrect integer value: 'ann' for column 'n' at row 1",
            "Incorrect integer value: '...' for column 'n' at row 1"},
           {1292, "22007", "Truncated incorrect DOUBLE value: 'an",
            "Truncated incorrect DOUBLE value: '..."},
           {1526, "HY000", "Table has no partition for value 41",
            "Table has no partition for value ?"},
           {1064, "42000", "near 'Brien')' at line 1", "near '...' at line 1"},
           {1064, "42000", "near 'FORM t WHERE a='an' at line 1",
            "near 'FORM t WHERE a=?' at line 1", "SELECT * FORM t WHERE a='ann'"},
           {30001, "45000", "ann@x can't pay 4111", "SIGNAL SQLSTATE '45000'"},
           {1364, "HY000", "Field 'a' doesn't have a default value"},
           {1054, "42S22", "Unknown column 'a' in 'field list'"},
           {1396, "HY000", "Operation CREATE USER failed for 'u'@'%'"},
           {1030, "HY000", "Got error 28 - 'No space left on device' from storage engine"}}) {
    EXPECT_EQ(ServerError(each.code, each.message, each.sql, each.sqlstate).message(), each.shown);
  }
}

TEST(Grants, FollowPatternsAndPartialRevokes) {
  const Grants grants(
      {"GRANT SELECT, PROCESS ON *.* TO `u`@`%`", R"(GRANT ALL PRIVILEGES ON `mt\_%`.* TO `u`@`%`)",
       "GRANT DROP ON `x`.`t` TO `u`@`%`", "GRANT `role`@`%` TO `u`@`%`",
       "REVOKE SELECT ON `secret`.* FROM `u`@`%`"},
      GrantRule::kLatestWildcard);
  EXPECT_TRUE(grants.HasOnSchema("DROP", "mt_7"));
  EXPECT_FALSE(grants.HasOnSchema("DROP", "mtx7"));
  EXPECT_FALSE(grants.HasOnSchema("DROP", "x"));
  EXPECT_TRUE(grants.HasOnSchema("SELECT", "x"));
  EXPECT_FALSE(grants.HasOnSchema("SELECT", "secret"));
  EXPECT_FALSE(grants.HasGlobal("CREATE TABLESPACE"));
}

TEST(Grants, ApplyOnlyTheOneThatTheServerWouldPick) {
  const Strings lines = {R"(GRANT EVENT ON `mtbench\_%`.* TO `u`@`%`)",
                         "GRANT DROP ON `mtbench_0`.* TO `u`@`%` WITH GRANT OPTION",
                         "GRANT ALL PRIVILEGES ON `mtb%`.* TO `u`@`%`"};
  const auto held = [&](GrantRule rule, std::string_view schema) {
    Strings names = {"EVENT", "DROP", "ALTER"};
    std::erase_if(names,
                  [&](auto& name) { return !Grants(lines, rule).HasOnSchema(name, schema); });
    return Join(names, " ");
  };
  EXPECT_EQ(held(GrantRule::kLatestWildcard, "mtbench_0"), "EVENT");
  EXPECT_EQ(held(GrantRule::kFewestMatches, "mtbench_0"), "DROP");
  EXPECT_EQ(held(GrantRule::kNoWildcardsAtAll, "mtbench_0"), "DROP");
  EXPECT_EQ(held(GrantRule::kNoWildcardsAtAll, "mtbench_1"), "");
  EXPECT_EQ(held(GrantRule::kFewestMatches, "mtbench"), "EVENT DROP ALTER");
}

TEST(Grants, AddThoseOfARole) {
  const Grants grants({"GRANT `r` TO `u`@`%`", "GRANT SELECT ON `mtbench_0`.* TO `u`@`%`",
                       "GRANT EVENT ON `mtb%`.* TO `r`"},
                      GrantRule::kFewestMatches);
  EXPECT_TRUE(grants.HasOnSchema("SELECT", "mtbench_0") &&
              grants.HasOnSchema("EVENT", "mtbench_0"));
}

}  // namespace

}  // namespace mtbench
