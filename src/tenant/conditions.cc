#include "tenant/conditions.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "mtbench/base/text.h"
#include "tenant/candidates.h"

namespace mtbench {
namespace {

constexpr double kMostCombinations = 100'000;
constexpr size_t kMostSolutions = 16;

// Conditions that share columns, and so must be met together.
struct Puzzle {
  std::vector<std::string> conditions;
  std::set<size_t> columns;
};

std::vector<Puzzle> FindPuzzles(const std::vector<std::string>& conditions,
                                const TableModel& table) {
  std::vector<Puzzle> puzzles;
  for (const std::string& condition : conditions) {
    const std::vector<size_t> named = ColumnsNamedIn(condition, table);
    Puzzle joined{{condition}, {named.begin(), named.end()}};
    std::erase_if(puzzles, [&](const Puzzle& other) {
      const auto is_shared = [&](size_t column) { return other.columns.contains(column); };
      if (std::none_of(named.begin(), named.end(), is_shared)) return false;
      joined.conditions.insert(joined.conditions.end(), other.conditions.begin(),
                               other.conditions.end());
      joined.columns.insert(other.columns.begin(), other.columns.end());
      return true;
    });
    if (!named.empty()) puzzles.push_back(std::move(joined));
  }
  return puzzles;
}

// One column of a puzzle.
struct Unknown {
  size_t column;
  bool is_constant;  // If not, all rows follow one candidate.
  std::vector<Values> candidates;
};

bool IsInForeignKey(const TableModel& table, size_t column) {
  return std::any_of(table.foreign_keys.begin(), table.foreign_keys.end(),
                     [&](const ForeignKey& key) {
                       return std::count(key.columns.begin(), key.columns.end(), column) > 0;
                     });
}

// Whether the column has the most values among those of some key.
bool MustDiffer(const TableModel& table, size_t column) {
  const auto has_fewer = [&](size_t a, size_t b) {
    const auto rank = [&](size_t each) {
      return std::pair(!IsInForeignKey(table, each), table.columns[each].values.count);
    };
    return rank(a) < rank(b);
  };
  return table.columns[column].is_counter ||
         std::any_of(table.keys.begin(), table.keys.end(), [&](const std::vector<size_t>& key) {
           return *std::max_element(key.begin(), key.end(), has_fewer) == column;
         });
}

std::vector<Unknown> UnknownsOf(const Puzzle& puzzle, const std::vector<ColumnType>& types,
                                const TableModel& table) {
  const Candidates guesses(puzzle.conditions);
  const auto most = static_cast<size_t>(
      std::pow(kMostCombinations, 1 / static_cast<double>(puzzle.columns.size())));
  std::vector<Unknown> unknowns;
  uint64_t references = 0;
  for (const size_t place : puzzle.columns) {
    const Column& column = table.columns[place];
    Unknown& unknown = unknowns.emplace_back(Unknown{place, false, {}});
    if (IsInForeignKey(table, place)) {
      // A stand-in. Such columns get different parents, in this order.
      unknown.candidates = {Values::OneOf({column.values.For(references++ % column.values.count)})};
    } else if (MustDiffer(table, place) && column.values.choices.empty()) {
      unknown.candidates = guesses.Series(types[place], column.values);
    } else {
      unknown.is_constant = true;
      unknown.candidates = guesses.Constants(types[place], column.values);
    }
    unknown.candidates.resize(std::min(unknown.candidates.size(), most));
    if (column.is_nullable) unknown.candidates.push_back(Values::OneOf({"NULL"}));
  }
  return unknowns;
}

// Gives the numbers of each solution's candidates. Those with the fewest NULLs come first.
std::string SearchSql(const Puzzle& puzzle, const std::vector<Unknown>& unknowns,
                      const TableModel& table) {
  std::vector<std::string> lists;
  std::vector<std::string> numbers;
  std::vector<std::string> nulls;
  std::string order;
  for (const auto& [place, is_constant, candidates] : unknowns) {
    const std::string name = QuoteName(table.columns[place].name);
    const std::string number = fmt::format("mtbench_{}", place);
    std::vector<std::string> rows;
    rows.reserve(candidates.size());
    for (const Values& candidate : candidates)
      rows.push_back(
          fmt::format("SELECT {} {}, {} {}", rows.size(), number, candidate.For(0), name));
    lists.push_back(fmt::format("({}) {}", Join(rows, " UNION ALL "), number));
    numbers.push_back(number);
    nulls.push_back(fmt::format("ISNULL({})", name));
    if (!is_constant) order += number + ", ";
  }
  return fmt::format(
      "SELECT {0}, {1} FROM {2} WHERE ({3}) IS NOT FALSE ORDER BY {1}, {4}CRC32(CONCAT_WS(',', "
      "{0})) "
      "LIMIT {5}",
      Join(numbers, ", "), Join(nulls, "+"), Join(lists, ", "),
      Join(puzzle.conditions, ") IS NOT FALSE AND ("), order, kMostSolutions);
}

void Adopt(std::vector<std::vector<std::string>> solutions, const std::vector<Unknown>& unknowns,
           TableModel& table) {
  const std::vector<std::string> best = solutions.front();
  std::erase_if(solutions, [&](const std::vector<std::string>& solution) {
    for (size_t i = 0; i < unknowns.size(); ++i) {
      if (!unknowns[i].is_constant && solution[i] != best[i]) return true;
    }
    return solution.back() != best.back();
  });
  for (size_t i = 0; i < unknowns.size(); ++i) {
    const auto pick = [&](const std::vector<std::string>& solution) -> const Values& {
      return unknowns[i].candidates.at(ParseNumber<size_t>(solution[i]).value());
    };
    std::vector<std::string> choices;
    choices.reserve(solutions.size());
    for (const auto& solution : solutions) choices.push_back(pick(solution).For(0));
    Column& column = table.columns[unknowns[i].column];
    column.values = unknowns[i].is_constant ? Values::OneOf(choices) : pick(best);
    column.is_conditioned = true;
  }
}

}  // namespace

std::vector<size_t> ColumnsNamedIn(std::string_view expression, const TableModel& table) {
  std::set<std::string> names;
  for (const SqlToken& token : TokenizeSql(expression)) {
    if (token.IsName()) names.insert(ToLower(token.Unquoted()));
  }
  std::vector<size_t> places;
  for (size_t place = 0; place < table.columns.size(); ++place) {
    if (names.contains(ToLower(table.columns[place].name))) places.push_back(place);
  }
  return places;
}

void MeetConditions(Connection& connection, const std::vector<std::string>& conditions,
                    const std::vector<ColumnType>& types, TableModel& table) {
  constexpr size_t kMostUnknowns = 16;
  for (const Puzzle& puzzle : FindPuzzles(conditions, table)) {
    if (puzzle.columns.size() > kMostUnknowns) continue;
    const std::vector<Unknown> unknowns = UnknownsOf(puzzle, types, table);
    try {
      const auto solutions = connection.Rows(SearchSql(puzzle, unknowns, table));
      if (!solutions.empty()) Adopt(solutions, unknowns, table);
    } catch (const ServerError& error) {
      // The usual values may do all the same. A trial of the rows has the last word.
      if (error.is_fatal()) throw;
    }
  }
}

}  // namespace mtbench
