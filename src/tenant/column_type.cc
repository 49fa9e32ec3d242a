#include "tenant/column_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "mtbench/base/text.h"
#include "mtbench/sql/tokens.h"

namespace mtbench {
namespace {

constexpr uint64_t kCommonSpread = 1000;

uint64_t Power(uint64_t base, uint64_t exponent) {
  uint64_t power = 1;
  for (; exponent > 0 && power <= INT64_MAX / base; --exponent) power *= base;
  return power;
}

Values Numbers(uint64_t first, uint64_t count, std::string before = "", std::string after = "") {
  return {.before = std::move(before),
          .after = std::move(after),
          .count = count,
          .first = first,
          .spread = std::min(count, kCommonSpread)};
}

Values Letters(uint64_t length, std::string before = "'", std::string after = "'") {
  constexpr uint64_t kMostLetters = 12;
  if (length == 0) return Values::OneOf({"''"});
  const uint64_t letters = std::min(length, kMostLetters);
  const uint64_t count = Power(26, letters);
  return {std::move(before), std::move(after), count, 0, letters, {}, count};
}

const std::map<std::string, int>& IntegerBits() {
  static const std::map<std::string, int> kBits = {
      {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 63}};
  return kBits;
}

// The text before and after one coordinate, in each kind of geometry.
const std::map<std::string, std::pair<std::string, std::string>>& Geometries() {
  static const std::map<std::string, std::pair<std::string, std::string>> kGeometries = {
      {"geometry", {"POINT(", " 1)"}},
      {"point", {"POINT(", " 1)"}},
      {"linestring", {"LINESTRING(0 0,", " 1)"}},
      {"polygon", {"POLYGON((0 0,", " 0,0 1,0 0))"}},
      {"multipoint", {"MULTIPOINT(0 0,", " 1)"}},
      {"multilinestring", {"MULTILINESTRING((0 0,", " 1))"}},
      {"multipolygon", {"MULTIPOLYGON(((0 0,", " 0,0 1,0 0)))"}},
      {"geometrycollection", {"GEOMETRYCOLLECTION(POINT(", " 1))"}},
      {"geomcollection", {"GEOMETRYCOLLECTION(POINT(", " 1))"}}};
  return kGeometries;
}

// Times start with the year 2024, and end before TIMESTAMP does.
std::optional<Values> ValuesOfPlainType(const std::string& name) {
  if (name == "date") return Numbers(739'251, 2'900'000, "FROM_DAYS(", ")");
  if (name == "datetime" || name == "timestamp") {
    Values moments = Numbers(1'704'067'200, 400'000'000, "FROM_UNIXTIME(", ")");
    moments.spread = 60'000'000;
    return moments;
  }
  if (name == "time") return Numbers(0, 3'020'399, "SEC_TO_TIME(", ")");
  if (name == "year") return Numbers(2000, 156);
  if (name == "json") return Letters(UINT64_MAX, R"('{"name": ")", R"("}')");
  if (name == "uuid")
    return Numbers(Power(10, 11), Power(10, 11), "'00000000-0000-4000-8000-", "'");
  if (name == "inet4") return Numbers(0x0A000001, 0xF0000000, "INET_NTOA(", ")");
  if (name == "inet6") return Numbers(1, UINT32_MAX, "INET6_NTOA(UNHEX(LPAD(HEX(", "),32,'0')))");
  return std::nullopt;
}

Values MembersOf(std::string_view enum_or_set) {
  std::vector<std::string> members;
  for (const SqlToken& token : TokenizeSql(enum_or_set)) {
    if (token.kind == SqlToken::Kind::kString) members.emplace_back(token.text);
  }
  return Values::OneOf(members);
}

}  // namespace

ColumnType::Family ColumnType::family() const {
  if (IntegerBits().contains(name) || name == "year" || name == "bit") return Family::kWhole;
  if (name == "decimal" || name == "float" || name == "double") return Family::kFraction;
  if (name == "date" || name == "datetime" || name == "timestamp") return Family::kDate;
  if (name == "time") return Family::kTime;
  const bool is_text = name.ends_with("char") || name.ends_with("text") ||
                       name.ends_with("binary") || name.ends_with("blob");
  return is_text ? Family::kText : Family::kOther;
}

bool ColumnType::is_unsigned() const {
  return Contains(complete, "unsigned") || name == "year" || name == "bit";
}

bool ColumnType::is_binary() const {
  return name.ends_with("binary") || name.ends_with("blob") || name == "bit" || name == "vector" ||
         Geometries().contains(name);
}

std::optional<std::string> ColumnType::IndexSuffix() const {
  constexpr uint64_t kLongestWhole = 191;  // In the oldest row formats.
  if (name == "json" || name == "vector" || Geometries().contains(name)) return std::nullopt;
  return family() == Family::kText && length > kLongestWhole ? "(16)" : "";
}

std::string ColumnType::LiteralOf(const std::string& column) const {
  if (family() == Family::kWhole) return fmt::format("IFNULL(CAST({}+0 AS CHAR), 'NULL')", column);
  if (is_binary()) return fmt::format("IFNULL(CONCAT('X''', HEX({}), ''''), 'NULL')", column);
  // A FLOAT shows only six digits.
  return fmt::format("QUOTE(CONVERT({}{} USING utf8mb4))", column, name == "float" ? "+0E0" : "");
}

Values ColumnType::ValuesOf(uint64_t distinct_length) const {
  if (const auto bits = IntegerBits().find(name); bits != IntegerBits().end()) {
    Values numbers = Numbers(1, (uint64_t{1} << (bits->second - (is_unsigned() ? 0 : 1))) - 1);
    if (complete.starts_with("tinyint(1)")) numbers.spread = 1;
    return numbers;
  }
  if (const auto geometry = Geometries().find(name); geometry != Geometries().end()) {
    constexpr uint64_t kDegrees = 80;
    return Numbers(1, kDegrees, "ST_GeomFromText('" + geometry->second.first,
                   fmt::format("{}',{})", geometry->second.second, srid));
  }
  if (auto plain = ValuesOfPlainType(name)) return *plain;
  if (name == "enum" || name == "set") return MembersOf(complete);
  if (name == "bit") return Numbers(0, Power(2, precision));
  if (name == "vector")
    return Values::OneOf({fmt::format("UNHEX(REPEAT('0000803F',{}))", length / 4)});
  if (family() == Family::kFraction) {
    const uint64_t digits = std::min<uint64_t>(precision - scale, name == "float" ? 7 : 15);
    return digits == 0 ? Numbers(1, 9, "0.") : Numbers(1, Power(10, digits) - 1);
  }
  Values text = Letters(std::min(length, distinct_length));
  // The server would pad it, and then not find it again.
  if (name == "binary" && length > 0) text.after.insert(0, length - text.letters, 'a');
  return text;
}

}  // namespace mtbench
