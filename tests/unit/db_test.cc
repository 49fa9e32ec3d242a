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
}

TEST(Grants, FollowPatternsAndPartialRevokes) {
  const Grants grants({"GRANT SELECT, PROCESS ON *.* TO `u`@`%`",
                       R"(GRANT ALL PRIVILEGES ON `mt\_%`.* TO `u`@`%`)",
                       "GRANT DROP ON `x`.`t` TO `u`@`%`", "GRANT `role`@`%` TO `u`@`%`",
                       "REVOKE SELECT ON `secret`.* FROM `u`@`%`"});
  EXPECT_TRUE(grants.HasOnSchema("DROP", "mt_7"));
  EXPECT_FALSE(grants.HasOnSchema("DROP", "mtx7"));
  EXPECT_FALSE(grants.HasOnSchema("DROP", "x"));
  EXPECT_TRUE(grants.HasOnSchema("SELECT", "x"));
  EXPECT_FALSE(grants.HasOnSchema("SELECT", "secret"));
  EXPECT_FALSE(grants.HasGlobal("CREATE TABLESPACE"));
}

}  // namespace

}  // namespace mtbench
