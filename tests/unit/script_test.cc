#include <gtest/gtest.h>

#include "mtbench/db/dialect.h"
#include "mtbench/sql/template.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {
namespace {

using Script = std::vector<ScriptStatement>;

// What a server gets of it, for a tenant called T.
std::string Confined(const std::string& text) {
  const UserScript script(text, "file", ScriptUse::kTenant);
  std::string sql;
  for (const ConfinedStatement& statement : script.preview().statements)
    sql += JoinTokens(TokenizeSql(InSchema(statement.sql, "T"))) + ";";
  return sql;
}

SchemaTemplate SketchOfTable(const std::string& text) {
  return SchemaTemplate::Sketch({WithoutClientDecoration(text), "file", ScriptUse::kTable});
}

TEST(Script, IsSplitAsTheClientDoes) {
  EXPECT_EQ(
      SplitScript(
          "-- it's\nDO ';'; # ;\n\ndelimiter $$\nDO 1; DO 2$$\nDELIMITER ;\nuse shop\nDO `a;b`\\G",
          AnyServerRuns),
      (Script{{2, "DO ';'"}, {5, "DO 1; DO 2"}, {7, "use shop"}, {8, "DO `a;b`"}}));
}

TEST(Script, HasOnlyTheVersionCommentsThatItsServerRuns) {
  const auto sent_to = [](const char* version) {
    return SplitScript("DO 0/*!50100 ,1*//*!80000 ,2*//*M!100100 ,3*//*!999999 \\- */",
                       std::bind_front(&Dialect::RunsComment, Dialect(version)))
        .at(0)
        .sql;
  };
  EXPECT_EQ(ReplaceAll(sent_to("5.7.44"), " ", ""), "DO0,1");
  EXPECT_EQ(ReplaceAll(sent_to("8.4.2"), " ", ""), "DO0,1,2");
  EXPECT_EQ(ReplaceAll(sent_to("10.11.6-MariaDB"), " ", ""), "DO0,1,3");
}

TEST(Tokens, EndANumberWhereAServerDoes) {
  const auto split = [](std::string_view sql) {
    std::vector<std::string> texts;
    for (const SqlToken& token : TokenizeSql(sql)) texts.emplace_back(token.text);
    return Join(texts, " ");
  };
  EXPECT_EQ(split("1.5e-3x+.5y-1.z*2E3_"), "1.5e-3 x + .5 y - 1. z * 2E3 _");
  EXPECT_EQ(split("1x,1e,1e+a,0x1e5,t.5e1x,@1e1x"), "1x , 1e , 1e + a , 0x1e5 , t . 5e1x , @ 1e1x");
}

TEST(Confinement, MovesTheOwnSchemaAndLeavesTextAlone) {
  EXPECT_EQ(Confined("CREATE DATABASE shop CHARSET latin1; CREATE TABLE `shop`.t (s TEXT DEFAULT "
                     "'shop.t {schema}', i INT DEFAULT nextval(SHOP.seq));"),
            "ALTER DATABASE T CHARSET latin1;CREATE TABLE `T`.t (s TEXT DEFAULT 'shop.t {schema}', "
            "i INT DEFAULT nextval(`T`.seq));");
}

TEST(Confinement, RemovesDefinersAndDisablesEvents) {
  EXPECT_EQ(Confined("CREATE DEFINER=app@10.0.0.1 EVENT e ON SCHEDULE EVERY 1 DAY DO DO 1"),
            "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1;");
}

TEST(Confinement, LeavesOutRoutinesThatCouldReachOutside) {
  for (const std::string body :
       {"SET GLOBAL read_only=1", "SET @a=1, @@global.read_only=1", "DROP DATABASE other",
        "BEGIN IF 1 THEN GRANT ALL ON *.* TO me; END IF; END", "PREPARE s FROM @text",
        "WHILE 1 DO FLUSH LOGS; END WHILE", "SET GLOBAL TRANSACTION READ ONLY",
        "ANALYZE TABLE other.t", "l: BEGIN DECLARE EXIT HANDLER FOR NOT FOUND KILL 1; END",
        "CALL other.p()", "SELECT 1 INTO OUTFILE 'x'",
        "SELECT * FROM t JOIN (other.u) USING (i)"}) {
    EXPECT_EQ(Confined("USE shop;\nDELIMITER //\nCREATE PROCEDURE p() " + body), "") << body;
  }
}

TEST(Confinement, SeesAKeywordWhereverAServerDoes) {
  for (const std::string value :
       {"1.", "1.0", ".5", "1e0", "1.E1", "2.5e-1", "1e+1", "\\N", "@a. "}) {
    for (const std::string body :
         {"SELECT {}INTO OUTFILE 'x'", "SELECT 1 AS other, {}FROM other.t",
          "IF {}THEN SET GLOBAL read_only=1; END IF", "WHILE {}DO FLUSH LOGS; END WHILE"}) {
      const std::string sql = ReplaceAll(body, "{}", value);
      EXPECT_EQ(Confined("USE shop;\nDELIMITER //\nCREATE PROCEDURE p() " + sql), "") << sql;
    }
  }
}

TEST(Confinement, TakesNoVariableForTheEndOfACondition) {
  for (const std::string operand :
       {"{}", "NOT {}", "1 < {}", "1 AND {}", "BINARY {}", "-{}", "{x {}(1)}"}) {
    for (const std::string& body :
         {"WHILE " + ReplaceAll(operand, "{}", "do") + " DO SET GLOBAL read_only=1; END WHILE",
          "FOR i IN 1.." + ReplaceAll(operand, "{}", "do") + " DO FLUSH LOGS; END FOR",
          "IF CASE WHEN " + ReplaceAll(operand, "{}", "end") +
              " THEN (1) END THEN FLUSH LOGS; END IF"}) {
      EXPECT_EQ(Confined("DELIMITER //\nCREATE PROCEDURE p(do INT, end INT) " + body), "") << body;
    }
  }
}

TEST(Confinement, KeepsRoutinesThatStayInside) {
  for (const std::string body :
       {"BEGIN SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; ANALYZE TABLE t; END",
        "WHILE @i DO DO SLEEP(1); END WHILE", "WHILE `do` > (@do) DO DO 1; END WHILE",
        "IF CASE WHEN @a THEN 'x' ELSE NULL END IS NULL THEN DO 1; END IF",
        "IF NEW.end > end THEN DO 1; END IF", "SELECT t.1e0into, t.from, @1.5from, t.i FROM t"}) {
    EXPECT_NE(Confined("DELIMITER //\nCREATE PROCEDURE p() " + body), "") << body;
  }
}

TEST(Confinement, NamesNoSecretInItsNotes) {
  const UserScript script("CREATE USER u IDENTIFIED BY 'hush'; SET PASSWORD='hush'", "file",
                          ScriptUse::kTenant);
  EXPECT_EQ(script.preview().notes.size(), 2);
  EXPECT_FALSE(Contains(Join(script.preview().notes, ""), "hush"));
}

TEST(UserScript, HasADigestThatOnlyItsStatementsChange) {
  const auto digest = [](const char* text) {
    return UserScript(text, "file", ScriptUse::kTenant).digest();
  };
  EXPECT_EQ(digest("CREATE TABLE t (i INT)"), digest("-- Dumped today\nCREATE  TABLE\nt (i INT);"));
  EXPECT_NE(digest("CREATE TABLE t (i INT)"), digest("CREATE TABLE t (j INT)"));
}

TEST(LoneTable, IsReadInEveryWayThatTheClientPrintsIt) {
  for (const char* text :
       {"CREATE\u00A0TABLE t (`i`\u00A0int)",
        "+--+\n| Table | Create Table |\n+--+\n| t | CREATE TABLE `t` (\n  `i` int\n) "
        "ENGINE=InnoDB |\n+--+",
        "*** 1. row ***\n Table: t\nCreate Table: CREATE TABLE `t` (\n  `i` int\n) "
        "ENGINE=InnoDB\n1 row in set (0.00 sec)",
        "Table\tCreate Table\nt\tCREATE TABLE `t` (\\n  `i` int\\n) ENGINE=InnoDB\n"}) {
    const TableText table = SketchOfTable(text).tables.at(0).text;
    EXPECT_TRUE(HaveSameColumns(table.columns, "(`i` int)")) << text;
    EXPECT_EQ(table.options, "") << text;
  }
}

TEST(LoneTable, LosesWhatCopiesCannotShare) {
  std::vector<std::string> lost;
  const TableText text = TableText::ForCopies(
      "CREATE TABLE `t` (`i` int COMMENT '{table}', CONSTRAINT `a` CHECK (`i`), CONSTRAINT `b` "
      "FOREIGN KEY (`i`) "
      "REFERENCES `t` (`i`), CONSTRAINT `c` FOREIGN KEY (`i`) REFERENCES `u` (`i`)) ENGINE=MyISAM "
      "AUTO_INCREMENT=7 DEFAULT CHARSET=latin1",
      lost);
  EXPECT_EQ(JoinTokens(TokenizeSql(text.columns)),
            "(`i` int COMMENT '{{table}', CHECK (`i`), FOREIGN KEY (`i`) REFERENCES "
            "{schema}.{table} (`i`))");
  EXPECT_EQ(text.engine + " " + text.options, "MyISAM DEFAULT CHARSET=latin1");
  EXPECT_EQ(lost, std::vector<std::string>{"u"});
}

TEST(LoneTable, IsRefusedIfItCannotBeCopiedSafely) {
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
      "CREATE TABLE t " + std::string(300, '(') + std::string(300, ')')};
  for (const std::string& text : texts) EXPECT_THROW(SketchOfTable(text), UsageError) << text;
}

}  // namespace
}  // namespace mtbench
