#include <gtest/gtest.h>

#include "mtbench/db/dialect.h"
#include "mtbench/db/grants.h"
#include "mtbench/db/server_error.h"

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
  const std::vector<std::string> lines = {
      R"(GRANT EVENT ON `mtbench\_%`.* TO `u`@`%`)",
      "GRANT DROP ON `mtbench_0`.* TO `u`@`%` WITH GRANT OPTION",
      "GRANT ALL PRIVILEGES ON `mtb%`.* TO `u`@`%`"};
  const auto held = [&](GrantRule rule, std::string_view schema) {
    std::vector<std::string> names = {"EVENT", "DROP", "ALTER"};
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
