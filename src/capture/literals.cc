#include "capture/literals.h"

#include <regex>

#include "mtbench/sql/template.h"

namespace mtbench {
namespace {

constexpr size_t kLongestSetting = 64;

// Such as POINT(1 2).
bool IsWellKnownText(std::string_view text) {
  const auto is_shape = [](const std::string& word) {
    return IsOneOf(word, {"POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING",
                          "MULTIPOLYGON", "GEOMETRYCOLLECTION"});
  };
  return text.ends_with(')') && is_shape(std::string(Trim(text.substr(0, text.find('('))))) &&
         std::ranges::all_of(RunsOf(text, "0123456789+-.,() "), is_shape);
}

// Such as %Y-%m-%dT%H.
bool IsDateFormat(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%') {
      ++at;
    } else if (IsWordByte(text[at]) && !Contains("0TZ", text.substr(at, 1))) {
      return false;
    }
  }
  return true;
}

// Or a collation.
bool IsCharacterSet(std::string_view text) {
  static const std::regex kName(
      "(armscii8|ascii|big5|binary|cp\\d+|dec8|euc(jpms|kr)|gb(k|\\d+)|geostd8|greek|hebrew|hp8|"
      "keybcs2|koi8[ru]|latin\\d|mac(ce|roman)|[su]jis|swe7|tis620|ucs2|"
      "utf\\d+(mb\\d|le)?)(_\\w{2,30})?",
      std::regex::icase);
  return text.size() <= kLongestSetting && std::regex_match(text.begin(), text.end(), kName);
}

bool IsTimeZone(std::string_view text) {
  static const std::regex kZone(
      R"([+-]\d\d?:\d\d|UTC|GMT|SYSTEM|)"
      R"((Africa|America|Asia|Atlantic|Australia|Etc|Europe|Pacific|US)/[\w/+-]+)",
      std::regex::icase);
  return text.size() <= kLongestSetting && std::regex_match(text.begin(), text.end(), kZone);
}

// Whether the string goes into a setting that takes only the server's own words, such as sql_mode.
bool IsChoiceOfSetting(const Statement& statement, size_t at) {
  if (!statement[0].Is("SET") || (statement.VerbPlace() > 0 && at > statement.VerbPlace()))
    return false;
  size_t item = 0;
  while (statement.Find(item + 1, {","}) < at) item = statement.Find(item + 1, {","});
  const size_t name = statement.Find(item, {"="}) - 1;
  const bool is_users = statement[name - 1].Is("@") && !statement[name - 2].Is("@");
  return !is_users && name < at &&
         IsOneOf(statement[name].Unquoted(),
                 {"sql_mode", "transaction_isolation", "tx_isolation", "optimizer_switch",
                  "default_storage_engine", "lc_time_names", "lc_messages"});
}

}  // namespace

std::vector<size_t> EnclosingCalls(const Statement& statement) {
  std::vector<size_t> calls;
  std::vector<size_t> open = {statement.size()};
  for (size_t at = 0; at < statement.size(); ++at) {
    if (statement[at].Is(")") && open.size() > 1) open.pop_back();
    calls.push_back(open.back());
    if (statement[at].Is("(")) open.push_back(at - 1);
  }
  return calls;
}

const SqlToken& LeadOf(const Statement& statement, size_t at) {
  const SqlToken& before = statement[at - 1];
  return before.text.starts_with('_') || before.IsAny({"BINARY", "N"}) ? statement[at - 2] : before;
}

bool IsSoughtPart(const Statement& statement, size_t at, size_t call) {
  return statement[call].IsAny({"LOCATE", "INSTR", "POSITION"}) ||
         (statement[call].Is("CONCAT") && statement[call - 1].Is("LIKE")) ||
         LeadOf(statement, at).IsAny({"REGEXP", "RLIKE"});
}

bool IsJsonPath(std::string_view text) { return text.starts_with("$.") || text.starts_with("$["); }

bool IsSyntax(const Statement& statement, size_t at, size_t call) {
  const std::string value = statement[at].Unescaped();
  const bool is_setting = statement[0].Is("SET");
  const bool takes_format =
      statement[call].IsAny({"DATE_FORMAT", "TIME_FORMAT", "STR_TO_DATE", "FROM_UNIXTIME"});
  return (takes_format && IsDateFormat(value)) ||
         (statement[at - 1].Is("INTERVAL") && IsMadeOf(value, "0123456789-:. ")) ||
         ((is_setting || statement[call].Is("CONVERT_TZ")) && IsTimeZone(value)) ||
         ((is_setting || statement[at - 1].Is("COLLATE")) && IsCharacterSet(value)) ||
         IsChoiceOfSetting(statement, at) || IsWellKnownText(value);
}

bool IsHintWord(std::string_view word) {
  static const Strings kParts = Split(
      "bka bnl condition derived dupsweedout execution firstmatch fixed group hash icp index "
      "intoexists "
      "join loosescan materialization max merge mrr name no optimization order prefix pushdown qb "
      "range "
      "scan semijoin skip subquery suffix time",
      ' ');
  return std::ranges::all_of(Split(ToLower(word), '_'),
                             [](auto& part) { return Includes(kParts, part); });
}

std::string WithoutIdleComments(Statement statement, const Dialect& dialect) {
  for (size_t at = 0; at < statement.size(); ++at) {
    const std::string_view mark = statement[at].text;
    if (statement[at].kind != SqlToken::Kind::kVersionMark || mark == "*/") continue;
    const int version = ParseNumber<int>(mark.substr(mark.find('!') + 1)).value_or(0);
    if (dialect.RunsComment(version, Contains(mark, "M"))) continue;
    const size_t first = at;
    while (at + 1 < statement.size() && !statement[at].Is("*/")) ++at;
    statement.Replace(first, at + 1, " ");
  }
  return InSchema(statement.AsTemplate(), "");
}

Strings RunsOf(std::string_view text, std::string_view separators) {
  Strings runs;
  ChangeRuns(text, separators, [&](std::string_view run) { return runs.emplace_back(run); });
  return runs;
}

}  // namespace mtbench
