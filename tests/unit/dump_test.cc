#include <gtest/gtest.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "mtbench/base/random.h"
#include "mtbench/tenant/schema_template.h"

namespace mtbench {
namespace {

class Dumps : public testing::Test {
 protected:
  Dumps() { fs::create_directories(folder_); }
  ~Dumps() override { fs::remove_all(folder_); }

  fs::path Save(std::string_view bytes, const std::string& name = "dump") const {
    ReplaceFile(folder_ / name, bytes);
    return folder_ / name;
  }

  std::string TextOf(std::string_view bytes) const {
    const Blocks blocks = TextFile(Save(bytes)).Read();
    std::string text;
    for (std::string_view block; !(block = blocks()).empty();) text += block;
    return text;
  }

  std::string Gzipped(std::string_view text) const {
    gzFile file = gzopen((folder_ / "gz").c_str(), "w1");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    return ReadFile(folder_ / "gz", SIZE_MAX).value();
  }

  static std::string InZstd(std::string_view text) {
    std::string bytes(ZSTD_compressBound(text.size()), ' ');
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), text.data(), text.size(), 1));
    return bytes;
  }

  static std::string ObjectionTo(const fs::path& path) {
    try {
      UserScript::OfTenants(path);
    } catch (const UsageError& error) {
      return error.what();
    }
    return "none";
  }

  fs::path folder_ = fs::path(testing::TempDir()) / fmt::format("dumps-{}", getpid());
};

TEST_F(Dumps, UnpackWholeAndAreRefusedIfCutAnywhere) {
  Random random(1, 0);
  std::string text;
  while (text.size() < 700 * kKiB) text += std::to_string(random.Next());
  for (const std::string& packed : {Gzipped(text), InZstd(text)}) {
    EXPECT_TRUE(TextOf(packed + packed) == text + text);
    EXPECT_THROW(TextOf(packed.substr(0, packed.size() - 1)), UsageError);
    for (int cuts = 0; cuts < 5; ++cuts)
      EXPECT_THROW(TextOf(packed.substr(0, 4 + random.Below(packed.size() - 4))), UsageError);
  }
  std::string damaged = Gzipped(text);
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_THROW(TextOf(damaged), UsageError);
}

TEST_F(Dumps, MayBeUtf16WithACharacterAcrossTwoBlocks) {
  constexpr size_t kFaces = 100'000;
  std::string utf16 = "\xFF\xFE";
  std::string utf8;
  for (size_t face = 0; face < kFaces; ++face) {
    utf16 += std::string("\x3D\xD8\x00\xDE", 4);
    utf8 += "😀";
  }
  EXPECT_TRUE(TextOf(utf16) == utf8);
}

TEST(Splitting, GivesTheSameStatementsHoweverTheTextArrives) {
  const std::string text =
      "-- it's\r\nINSERT INTO t VALUES ('a;\r\n''b\\'', \"\\\\\"),\n(1.5e3); /* ;\n' */ DO "
      "`x\n;`;\r"
      "DELIMITER $$\nCREATE PROCEDURE p() BEGIN DO 1; # '\nEND$$\ndelimiter ;\n/*!40101 DO 2 */;DO "
      "3";
  const std::vector<ScriptStatement> whole = SplitScript(text, AnyServerRuns);
  ASSERT_EQ(whole.size(), 5);
  EXPECT_EQ(whole.back().line, 11);
  Random random(2, 0);
  for (int round = 0; round < 300; ++round) {
    const auto blocks = [&, rest = std::string_view(text)]() mutable {
      const std::string_view block = rest.substr(0, 2 + random.Below(12));
      rest.remove_prefix(block.size());
      return block;
    };
    std::vector<ScriptStatement> pieces;
    SplitScript(blocks, AnyServerRuns,
                [&](ScriptStatement each) { pieces.push_back(std::move(each)); });
    ASSERT_EQ(pieces, whole) << round;
  }
}

TEST(Splitting, RefusesAStatementWithoutEndBeforeMemoryRunsOut) {
  const std::string block(4 * kMiB, 'x');
  EXPECT_THROW(SplitScript([&] { return std::string_view(block); }, AnyServerRuns, {}), UsageError);
}

