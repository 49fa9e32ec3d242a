#include <gtest/gtest.h>
#include <unistd.h>

#include "mtbench/sql/template.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {
namespace {

using Script = std::vector<ScriptStatement>;

// What a server gets of it, for a tenant called T.
std::string Adapted(const std::string& text) {
  const UserScript script(text, "file", ScriptUse::kTenant);
  std::string sql;
  for (const ScriptStatement& statement : script.preview().statements)
    sql += JoinTokens(TokenizeSql(InSchema(statement.sql, "T"))) + ";";
  return sql;
}

std::string MistakesOf(const std::string& text, ScriptUse use = ScriptUse::kTenant,
                       const std::optional<fs::path>& folder = {}) {
  try {
    const UserScript script(text, "file", use, folder);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "none";
}

SchemaTemplate GuessOfTable(const std::string& text) {
  return SchemaTemplate::Guess(
      std::make_shared<UserScript>(WithoutClientDecoration(text), "file", ScriptUse::kTable));
}

TEST(Script, LineEndsInsideALiteralStayAsTheyAre) {
  const fs::path file = fs::temp_directory_path() / fmt::format("mtbench-ends-{}", getpid());
  ReplaceFile(file, "-- it's\rDO 'a\r\nb',\r\n`c\rd`;\r");
  EXPECT_EQ(ReadSqlFile(file, "file"), "-- it's\nDO 'a\r\nb',\n`c\rd`;\n");
  fs::remove(file);
}

TEST(Script, IsSplitAsTheClientDoes) {
  EXPECT_EQ(
      SplitScript(
          "-- it's\nDO ';'; # ;\n\ndelimiter $$\nDO 1; DO 2$$\nDELIMITER ;\nuse shop\nDO `a;b`\\G",
          AnyServerRuns),
      (Script{{2, "DO ';'"}, {5, "DO 1; DO 2"}, {7, "use shop"}, {8, "DO `a;b`"}}));
}

TEST(Script, KeepsHintsAndDropsABackslashThatEndsALine) {
  EXPECT_EQ(SplitScript("/*+ a */ SELECT /*+ BKA(t) ; */ 1, \\\n2", AnyServerRuns),
            (Script{{1, "SELECT /*+ BKA(t) ; */ 1, \n2"}}));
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
    Strings texts;
    for (const SqlToken& token : TokenizeSql(sql)) texts.emplace_back(token.text);
    return Join(texts, " ");
  };
  EXPECT_EQ(split("1.5e-3x+.5y-1.z*2E3_"), "1.5e-3 x + .5 y - 1. z * 2E3 _");
  EXPECT_EQ(split("1x,1e,1e+a,0x1e5,t.5e1x,@1e1x"), "1x , 1e , 1e + a , 0x1e5 , t . 5e1x , @ 1e1x");
}

TEST(Adaptation, MovesTheOwnSchemaAndLeavesTextAlone) {
  EXPECT_EQ(Adapted("CREATE DATABASE shop CHARSET latin1; CREATE TABLE `shop`.t (s TEXT DEFAULT "
                    "'shop.t {schema}', i INT DEFAULT nextval(SHOP.seq));"),
            "ALTER DATABASE T CHARSET latin1;CREATE TABLE `T`.t (s TEXT DEFAULT 'shop.t {schema}', "
            "i INT DEFAULT nextval(`T`.seq));");
}

TEST(Adaptation, RemovesDefinersAndDisablesEvents) {
  EXPECT_EQ(Adapted("CREATE DEFINER=app@10.0.0.1 EVENT e ON SCHEDULE EVERY 1 DAY DO DO 1"),
            "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DO 1;");
}

TEST(Adaptation, LeavesOutOfATenantWhatATimedScriptMayNotLose) {
  for (const std::string sql :
       {"SET GLOBAL read_only=1", "SET @a=1, @@global.read_only=1", "SET @@SESSION.SQL_LOG_BIN=0",
        "DROP DATABASE other", "GRANT ALL ON *.* TO me", "FLUSH LOGS", "CREATE USER u",
        "SET PASSWORD='a'", "LOAD DATA INFILE 'x' INTO TABLE t"}) {
    EXPECT_EQ(Adapted("USE shop;\n" + sql), "") << sql;
    EXPECT_TRUE(Contains(MistakesOf("USE shop;\n" + sql, ScriptUse::kTimed), "line 2")) << sql;
  }
  EXPECT_TRUE(Contains(MistakesOf("USE shop;\nDROP DATABASE shop", ScriptUse::kTimed), "line 2"));
}

TEST(Adaptation, KeepsWhatIsTheServersToJudge) {
  for (const std::string sql :
       {"PREPARE s FROM @text", "DROP PREPARE s", "SET innodb_strict_mode=0", "SET @global=1",
        "SET @sql_log_bin=@@sql_log_bin",
        "SET STATEMENT lock_wait_timeout=1 FOR ALTER TABLE t FORCE",
        "CREATE TEMPORARY TABLE t (i INT)", "SELECT 1 FROM information_schema.tables",
        "BEGIN NOT ATOMIC DO 1; DO 2; END", "CREATE PROCEDURE p() FLUSH LOGS"}) {
    EXPECT_EQ(Adapted("DELIMITER //\n" + sql), sql + ";");
  }
}

TEST(Adaptation, NamesAllThatPlainlyCannotWorkInATenant) {
  const Strings lines = {"USE shop",
                         "CREATE TABLE item (id INT)",
                         "DROP TABLE `other` . `t`",
                         "RENAME TABLE item TO other.item",
                         "CREATE VIEW seen AS SELECT other.f()",
                         "CREATE TRIGGER e AFTER INSERT ON item FOR EACH ROW DELETE FROM other.t",
                         "UPDATE item AS other JOIN other.t SET t.id = 8",
                         "INSERT INTO item VALUES (LOAD_FILE('x'))",
                         "SELECT 1.0INTO OUTFILE 'x'",
                         "CREATE TABLE far (id INT) DATA DIRECTORY='/x'",
                         "CREATE TABLE t (id INT) ENGINE=MERGE",
                         "CRATE TABLE t (id INT)",
                         "USE other; DELETE FROM t"};
  const std::string objection = MistakesOf(Join(lines, ";\n"));
  for (size_t line = 1; line <= lines.size(); ++line)
    EXPECT_EQ(Contains(objection, fmt::format("line {}:", line)), line > 2) << line << objection;
}

TEST(UserScript, SourcesOnlyFilesBelowItsOwnFolder) {
  const fs::path top = fs::path(testing::TempDir()) / fmt::format("sources-{}", getpid());
  fs::create_directories(top / "own/parts");
  ReplaceFile(top / "outside.sql", "DO 1;");
  ReplaceFile(top / "own/parts/a.sql", "DO 1;\nCRATE TABLE t (i INT)");
  ReplaceFile(top / "own/circle.sql", "\\. circle.sql");
  fs::create_symlink(top / "outside.sql", top / "own/link.sql");
  const auto objection = [&](const std::string& name) {
    return MistakesOf("DO 0;\nsource " + name, ScriptUse::kTenant, top / "own");
  };

  EXPECT_TRUE(Contains(objection("parts/a.sql;"), "line 2 (parts/a.sql, line 2): no statement"));
  EXPECT_TRUE(Contains(objection("circle.sql"), "nest deeper"));
  const std::string absolute = top / "outside.sql";
  for (const char* name : {"../outside.sql", "link.sql", "missing.sql", absolute.c_str()})
    EXPECT_TRUE(Contains(objection(name), "no such file below")) << name;
  fs::remove_all(top);
}

TEST(Adaptation, NamesNoSecretInItsNotes) {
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
    const TableText table = GuessOfTable(text).tables.at(0).text;
    EXPECT_TRUE(HaveSameColumns(table.columns, "(`i` int)")) << text;
    EXPECT_EQ(table.options, "") << text;
  }
}

TEST(LoneTable, LosesWhatCopiesCannotShare) {
  Strings lost;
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
  EXPECT_EQ(lost, Strings{"u"});
}

TEST(LoneTable, IsRefusedIfItCannotBeCopiedSafely) {
  const Strings texts = {"",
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
  for (const std::string& text : texts) EXPECT_THROW(GuessOfTable(text), UsageError) << text;
}

}  // namespace
}  // namespace mtbench
