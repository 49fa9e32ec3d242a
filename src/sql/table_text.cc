#include "mtbench/sql/table_text.h"

#include <fmt/format.h>

namespace mtbench {
namespace {

// Calls `visit` with the first token and the end of each item in the parentheses that open at
// `open`.
template <typename Visit>
void ForEachItem(const Statement& statement, size_t open, const Visit& visit) {
  for (size_t end = open; end < statement.size() && !statement[end].Is(")");) {
    const size_t first = end + 1;
    end = statement.Find(first, {",", ")"});
    visit(first, end);
  }
}

// Adds the places of an option's values, in the CREATE or ALTER TABLE whose name ends at `at`.
void AddTableOptions(const Statement& statement, size_t at, std::string_view option,
                     std::vector<size_t>& places) {
  const size_t first = at;
  bool in_partitions = false;
  for (int depth = 0; at < statement.size() && !statement[at].Is(";"); ++at) {
    if (depth == 0 && statement.IsKeyword(at, {"SELECT"})) return;
    depth += static_cast<int>(statement[at].Is("(")) - static_cast<int>(statement[at].Is(")"));
    in_partitions = in_partitions || statement.IsKeyword(at, {"PARTITION"});
    const bool is_column =
        statement.IsKeyword(at - 1, {"ADD", "COLUMN", "MODIFY", "CHANGE", "DROP", "ALTER", "AFTER",
                                     "TO", "KEY", "INDEX", "CONSTRAINT", "EXISTS", "BY", "("}) ||
        statement[at - 2].Is("CHANGE");
    const size_t value = at + (statement[at + 1].Is("=") ? 2 : 1);
    if ((depth == 0 || in_partitions) && (at == first || !is_column) &&
        statement.IsKeyword(at, {option}) && statement[value].kind != SqlToken::Kind::kSymbol) {
      places.push_back(value);
    }
  }
}

// Takes an option out wherever it stands, and gives its first value.
std::string TakeOption(Statement& statement, std::string_view option) {
  const std::vector<size_t> values = FindTableOptions(statement, option);
  for (const size_t value : values)
    statement.Replace(value - (statement[value - 1].Is("=") ? 2 : 1), value + 1, "");
  return values.empty() ? "" : statement[values.front()].Unquoted();
}

TableText TakeApart(Statement& statement, size_t open) {
  if (!statement[open].Is("(")) return {};
  const size_t end = statement.Find(open + 1, {")"}) + 1;
  TakeOption(statement, "TABLESPACE");
  const std::string engine = TakeOption(statement, "ENGINE");
  return {statement.AsTemplate(open, end), engine, std::string(Trim(statement.AsTemplate(end)))};
}

}  // namespace

std::vector<size_t> FindTableOptions(const Statement& statement, std::string_view option) {
  std::vector<size_t> places;
  for (size_t at = 0; at < statement.size(); ++at) {
    const auto subject = Subject::Of(statement, at);
    if (subject && subject->object.kind == ObjectKind::kTable && !statement[at].Is("DROP"))
      AddTableOptions(statement, subject->name_end, option, places);
  }
  return places;
}

bool IsSelfContainedEngine(std::string_view engine) {
  return SqlToken{SqlToken::Kind::kWord, engine, false}.IsAny(
      {"InnoDB", "MyISAM", "Aria", "MEMORY", "HEAP", "CSV", "ARCHIVE", "BLACKHOLE", "RocksDB",
       "TokuDB", "Mroonga"});
}

TableText TableText::Of(std::string_view sql) {
  Statement statement(sql);
  return TakeApart(statement, Subject::Of(statement).value().name_end);
}

TableText TableText::ForCopies(std::string_view sql, std::vector<std::string>& lost_parents) {
  Statement statement(sql);
  const Subject subject = Subject::Of(statement).value();
  TakeOption(statement, "AUTO_INCREMENT");
  ForEachItem(statement, subject.name_end, [&](size_t first, size_t end) {
    if (!statement[first].Is("CONSTRAINT")) return;
    const size_t parent = statement.Find(first, {"REFERENCES", ",", ")"}) + 1;
    if (parent < end && statement[parent].Unquoted() != subject.object.name) {
      lost_parents.push_back(statement[parent].Unquoted());
      return statement.Replace(first - 1, end, "");
    }
    statement.Replace(first, first + 2, "");
    if (parent < end) statement.Replace(parent, parent + 1, "{schema}.{table}");
  });
  return TakeApart(statement, subject.name_end);
}

std::vector<std::string> CheckConditionsOf(std::string_view sql) {
  const Statement statement(sql);
  std::vector<std::string> conditions;
  for (size_t at = 0; at < statement.size(); ++at) {
    if (statement.IsKeyword(at, {"PERIOD"}) && statement[at + 1].Is("FOR") &&
        !statement[at + 2].Is("SYSTEM_TIME"))
      conditions.push_back(
          fmt::format("({} < {})", statement[at + 4].text, statement[at + 6].text));
    if (!statement.IsKeyword(at, {"CHECK"})) continue;
    const size_t end = statement.Find(at + 2, {")"}) + 1;
    if (!statement[end + 1].Is("ENFORCED")) conditions.emplace_back(statement.Text(at + 1, end));
  }
  return conditions;
}

bool HaveSameColumns(std::string_view one, std::string_view other) {
  const auto words_of = [](std::string_view list) {
    const Statement statement(list);
    std::vector<std::string_view> words;
    ForEachItem(statement, 0, [&](size_t first, size_t /*end*/) {
      if (statement[first].IsAny({"CONSTRAINT", "FOREIGN", "CHECK", "PRIMARY", "UNIQUE"})) return;
      for (size_t at = first, end = statement.Find(first, {"REFERENCES", ",", ")"}); at < end;
           ++at) {
        if (statement[at].kind != SqlToken::Kind::kVersionMark) words.push_back(statement[at].text);
      }
    });
    return words;
  };
  return words_of(one) == words_of(other);
}

}  // namespace mtbench