// Only a tenant's plain rows take the short way, and a kept catalog knows its file by the digest.
TEST(PlainRows, HaveTheDigestOfAnyOtherStatement) {
  for (const char* rows :
       {"(1,'a {b}  c'),\n ( -2.5e3 , NULL ) ", "(_binary 'it''s\\'', 0x1F)", "(NOW())"}) {
    const std::string sql = fmt::format("INSERT INTO `values` (`a`) VALUES {}", rows);
    EXPECT_EQ(UserScript(sql, "file", ScriptUse::kTenant).digest(),
              UserScript(sql, "file", ScriptUse::kTimed).digest())
        << rows;
  }
}

TEST_F(Dumps, HideNothingAmongRows) {
  for (const char* rows :
       {"((SELECT 1 FROM other.t))", "(other.f())", "(LOAD_FILE('x'))",
        "(CONVERT(LOAD_FILE('x') USING utf8))", "(1) ON DUPLICATE KEY UPDATE i=other.f()"})
    EXPECT_TRUE(
        Contains(ObjectionTo(Save(fmt::format("INSERT INTO t VALUES {};", rows))), "reach outside"))
        << rows;
}

TEST_F(Dumps, ShowNoValueThatAStrayQuoteHasSetFree) {
  const std::string objection =
      ObjectionTo(Save("INSERT INTO t VALUES ('O'Neil @ example.org; Alice's');"));
  EXPECT_TRUE(Contains(objection, "line 1"));
  EXPECT_FALSE(Contains(objection, "example") || Contains(objection, "Alice")) << objection;
}

TEST_F(Dumps, HaveAScriptForEachSchemaWithTables) {
  const std::vector<UserScript> scripts = UserScript::OfTenants(
      Save("SET NAMES utf8; CREATE DATABASE a; USE a; CREATE TABLE t (i INT); INSERT INTO t VALUES "
           "(1),(2);"
           "USE mysql; CREATE TABLE user (i INT); INSERT INTO user VALUES (1); USE empty;"
           "SET time_zone='+00:00'; USE b; CREATE TABLE u (i INT); USE a; CREATE VIEW v AS SELECT "
           "* FROM a.t;"));
  ASSERT_EQ(scripts.size(), 2);
  const auto sql_of = [](const UserScript& script) {
    return Join(Map(script.preview().statements, &ScriptStatement::sql), ";");
  };
  EXPECT_EQ(sql_of(scripts[0]),
            "SET NAMES utf8;CREATE TABLE t (i INT);SET time_zone='+00:00';CREATE VIEW v AS SELECT "
            "* FROM `{schema}`.t");
  EXPECT_EQ(sql_of(scripts[1]), "SET NAMES utf8;SET time_zone='+00:00';CREATE TABLE u (i INT)");
  EXPECT_EQ(scripts[0].added_rows().at("t").count, 2);
  EXPECT_TRUE(scripts[1].added_rows().empty());
  EXPECT_EQ(scripts[0].preview().notes.size(), 2);
}

TEST_F(Dumps, AreWholeOnlyIfTheirToolHasEndedThem) {
  const std::string begun = "-- MySQL dump 10.13\nCREATE TABLE t (i INT);\n";
  EXPECT_EQ(ObjectionTo(Save(begun + "-- Dump completed")), "none");
  for (const std::string& cut : {begun, begun + begun + "-- Dump completed",
                                 std::string("/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES */; DO 1;"),
                                 std::string("INSERT INTO `t` VALUES (1),(2)")})
    EXPECT_TRUE(Contains(ObjectionTo(Save(cut)), "cut short")) << cut;

  Save("CREATE TABLE t (i INT);", "shop.t-schema.sql");
  Save("Started dump at: 2026-01-01", "metadata");
  EXPECT_TRUE(Contains(ObjectionTo(folder_), "cut short"));
  Save("# Finished dump at: 2026-01-01", "metadata");
  EXPECT_EQ(UserScript::OfTenants(folder_).at(0).schema().name, "shop");
}

}  // namespace
}  // namespace mtbench
