#include "mtbench/log/query_log.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "mtbench/base/random.h"
#include "mtbench/sql/fingerprint.h"

namespace mtbench {
namespace {

TEST(Fingerprints, KeepNamesAndDropValues) {
  for (const auto& [sql, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {"SELECT /* by Ann */ a1 FROM `T2`  WHERE b = 'it''s' -- 'x\n AND c=-1.5e-3;",
            "select a1 from `T2` where b = ? and c=?"},
           {"select * from t where i IN (1, 2,3) and j in('a') limit 5, 10",
            "select * from t where i in (?+) and j in (?+) limit ?"},
           {R"(INSERT INTO t VALUES (1,NULL,"a\""), (x'0A',0xFF,_utf8mb4'b'),(TRUE,.5,N'c'))",
            "insert into t values (?+)"},
           {"UPDATE t SET a=a-1, b=NULL WHERE c IS NOT NULL",
            "update t set a=a-?, b=? where c is not null"},
           {"SELECT shop.t.a FROM shop.t JOIN `shop`.u", "select t.a from t join u"},
           {"USE `shop_17`", "use ?"},
           {"SAVEPOINT `s1404_x2`", "savepoint ?"},
           {"SELECT * FROM t WHERE a='C:\\' AND b='secret' AND c='D:\\'", "select"},
           {"SELECT 'secret", "select"}})
    EXPECT_EQ(Fingerprint(sql).text, text);
}

TEST(Fingerprints, FindTheSchemaOfATableAndOfNothingElse) {
  EXPECT_EQ(Fingerprint("SELECT 1 FROM `a b`.t").schema, "a b");
  EXPECT_EQ(Fingerprint("INSERT IGNORE INTO shop.t VALUES (1)").schema, "shop");
  EXPECT_EQ(Fingerprint("SELECT 1 FROM t JOIN central.u").schema, "");
  EXPECT_EQ(Fingerprint("UPDATE shop.t SET t.a=1").schema, "shop");
  EXPECT_EQ(Fingerprint("SELECT EXTRACT(DAY FROM t.d) FROM t").schema, "");
  EXPECT_EQ(Fingerprint("INSERT INTO t SET a=1 ON DUPLICATE KEY UPDATE t.a=2").schema, "");
  EXPECT_FALSE(Fingerprint("SELECT @@version").names_table);
}

// A literal of any bytes, some of which look like parts of a log.
std::string RandomLiteral(Random& random) {
  const Strings pieces = {"secret",
                          "'",
                          "\\",
                          "\"",
                          "`",
                          "\n",
                          ";\n",
                          "-- ",
                          "/*",
                          "#",
                          "\xFF",
                          {'\0'},
                          "\n# User@Host: x[x] @ y []  Id: 9\n# Query_time: 9\nuse other;\n",
                          "\n2024-01-01T00:00:00.000000Z\t    9 Query\t"};
  std::string text;
  for (uint64_t left = random.Below(6); left > 0; --left)
    text += pieces[random.Below(pieces.size())];
  return QuoteText(text);
}

TEST(Fingerprints, AreTheSameWhateverTheValues) {
  Random random(1, 0);
  for (int round = 0; round < 2000; ++round) {
    const std::string sql =
        fmt::format("SELECT a FROM t WHERE b={} AND c IN ({}, {})", RandomLiteral(random),
                    RandomLiteral(random), random.Next());
    ASSERT_EQ(Fingerprint(sql).text, "select a from t where b=? and c in (?+)") << sql;
  }
}

struct Logged {
  bool operator==(const Logged&) const = default;

  uint64_t connection;
  std::string schema;
  std::string sql;
  double time = 0;
  std::string more{};  // Further lines of its head.
};

constexpr std::string_view kLogBanner =
    "/usr/sbin/mysqld, Version: 8.4.2 (Source). started with:\nTcp port: 0  Unix socket: s\n"
    "Time                 Id Command    Argument\n";

std::string LogTime(double seconds) {
  const auto whole = static_cast<int>(seconds);
  return fmt::format("2024-01-01T{:02}:{:02}:{:09.6f}Z", whole / 3600, whole / 60 % 60,
                     std::fmod(seconds, 60));
}

