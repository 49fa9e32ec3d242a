#include <gtest/gtest.h>

#include "mtbench/base/error.h"
#include "mtbench/catalog/ddl_reader.h"

namespace mtbench {
namespace {

TEST(DdlReader, TakesTheTableOutOfADump) {
  const UserTable table = ReadCreateTable(R"(-- it's a dump
/*!40101 SET NAMES utf8mb4 */;
DROP TABLE IF EXISTS `my table`;
create table `shop`.`my table` (
  `id` int NOT NULL, -- a comment
  `note` text COMMENT 'a; b) {table} ENGINE=x',
  PRIMARY KEY (`id`), KEY `by_note` (`note`(9)),
  CONSTRAINT `positive` CHECK ((`id` > 0)),
  CONSTRAINT `own` FOREIGN KEY (`id`) REFERENCES `my table` (`id`),
  CONSTRAINT `other` FOREIGN KEY (`id`) REFERENCES `users` (`id`) ON DELETE CASCADE
) /*!50100 TABLESPACE `ts` */ ENGINE=MyISAM AUTO_INCREMENT=7 DEFAULT CHARSET=latin1;
INSERT INTO `my table` VALUES (1, 'CREATE TABLE x (i int)');)");
  EXPECT_EQ(
      table.shape.columns,
      "(`id` int NOT NULL, `note` text COMMENT 'a; b) {{table} ENGINE=x', PRIMARY KEY (`id`), "
      "KEY `by_note` (`note`(9)), CHECK ((`id` > 0)), FOREIGN KEY (`id`) REFERENCES "
      "{schema}.{table} (`id`))");
  EXPECT_EQ(table.shape.options, "/*!50100 */ DEFAULT CHARSET=latin1");
  EXPECT_EQ(table.engine, "MyISAM");
  EXPECT_TRUE(table.shape.has_primary_key);
  EXPECT_EQ(table.warnings.size(), 1);
}

TEST(DdlReader, ReadsEveryWayThatTheClientPrintsIt) {
  for (const char* text :
       {"CREATE\u00A0TABLE t (`i`\u00A0int)",
        "+--+\n| Table | Create Table |\n+--+\n| t | CREATE TABLE `t` (\n  `i` int\n) "
        "ENGINE=InnoDB |\n+--+",
        "*** 1. row ***\n Table: t\nCreate Table: CREATE TABLE `t` (\n  `i` int\n) "
        "ENGINE=InnoDB\n1 row in set (0.00 sec)",
        "Table\tCreate Table\nt\tCREATE TABLE `t` (\\n  `i` int\\n) ENGINE=InnoDB\n"}) {
    const Shape shape = ReadCreateTable(text).shape;
    EXPECT_EQ(shape.columns + shape.options, "(`i` int)") << text;
  }
}

TEST(DdlReader, CountsPartitions) {
  EXPECT_EQ(ReadCreateTable(
                "CREATE TABLE t (i int, KEY (i)) /*!50100 PARTITION BY HASH (i) PARTITIONS 8 */")
                .shape.trees,
            16);
}

TEST(DdlReader, KeepsAListOfPartitionsWhole) {
  const Shape shape = ReadCreateTable(
                          "CREATE TABLE t (i int) ENGINE=InnoDB, COMMENT='x' PARTITION BY LIST (i) "
                          "(PARTITION a VALUES IN (1) "
                          "ENGINE = InnoDB, PARTITION b VALUES IN (2) STORAGE ENGINE InnoDB)")
                          .shape;
  EXPECT_EQ(
      shape.options,
      "COMMENT='x' PARTITION BY LIST (i) (PARTITION a VALUES IN (1), PARTITION b VALUES IN (2))");
  EXPECT_EQ(shape.partitions, 2);
}

TEST(DdlReader, RefusesWhatItCannotCopySafely) {
  const std::vector<std::string> texts = {
      "",
      "CREATE TABLE a (i int); CREATE TABLE b (i int)",
      "CREATE TABLE t LIKE u",
      "CREATE TABLE t (LIKE u)",
      "CREATE TABLE t (i int) AS SELECT * FROM u",
      "CREATE TABLE t (i int) ENGINE=MERGE UNION=(u)",
      "CREATE TABLE t (i int) DATA DIRECTORY='/x'",
      "CREATE TABLE t (i int) CONNECTION='x'",
      "CREATE TABLE t (i int",
      "CREATE TABLE t (i int COMMENT 'x)",
      "CREATE TABLE t " + std::string(100, '(') + std::string(100, ')')};
  for (const std::string& text : texts) EXPECT_THROW(ReadCreateTable(text), UsageError) << text;
}

}  // namespace

}  // namespace mtbench
