// Seeded mutation of each reader's input. Under the sanitizers, this is what finds their faults.
// MTBENCH_FUZZ_ROUNDS makes it longer.

#include <gtest/gtest.h>

#include "cli/server_config.h"
#include "mtbench/log/entries.h"
#include "mtbench/sql/fingerprint.h"

namespace mtbench {
namespace {

// Gives how many of the inputs `read` accepted. It may throw UsageError, and nothing else.
int Fuzz(const std::string& sample, const std::function<bool(const std::string&)>& read) {
  constexpr std::string_view kSpice = "'\"`\\()[]{}#;,.=-*/!_ \n\t09\xff";
  const uint64_t rounds = ParseCount(Environment("MTBENCH_FUZZ_ROUNDS").value_or("1500")).value();
  Random random(5, 0);
  int accepted = 0;
  for (uint64_t round = 0; round < rounds; ++round) {
    std::string text = sample;
    for (uint64_t edits = 1 + random.Below(4); edits > 0; --edits) {
      const std::string spliced = sample.substr(random.Below(sample.size()), random.Below(12));
      const std::string spice(random.Below(2), kSpice[random.Below(kSpice.size())]);
      text.replace(random.Below(text.size() + 1), random.Below(random.Below(20) == 0 ? 200 : 4),
                   random.Below(2) == 0 ? spliced : spice);
    }
    try {
      accepted += read(text) ? 1 : 0;
    } catch (const UsageError&) {
      continue;
    }
  }
  return accepted;
}

TEST(Fuzz, CountsAndDurations) {
  EXPECT_GT(
      Fuzz("1_844_674.407k", [](const std::string& text) { return ParseCount(text).has_value(); }),
      50);
  EXPECT_GT(Fuzz("2562047.5min",
                 [](const std::string& text) {
                   const auto duration = ParseDuration(text);
                   EXPECT_GE(duration.value_or(Duration()).count(), 0) << text;
                   return duration.has_value();
                 }),
            50);
}

TEST(Fuzz, CreateTable) {
  const auto read = [](const std::string& text) {
    return !SchemaTemplate::Guess(std::make_shared<UserScript>(WithoutClientDecoration(text),
                                                               "fuzz", ScriptUse::kTable))
                .tables.empty();
  };
  EXPECT_GT(Fuzz("CREATE TABLE s.`t` (i int COMMENT 'a''b', CONSTRAINT c FOREIGN KEY (i) "
                 "REFERENCES t (i)) "
                 "ENGINE=InnoDB /*!50100 PARTITION BY HASH (i) PARTITIONS 4 */; DROP TABLE u;",
                 read),
            50);
}

// Whatever the damage, no statement that is kept takes rows from the file's own schema by its name.
void ExpectRenamed(const Statement& statement, const std::string& input) {
  for (size_t at = 0; at < statement.size(); ++at) {
    EXPECT_FALSE(statement[at].text.starts_with("/*")) << input;
    // After a space it counts whatever IsKeyword says, since the reader relies on that too.
    const bool is_from =
        statement[at].after_space ? statement[at].Is("FROM") : statement.IsKeyword(at, {"FROM"});
    EXPECT_FALSE(is_from && statement[at + 1].Is("shop") && statement[at + 2].Is(".")) << input;
  }
}

TEST(Fuzz, Scripts) {
  const auto read = [](const std::string& text) {
    const UserScript script("USE shop; CREATE TABLE first (i int);\n" + text, "fuzz",
                            ScriptUse::kTenant);
    for (const ScriptStatement& statement : script.preview().statements)
      ExpectRenamed(Statement(InSchema(statement.sql, "s")), text);
    return !SchemaTemplate::Guess(std::make_shared<UserScript>(script)).others.empty();
  };
  EXPECT_GT(
      Fuzz("/*!40101 SET NAMES utf8 */; CREATE TABLE shop.t (i int COMMENT 'FROM shop.t');\n"
           "DELIMITER ;;\n/*!50003 CREATE*/ /*!50017 DEFINER=`a`@`b`*/ TRIGGER g AFTER INSERT ON t "
           "FOR EACH ROW BEGIN IF NEW.i THEN SET @a=(SELECT shop.i FROM u shop); END IF; END;;\n"
           "CREATE PROCEDURE p() DELETE FROM shop.t;; -- FROM shop.t\n",
           read),
      50);
}

// The same for a workload, in which every value must also come from a draw of its own transaction.
TEST(Fuzz, Workloads) {
  const auto read = [](const std::string& text) {
    const WorkloadScript script("USE shop;\n" + text, "fuzz");
    for (const WorkloadTransaction& transaction : script.preview().transactions) {
      for (const WorkloadStatement& each : transaction.statements) {
        std::string sql;
        for (const auto& [part, draw] : each.parts) {
          EXPECT_TRUE(!draw || *draw < transaction.draws.size()) << text;
          sql += InSchema(part, "s") + (draw ? "0" : "");
        }
        ExpectRenamed(Statement(sql), text);
      }
    }
    return true;
  };
  EXPECT_GT(Fuzz("-- name: a, weight: 8\n-- set: x = {key:t}\nBEGIN;\nUPDATE t SET s = {text:3} "
                 "WHERE i = {x}; # FROM shop.t x\nCOMMIT;\n-- name: b\n"
                 "SELECT {int:1:9}, {unique} /* FROM shop.t x */ FROM t shop;\n",
                 read),
            50);
}

TEST(Fuzz, QueryLogs) {
  const auto read = [](const std::string& text) {
    const std::optional<LogFormat> format = RecogniseLog(text);
    size_t bytes = 0;
    ReadLogEntries(BlocksOf(text), format.value_or(LogFormat::kSlow), [&](const LogEntry& entry) {
      bytes += entry.sql.size();
      EXPECT_LE(Fingerprint(entry.sql).text.size(), 2 * entry.sql.size() + 4) << text;
    });
    EXPECT_LE(bytes, text.size());
    return format.has_value();
  };
  EXPECT_GT(Fuzz("d, Version: 8 started with:\nTcp port: 0\nTime\n# Time: "
                 "2024-01-01T10:00:00.000001+08:00\n"
                 "# User@Host: a[a] @ h []  Id: 3\n# Query_time: 0.1  Schema: s  Rows_sent: 1\n# "
                 "explain: 1\n"
                 "use `s`;\nSET timestamp=1;\nSELECT 'a\n# Time: 1' FROM `s`.t WHERE i IN "
                 "(-1.5e+3, x'0A') /* c */;\n"
                 "# Time: 240101  1:00:00\n# User@Host: b\n# administrator command: Quit;\n",
                 read),
            50);
  EXPECT_GT(Fuzz("240101 10:00:00\t   3 Connect\ta@h on s using TCP/IP\n\t\t   3 Query\tUSE `s`\n"
                 "2024-01-01T10:00:00.000001Z\t   3 Execute\tSELECT \"a\" -- b\n\t\t   3 Quit\t\n",
                 read),
            50);
}

TEST(Fuzz, OptionFiles) {
  const auto read = [](const std::string& text) {
    OptionFiles files;
    files.Parse(text, "fuzz");
    return files.Find({"password"}) != nullptr;
  };
  EXPECT_GT(
      Fuzz("[client]\nloose_password = \"a\\\"#b\\\\\" # c\n;x\n!other\n[mtbench]\nuser\n", read),
      50);
}

}  // namespace

}  // namespace mtbench