std::string AsMySqlLog(const std::vector<Logged>& entries) {
  std::string log(kLogBanner);
  std::string used;
  for (const Logged& each : entries) {
    log += fmt::format(
        "# Time: {}\n# User@Host: a[a] @ h []  Id: {:5}\n# Query_time: 0.000100  Lock_time: 0.0 "
        "Rows_sent: 2  Rows_examined: 7\n{}",
        LogTime(each.time), each.connection, each.more);
    if (!each.schema.empty() && std::exchange(used, each.schema) != each.schema)
      log += "use " + used + ";\n";
    log += fmt::format("SET timestamp=1704067200;\n{};\n", each.sql);
  }
  return log;
}

std::string AsMariaDbLog(const std::vector<Logged>& entries) {
  std::string log(kLogBanner);
  for (const Logged& each : entries)
    log += fmt::format(
        "# User@Host: a[a] @ h []\n# Thread_id: {}  Schema: {}  QC_hit: No\n# Query_time: 0.000100 "
        " "
        "Lock_time: 0.0  Rows_sent: 2  Rows_examined: 7\n#\n# explain: id\n#\nSET "
        "timestamp=1;\n{};\n",
        each.connection, each.schema, each.sql);
  return log;
}

std::string AsGeneralLog(const std::vector<Logged>& entries) {
  std::string log(kLogBanner);
  for (const Logged& each : entries)
    log += fmt::format("{0}\t{1:5} Init DB\t{2}\n\t\t{1:5} Query\t{3}\n", LogTime(each.time),
                       each.connection, each.schema, each.sql);
  return log;
}

std::vector<Logged> StatementsIn(std::string_view log, size_t block = SIZE_MAX) {
  const LogFormat format = RecogniseLog(log).value_or(LogFormat::kSlow);
  const auto blocks = [&] {
    const std::string_view next = log.substr(0, block);
    log.remove_prefix(next.size());
    return next;
  };
  std::vector<Logged> read;
  ReadLogEntries(blocks, format, [&](const LogEntry& entry) {
    if (entry.kind == LogEntry::Kind::kStatement)
      read.push_back({entry.connection, std::string(entry.schema), std::string(entry.sql)});
  });
  return read;
}

