#include <gtest/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "capture/fleet.h"
#include "capture/tenant_mask.h"
#include "mtbench/base/random.h"

namespace mtbench {
namespace {

constexpr Matching kKeyed = Matching::kAllWords;

std::vector<FleetTenant> SkewedFleet(uint64_t seed) {
  Random random(seed, 0);
  std::vector<FleetTenant> fleet;
  for (uint64_t rank = 1; rank <= 300; ++rank) {
    const double bytes = 5e5 + 1e9 * std::pow(rank, -1.2) * (0.5 + random.Fraction());
    const double visits = random.Below(5) == 0 ? 0 : std::ceil(3000.0 * random.Fraction() / rank);
    fleet.push_back({.schema = std::to_string(rank),
                     .structure = rank % 3 == 0 ? 2U : 1U,
                     .bytes = static_cast<uint64_t>(bytes),
                     .statements = 30 * visits});
  }
  return fleet;
}

TEST(Classify, SamplesStandForTheFleetsBytesAndIdleTenantsStayApart) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    const std::vector<FleetTenant> fleet = SkewedFleet(seed);
    const std::vector<FleetClass> classes = Classify(fleet, 8);
    ASSERT_LE(classes.size(), 8);
    EXPECT_EQ(SumOf(classes, [](auto& each) { return each.tenants.size(); }), fleet.size());
    const uint64_t bytes =
        SumOf(classes, [](auto& each) { return each.tenants.size() * each.sample.bytes; });
    EXPECT_NEAR(Ratio(bytes, SumOf(fleet, &FleetTenant::bytes)), 1, 0.1) << seed;
    EXPECT_LE(classes[0].tenants.size(), 5) << seed;
    for (const FleetClass& each : classes) {
      for (const FleetTenant& tenant : each.tenants)
        EXPECT_EQ(tenant.statements == 0, each.sample.statements == 0);
    }
  }
}

TEST(Classify, LikeTenantsShareOneClassAndOtherTablesGetAnother) {
  std::vector<FleetTenant> fleet(50, {.bytes = 1000, .statements = 5});
  EXPECT_EQ(Classify(fleet, 8).size(), 1);
  fleet[7].structure = 1;
  EXPECT_EQ(Classify(fleet, 8).size(), 2);
  EXPECT_EQ(Classify(fleet, 1)[0].sample.structure, 0);
}

std::string AnyValue(Random& random) {
  const Strings pieces = {"a", "B",    "z",       "0",    "1",         "9",   "f",
                          ".", "-",    ":",       " ",    ",",         "é",   "É",
                          "ж", "語",   "😀",       "\xFF", "\"",        "\\",  "[",
                          "]", "true", "10.0.0.", "::",   "2024-01-0", "red", std::string(1, '\0')};
  std::string value;
  for (uint64_t left = 1 + random.Below(5); left > 0; --left)
    value += pieces[random.Below(pieces.size())];
  return value;
}

TEST(ValueMask, KeepsLengthsAndDifferences) {
  ValueMask mask;
  mask.Keep("red");
  mask.Keep("b");
  mask.SeekPattern("az%");
  Random random(1, 0);
  std::map<std::string, std::string> origins;
  for (int round = 0; round < 20'000; ++round) {
    const std::string value = AnyValue(random);
    const std::string masked = mask.Value(value, kKeyed);
    ASSERT_EQ(masked.size(), value.size()) << value;
    ASSERT_EQ(IsUtf8(masked), IsUtf8(value)) << value;
    ASSERT_EQ(origins.emplace(masked, value).first->second, value);
    ASSERT_EQ(mask.Value(value, kKeyed), masked);
    ASSERT_EQ(mask.Value(value, Matching::kSoughtWords).size(), value.size());
  }
}

TEST(ValueMask, EachHasAKeyOfItsOwnAndIsNoSubstitutionOfLetters) {
  ValueMask one;
  const std::string masked = one.Value("aaaaaaaaaaaa aaaaaaaaaaab", kKeyed);
  EXPECT_NE(masked.substr(0, 11), masked.substr(13, 11));
  EXPECT_NE(masked.substr(0, 6), masked.substr(6, 6));
  EXPECT_NE(masked, ValueMask().Value("aaaaaaaaaaaa aaaaaaaaaaab", kKeyed));
}

