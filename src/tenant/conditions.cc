#include <cmath>

#include "tenant/introspection.h"

namespace mtbench {
namespace {

using Family = ColumnType::Family;

// A text that a pattern of LIKE matches.
std::string Matching(std::string_view pattern, std::string_view for_any = "a") {
  return ReplaceAll(ReplaceAll(pattern, "_", "a"), "%", for_any);
}

bool IsLength(double number) {
  return number >= 1 && number <= 255 && number == std::floor(number);
}

// Values that may satisfy some conditions, guessed from their literals. The likeliest are first.
class Candidates {
 public:
  explicit Candidates(const Strings& conditions) {
    for (const std::string& condition : conditions) {
      const Statement statement(condition);
      for (size_t at = 0; at < statement.size(); ++at) {
        if (statement[at].kind == SqlToken::Kind::kString)
          texts_.push_back(statement[at].Unquoted());
        if (!statement[at].IsNumber()) continue;
        const double number = ParseNumber<double>(statement[at].text).value_or(0);
        const bool is_negative = statement[at - 1].Is("-") || statement[at - 2].Is("-");
        numbers_.push_back(is_negative ? -number : number);
      }
    }
  }

  // One value each.
  std::vector<Values> Constants(const ColumnType& type, const Values& usual) const {
    Strings literals = usual.choices;
    if (type.family() == Family::kWhole || type.family() == Family::kFraction) {
      literals = NumbersFor(type, usual);
    } else if (type.family() == Family::kText) {
      literals = TextsFor(type, usual);
    } else if (type.family() != Family::kOther) {
      literals = TimesFor(type);
    } else if (literals.empty()) {
      literals = {usual.For(0), usual.For(1), "'[]'", "'{}'"};
      if (type.name != "json") literals.resize(2);
    }
    Strings distinct;
    for (const std::string& literal : literals) AddOnce(distinct, literal);
    return Map(distinct, [](const std::string& literal) { return Values::OneOf({literal}); });
  }

  // For a column that must differ from row to row.
  std::vector<Values> Series(const ColumnType& type, const Values& usual) const {
    std::vector<Values> series = {usual};
    const auto add_text = [&](const std::string& before, const std::string& after) {
      if (before.size() + usual.letters + after.size() > type.length) return;
      Values& text = series.emplace_back(usual);
      text.before = QuoteText(before);
      text.before.pop_back();
      text.after = QuoteText(after).substr(1);
    };
    if (type.family() == Family::kText && usual.letters > 0) {
      add_text("", "@example.com");
      for (const std::string& pattern : texts_) {
        if (const size_t any = pattern.find('%'); any != std::string::npos)
          add_text(Matching(pattern.substr(0, any)), Matching(pattern.substr(any + 1)));
      }
    }
    for (const double number : numbers_) {
      const auto whole = static_cast<uint64_t>(std::clamp(number, 0.0, 1e18));
      if (usual.letters > 0 && IsLength(number) && whole > usual.letters) {
        add_text("", std::string(whole - usual.letters, 'a'));
      } else if (usual.letters == 0 && whole >= usual.first &&
                 whole + 1 - usual.first < usual.count) {
        Values& later = series.emplace_back(usual);
        later.count -= whole + 1 - std::exchange(later.first, whole + 1);
      }
    }
    return series;
  }

 private:
  Strings NumbersFor(const ColumnType& type, const Values& usual) const {
    std::vector<double> guesses = {1, 2};
    for (const double number : numbers_) Extend(guesses, {number, number + 1, number - 1});
    Extend(guesses, {0, 10, 100, 0.5, -1, static_cast<double>(usual.first)});

    const double end = usual.before.empty() ? static_cast<double>(usual.first + usual.count) : 1;
    const double least = type.name == "year" ? 1901 : 0;
    const bool is_whole =
        type.family() == Family::kWhole || (type.name == "decimal" && type.scale == 0);
    Strings literals;
    for (const double guess : guesses) {
      if (std::abs(guess) < end && (guess >= least || !type.is_unsigned()) &&
          (!is_whole || guess == std::floor(guess)))
        literals.push_back(fmt::format("{}", guess));
    }
    return literals;
  }

  Strings TextsFor(const ColumnType& type, const Values& usual) const {
    Strings guesses = Map(texts_, [&](const std::string& text) {
      return Contains(text, "%") ? Matching(text) : text;
    });
    Extend(guesses, {"name@example.com", "1234567890", "12345", "ABC", "AB", "1"});
    for (const double number : numbers_) {
      if (!IsLength(number)) continue;
      for (const char filler : {'a', '1'})
        guesses.emplace_back(static_cast<size_t>(number), filler);
    }
    Strings literals = {usual.For(0), usual.For(usual.count - 1)};
    for (const std::string& guess : guesses) {
      if (guess.size() <= type.length) literals.push_back(QuoteText(guess));
    }
    return literals;
  }