std::vector<Logged> RandomEntries(Random& random) {
  std::vector<Logged> entries;
  for (uint64_t left = 1 + random.Below(6); left > 0; --left)
    entries.push_back({1 + random.Below(200'000), fmt::format("shop{}", random.Below(2)),
                       fmt::format("SELECT {},\n  {} FROM t{}", RandomLiteral(random),
                                   RandomLiteral(random), random.Below(2) == 0 ? " -- it's" : "")});
  return entries;
}

TEST(LogEntries, ComeBackAsTheyWereWritten) {
  Random random(2, 0);
  for (int round = 0; round < 300; ++round) {
    const std::vector<Logged> entries = RandomEntries(random);
    for (const auto write : {AsMySqlLog, AsMariaDbLog, AsGeneralLog})
      ASSERT_EQ(StatementsIn(write(entries), 1 + random.Below(500)), entries) << write(entries);
  }
}

TEST(LogEntries, ACutEndLeavesOnlyWholeStatements) {
  Random random(3, 0);
  for (int round = 0; round < 300; ++round) {
    std::vector<Logged> entries(5, {7, "shop", "DELETE FROM t WHERE a='x' AND b=12"});
    for (const auto write : {AsMariaDbLog, AsGeneralLog}) {
      const std::string log = write(entries);
      const std::string cut =
          log.substr(0, log.size() - 2 - random.Below(30)).substr(random.Below(200));
      const std::vector<Logged> read = StatementsIn(cut);
      ASSERT_GE(read.size(), 3) << cut;
      ASSERT_LE(read.size(), 4) << cut;
      for (const Logged& each : read) ASSERT_EQ(each.sql, entries[0].sql) << cut;
    }
  }
}

TEST(LogEntries, AStrayQuoteOrAHugeStatementCostsOnlyItself) {
  const std::vector<Logged> good = {{1, "a", "SELECT 1"}, {2, "a", "SELECT '%x', 'y'"}};
  for (const std::string& bad : {std::string("SELECT 'O'Brien'"), std::string("SELECT `a"),
                                 "SELECT '" + std::string(2 * LogEntry::kLongest, 'x') + "'"}) {
    for (const auto write : {AsMySqlLog, AsGeneralLog})
      EXPECT_EQ(StatementsIn(write({{3, "a", bad}, good[0], good[1]})), good) << bad.substr(0, 20);
  }
}

TEST(LogEntries, WindowsLineEndsAndOldFormsChangeNothing) {
  const std::vector<Logged> entries = {{4, "shop", "use `other`"}, {5, "shop", "SELECT 1"}};
  EXPECT_EQ(StatementsIn(ReplaceAll(AsMySqlLog(entries), "\n", "\r\n")), entries);
  EXPECT_EQ(
      StatementsIn(
          "090807  1:05:31\t      5 Connect     ann@h on shop\n\t\t      5 Query       SELECT 1\n"),
      std::vector{entries[1]});
}

TEST(LogEntries, AWorkloadFileIsNoLog) {
  EXPECT_EQ(RecogniseLog("# Query_time: 2\nSELECT 1;\n"), std::nullopt);
  EXPECT_EQ(RecogniseLog("-- name: slow\n" + AsMySqlLog({{1, "a", "SELECT 1"}})), std::nullopt);
}

QueryLog Digested(const std::string& text, const Strings& classes = {"shop"},
                  uint64_t sample_bytes = QueryLog::kSampleBytes) {
  const fs::path path = fs::temp_directory_path() / fmt::format("mtbench-log-{}", getpid());
  ReplaceFile(path, text);
  const TextFile file(path);
  fs::remove(path);
  return QueryLog::Read({LogFile::Of(file, "slow.log").value()}, classes, sample_bytes);
}

// Each with its settings in front.
Strings UnitsOf(const QueryLog& log) {
  return Map(FirstWith(log.schemas, &LoggedSchema::name, "shop")->sample,
             [](const LoggedUnit& unit) {
               return Join(Map(unit.settings.all, &SessionSettings::Setting::sql), ",") + "|" +
                      Join(Map(unit.statements, &LoggedStatement::sql), ";");
             });
}

// One connection's statements, so many seconds apart.
std::string LogOfConnection(const Strings& statements, double pause) {
  double time = 0;
  return AsMySqlLog(Map(statements, [&](const std::string& sql) {
    return Logged{1, "shop", sql, time += pause};
  }));
}

TEST(LogUnits, AShortConnectionIsOneUnitInTheSchemaOfItsTables) {
  const QueryLog log = Digested(AsMySqlLog({{1, "other", "SELECT * FROM t"},
                                            {2, "", "SET NAMES latin1"},
                                            {3, "", "SELECT * FROM shop.u"},
                                            {2, "shop", "SELECT * FROM t"},
                                            {2, "shop", "SELECT * FROM central.t"},
                                            {2, "shop", "FLUSH TABLES"},
                                            {2, "shop", "DROP TABLE t"},
                                            {2, "shop", "# administrator command: Quit"}}));
  EXPECT_EQ(UnitsOf(log), Strings({"|SET NAMES latin1;SELECT * FROM t", "|SELECT * FROM shop.u"}));
  EXPECT_EQ(std::tuple(log.entries, log.all().statements, log.is_pooled, log.connections),
            std::tuple(8, 7, false, 2));
  const ClassTraffic traffic(log, {"shop"});
  EXPECT_EQ(traffic.omitted.at(Omission::kDefinition).statements, 1);
  EXPECT_EQ(traffic.omitted.at(Omission::kAdministration).statements, 1);
}

TEST(LogUnits, APooledConnectionIsCutIntoTransactionsThatKeepTheirSettings) {
  const QueryLog log = Digested(LogOfConnection(
      {"SET @a=1", "SELECT * FROM t", "SELECT FOUND_ROWS()", "SET @a=2", "BEGIN", "DELETE FROM t",
       "COMMIT", "SET autocommit=0", "SELECT * FROM t", "ROLLBACK", "SET autocommit=1", "SELECT 1"},
      8));
  EXPECT_EQ(UnitsOf(log),
            Strings({"|SET @a=1;SELECT * FROM t;SELECT FOUND_ROWS()",
                     "SET @a=1|SET @a=2;BEGIN;DELETE FROM t;COMMIT",
                     "SET @a=2|SET autocommit=0;SELECT * FROM t;ROLLBACK;SET autocommit=1",
                     "SET @a=2,SET autocommit=1|SELECT 1"}));
  EXPECT_EQ(std::tuple(log.is_pooled, log.connections, log.seconds), std::tuple(true, 1, 88));
}

TEST(LogUnits, CommitsShowThatAutocommitWasTurnedOffBeforeTheLog) {
  const Strings twice = {"DELETE FROM t", "DELETE FROM u", "COMMIT",
                         "DELETE FROM t", "DELETE FROM u", "COMMIT"};
  EXPECT_EQ(UnitsOf(Digested(LogOfConnection(twice, 2))),
            Strings(2, "SET autocommit=0|DELETE FROM t;DELETE FROM u;COMMIT"));
}

TEST(LogUnits, WithoutAutocommitASavepointBeginsATransaction) {
  EXPECT_EQ(
      UnitsOf(Digested(LogOfConnection(
          {"SET autocommit=0", "SAVEPOINT a", "ROLLBACK TO a", "COMMIT", "DO 1"}, 9))),
      Strings({"|SET autocommit=0;SAVEPOINT a;ROLLBACK TO a;COMMIT", "SET autocommit=0|DO 1"}));
}

TEST(LogUnits, WhatAProcedureRanIsNotReplayedBesideItsCall) {
  const QueryLog log = Digested(AsMySqlLog({{1, "shop", "SELECT * FROM t", 1},
                                            {1, "shop", "DELETE FROM t", 1.99995},
                                            {1, "shop", "CALL p()", 2}}));
  EXPECT_EQ(UnitsOf(log), Strings({"|SELECT * FROM t;CALL p()"}));
}

TEST(QueryLogs, ARateLimitCountsForAllButTheVerySlow) {
  const std::string limit = "# Log_slow_rate_type: query  Log_slow_rate_limit: 50\n";
  const QueryLog log =
      Digested(AsMySqlLog({{1, "shop", "SELECT * FROM t", 0, limit},
                           {1, "shop", "SELECT * FROM t", 0, limit + "# Query_time: 11\n"}}));
  EXPECT_EQ(std::tuple(log.entries, log.all().statements, ClassTraffic(log, {"shop"}).units[0]),
            std::tuple(2, 51, 51));
  EXPECT_FALSE(log.has_only_slow_statements());
  EXPECT_TRUE(Digested(AsMySqlLog({{1, "shop", "SELECT * FROM t", 0, "# Query_time: 0.5\n"}}))
                  .has_only_slow_statements());
}

TEST(QueryLogs, OtherTenantsCountTowardTheRateOfTheNearestClass) {
  std::vector<Logged> entries;
  for (const auto& [schema, units] : std::map<std::string, int>{
           {"large", 100}, {"small", 2}, {"x", 60}, {"y", 4}, {"wiki", 50}}) {
    for (int i = 0; i < units; ++i)
      entries.push_back({entries.size() + 1, schema,
                         schema == "wiki" ? "SELECT * FROM page" : "SELECT * FROM t"});
  }
  const Strings classes = {"Large", "small", "idle"};
  const QueryLog log = Digested(AsMySqlLog(entries), classes);
  const ClassTraffic traffic(log, classes);
  EXPECT_EQ(traffic.units, std::vector<double>({80, 3, 0}));
  EXPECT_EQ(std::tuple(traffic.other_tenants, traffic.strangers.at(0)->name),
            std::tuple(2, "wiki"));
  EXPECT_THROW(ClassTraffic(log, {"none"}), Refusal);
}

TEST(QueryLogs, ALoneClassTakesALoneSchemaOrNone) {
  for (const char* schema : {"", "customer_17"}) {
    const QueryLog log =
        Digested(AsMySqlLog({{2, schema, "SELECT * FROM t"}, {1, "monitored", "SELECT 1"}}));
    EXPECT_EQ(ClassTraffic(log, {"shop"}).schemas[0]->sample.size(), 1);
  }
}

TEST(QueryLogs, ASampleIsSmallAndKeepsTheMixAndTheRareSlowUnit) {
  const Strings kinds = {"SELECT a FROM t", "SELECT b FROM t", "SELECT b FROM t", "SELECT b FROM t",
                         "UPDATE t SET a=1"};
  std::vector<Logged> entries = {{1, "shop", "SELECT c FROM t", 0, "# Query_time: 2\n"}};
  Random random(4, 0);
  std::map<std::string, double> truth = {{entries[0].sql, 1}};
  for (uint64_t connection = 2; connection < 10'000; ++connection)
    ++truth[entries.emplace_back(Logged{connection, "shop", kinds[random.Below(kinds.size())]})
                .sql];

  const QueryLog log = QueryLog::Decode(Digested(AsMySqlLog(entries), {"shop"}, kMiB).Encode());
  const std::vector<LoggedUnit>& sample = ClassTraffic(log, {"shop"}).schemas[0]->sample;
  EXPECT_LT(sample.size(), 3000);
  std::map<std::string, double> estimate;
  for (const LoggedUnit& unit : sample) estimate[unit.statements[0].sql] += unit.weight;
  for (const auto& [sql, count] : truth) EXPECT_NEAR(estimate[sql], count, 0.15 * count) << sql;
}

}  // namespace
}  // namespace mtbench