TEST(ValueMask, OnlySoughtWordsOfProseMatch) {
  ValueMask mask;
  mask.Seek("wonderfully");
  const auto words = [&] {
    return Split(mask.Value("Wonderfully confidential", Matching::kSoughtWords), ' ');
  };
  EXPECT_EQ(ToLower(words()[0]), mask.Value("wonderfully", kKeyed));
  EXPECT_NE(words()[1], words()[1]);
}

TEST(ValueMask, AKeyOnAPrefixStaysUnique) {
  ValueMask mask;
  mask.KeepApartWithin(3);
  std::set<std::string> prefixes;
  for (int number = 100; number < 1000; ++number)
    prefixes.insert(mask.Value(fmt::format("{}tail", number), kKeyed).substr(0, 3));
  EXPECT_EQ(prefixes.size(), 900);
}

TEST(ValueMask, JsonStaysValid) {
  ValueMask mask;
  Random random(2, 0);
  for (int round = 0; round < 2000; ++round) {
    const nlohmann::json document = {
        {Printable(AnyValue(random)), {Printable(AnyValue(random)), nullptr}},
        {"numbers", {random.Next(), 1e-30 * random.Fraction(), -0.5, true}}};
    const std::string text = document.dump(-1, ' ', round % 2 == 0);
    const std::string masked = mask.Value(text, Matching::kSoughtWords);
    ASSERT_EQ(nlohmann::json::parse(masked).size(), 2) << text;
    ASSERT_NE(masked, text);
  }
}

TEST(ValueMask, NumbersStayDistinctAndWithinTheirTypes) {
  ValueMask mask;
  std::set<uint64_t> seen;
  for (uint64_t number = 0; number < 1000; ++number) {
    const uint64_t masked = NumberIn(mask.Number(std::to_string(number)));
    EXPECT_EQ(masked <= 127, number <= 127);
    EXPECT_EQ(masked <= 255, number <= 255);
    seen.insert(masked);
  }
  EXPECT_EQ(seen.size(), 1000);
  EXPECT_EQ(mask.Number("-0012345.6700"), "-00" + mask.Number("12345.67") + "00");
  EXPECT_NE(mask.Number("123456789012"), "123456789012");
}

TEST(QuoteValue, GivesBackAnyText) {
  Random random(3, 0);
  for (int round = 0; round < 2000; ++round) {
    const std::string value = AnyValue(random) + "'\n\\%";
    const std::string literal = QuoteValue(value);
    if (IsUtf8(value)) {
      EXPECT_EQ(TokenizeSql(literal).at(0).Unescaped(), value);
    }
    EXPECT_EQ(Printable(literal), literal);
  }
}

TEST(TenantMask, NoLiteralOrCommentOfAnyStatementShows) {
  const Strings pieces = {"SELECT",
                          "SET",
                          "INSERT INTO t VALUES",
                          "SHOW",
                          "(",
                          ")",
                          ",",
                          "=",
                          "LIKE",
                          "AS",
                          "REGEXP",
                          "@v",
                          "FROM t",
                          "IN",
                          "COLLATE",
                          "NAMES",
                          "CONVERT_TZ(",
                          "DATE_FORMAT(",
                          "UNHEX(",
                          "time_zone",
                          "table_schema",
                          "information_schema.t",
                          "X",
                          "B",
                          "LIMIT",
                          "'confidential'",
                          "\"%confidential%\"",
                          "_binary'confidential'",
                          "'$.confidential'",
                          "'[\"confidential\"]'",
                          "/* confidential */",
                          "/*+ confidential */",
                          "/*!999999 confidential */",
                          "-- confidential\n",
                          "0x636f6e666964656e7469616c"};
  TenantMask mask("shop", "class_1", Dialect("10.11.19-MariaDB"), {});
  Random random(4, 0);
  int replayed = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string sql = pieces[random.Below(4)];
    for (uint64_t left = 1 + random.Below(7); left > 0; --left)
      sql += " " + pieces[random.Below(pieces.size())];
    sql += std::string(Less(std::ranges::count(sql, '('), std::ranges::count(sql, ')')), ')');
    mask.StudyStatement(sql);
    const std::string masked = mask.MaskStatement(sql);
    ASSERT_FALSE(Contains(masked, "confidential") || Contains(masked, "636f6e66")) << sql;
    replayed += IsStandIn(masked) ? 0 : 1;
  }
  EXPECT_GT(replayed, 10'000);
}

}  // namespace
}  // namespace mtbench