  Strings TimesFor(const ColumnType& type) const {
    if (type.family() == Family::kTime)
      return {"TIME'09:00:00'", "TIME'17:00:00'", "TIME'00:30:00'", "TIME'12:00:00'"};
    std::vector<double> years = {2024, 2025};
    for (const std::string& text : texts_)
      years.push_back(ParseNumber<int>(text.substr(0, 4)).value_or(0));
    Extend(years, numbers_);
    Extend(years, {2020, 2010, 2000, 2030, 1980});
    Strings literals;
    for (const double year : years) {
      if (year < 1972 || year > 2036 || year != std::floor(year)) continue;
      for (const double near : {year, year - 1, year + 1})
        literals.push_back(fmt::format("DATE'{}-06-15'", near));
    }
    return literals;
  }

  std::vector<double> numbers_;
  Strings texts_;
};

constexpr double kMostCombinations = 100'000;
constexpr size_t kMostSolutions = 16;

// Conditions that share columns, and so must be met together.
struct ConditionGroup {
  Strings conditions;
  std::set<size_t> columns;
};

std::vector<ConditionGroup> GroupConditions(const Strings& conditions, const TableModel& table) {
  std::vector<ConditionGroup> groups;
  for (const std::string& condition : conditions) {
    const std::vector<size_t> named = ColumnsNamedIn(condition, table);
    ConditionGroup joined{{condition}, {named.begin(), named.end()}};
    std::erase_if(groups, [&](const ConditionGroup& other) {
      const auto is_shared = [&](size_t column) { return other.columns.contains(column); };
      if (std::ranges::none_of(named, is_shared)) return false;
      Extend(joined.conditions, other.conditions);
      joined.columns.insert(other.columns.begin(), other.columns.end());
      return true;
    });
    if (!named.empty()) groups.push_back(std::move(joined));
  }
  return groups;
}

// One column of a group.
struct Unknown {
  size_t column;
  bool is_constant;  // If not, all rows follow one candidate.
  std::vector<Values> candidates;
};

bool IsInForeignKey(const TableModel& table, size_t column) {
  return std::ranges::any_of(table.foreign_keys,
                             [&](const ForeignKey& key) { return Includes(key.columns, column); });
}

// Whether the column has the most values among those of some key.
bool MustDiffer(const TableModel& table, size_t column) {
  const auto rank = [&](size_t each) {
    return std::pair(!IsInForeignKey(table, each), table.columns[each].values.count);
  };
  return table.columns[column].is_counter ||
         std::ranges::any_of(table.keys, [&](const std::vector<size_t>& key) {
           return *std::ranges::max_element(key, {}, rank) == column;
         });
}

std::vector<Unknown> UnknownsOf(const ConditionGroup& group, const std::vector<ColumnType>& types,
                                const TableModel& table) {
  const Candidates guesses(group.conditions);
  const auto most = static_cast<size_t>(
      std::pow(kMostCombinations, 1 / static_cast<double>(group.columns.size())));
  std::vector<Unknown> unknowns;
  uint64_t references = 0;
  for (const size_t place : group.columns) {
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
std::string SearchSql(const ConditionGroup& group, const std::vector<Unknown>& unknowns,
                      const TableModel& table) {
  Strings lists;
  Strings numbers;
  Strings nulls;
  std::string order;
  for (const auto& [place, is_constant, candidates] : unknowns) {
    const std::string name = QuoteName(table.columns[place].name);
    const std::string number = fmt::format("mtbench_{}", place);
    Strings rows;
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
      "{0})) LIMIT {5}",
      Join(numbers, ", "), Join(nulls, "+"), Join(lists, ", "),
      Join(group.conditions, ") IS NOT FALSE AND ("), order, kMostSolutions);
}

void Adopt(std::vector<Strings> solutions, const std::vector<Unknown>& unknowns,
           TableModel& table) {
  const Strings best = solutions.front();
  std::erase_if(solutions, [&](const Strings& solution) {
    for (size_t i = 0; i < unknowns.size(); ++i) {
      if (!unknowns[i].is_constant && solution[i] != best[i]) return true;
    }
    return solution.back() != best.back();
  });
  for (size_t i = 0; i < unknowns.size(); ++i) {
    const auto pick = [&](const Strings& solution) -> const Values& {
      return unknowns[i].candidates.at(ParseNumber<size_t>(solution[i]).value());
    };
    Strings choices = Map(solutions, [&](const auto& solution) { return pick(solution).For(0); });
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

void MeetConditions(Connection& connection, const Strings& conditions,
                    const std::vector<ColumnType>& types, TableModel& table) {
  constexpr size_t kMostUnknowns = 16;
  for (const ConditionGroup& group : GroupConditions(conditions, table)) {
    if (group.columns.size() > kMostUnknowns) continue;
    const std::vector<Unknown> unknowns = UnknownsOf(group, types, table);
    std::vector<Strings> solutions;
    // If the server rejects it, the usual values may do. A trial of the rows has the last word.
    connection.ForEachRowUnless({}, SearchSql(group, unknowns, table), [&](Connection::Row row) {
      solutions.emplace_back(row.begin(), row.end());
    });
    if (!solutions.empty()) Adopt(solutions, unknowns, table);
  }
}

}  // namespace mtbench
