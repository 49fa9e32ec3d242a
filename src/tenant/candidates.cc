#include "tenant/candidates.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "mtbench/sql/statement.h"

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

}  // namespace

Candidates::Candidates(const std::vector<std::string>& conditions) {
  for (const std::string& condition : conditions) {
    const Statement statement(condition);
    for (size_t at = 0; at < statement.size(); ++at) {
      if (statement[at].kind == SqlToken::Kind::kString) texts_.push_back(statement[at].Unquoted());
      if (!statement[at].IsNumber()) continue;
      const double number = ParseNumber<double>(statement[at].text).value_or(0);
      const bool is_negative = statement[at - 1].Is("-") || statement[at - 2].Is("-");
      numbers_.push_back(is_negative ? -number : number);
    }
  }
}

std::vector<Values> Candidates::Constants(const ColumnType& type, const Values& usual) const {
  std::vector<std::string> literals = usual.choices;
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
  std::vector<Values> constants;
  std::set<std::string> seen;
  for (const std::string& literal : literals) {
    if (seen.insert(literal).second) constants.push_back(Values::OneOf({literal}));
  }
  return constants;
}

std::vector<Values> Candidates::Series(const ColumnType& type, const Values& usual) const {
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

std::vector<std::string> Candidates::NumbersFor(const ColumnType& type, const Values& usual) const {
  std::vector<double> guesses = {1, 2};
  for (const double number : numbers_)
    guesses.insert(guesses.end(), {number, number + 1, number - 1});
  guesses.insert(guesses.end(), {0, 10, 100, 0.5, -1, static_cast<double>(usual.first)});

  const double end = usual.before.empty() ? static_cast<double>(usual.first + usual.count) : 1;
  const double least = type.name == "year" ? 1901 : 0;
  const bool is_whole =
      type.family() == Family::kWhole || (type.name == "decimal" && type.scale == 0);
  std::vector<std::string> literals;
  for (const double guess : guesses) {
    if (std::abs(guess) < end && (guess >= least || !type.is_unsigned()) &&
        (!is_whole || guess == std::floor(guess))) {
      literals.push_back(fmt::format("{}", guess));
    }
  }
  return literals;
}

std::vector<std::string> Candidates::TextsFor(const ColumnType& type, const Values& usual) const {
  std::vector<std::string> guesses;
  guesses.reserve(texts_.size());
  for (const std::string& text : texts_)
    guesses.push_back(Contains(text, "%") ? Matching(text) : text);
  guesses.insert(guesses.end(), {"name@example.com", "1234567890", "12345", "ABC", "AB", "1"});
  for (const double number : numbers_) {
    if (!IsLength(number)) continue;
    for (const char filler : {'a', '1'}) guesses.emplace_back(static_cast<size_t>(number), filler);
  }
  std::vector<std::string> literals = {usual.For(0), usual.For(usual.count - 1)};
  for (const std::string& guess : guesses) {
    if (guess.size() <= type.length) literals.push_back(QuoteText(guess));
  }
  return literals;
}

std::vector<std::string> Candidates::TimesFor(const ColumnType& type) const {
  if (type.family() == Family::kTime)
    return {"TIME'09:00:00'", "TIME'17:00:00'", "TIME'00:30:00'", "TIME'12:00:00'"};
  std::vector<double> years = {2024, 2025};
  for (const std::string& text : texts_)
    years.push_back(ParseNumber<int>(text.substr(0, 4)).value_or(0));
  years.insert(years.end(), numbers_.begin(), numbers_.end());
  years.insert(years.end(), {2020, 2010, 2000, 2030, 1980});
  std::vector<std::string> literals;
  for (const double year : years) {
    if (year < 1972 || year > 2036 || year != std::floor(year)) continue;
    for (const double near : {year, year - 1, year + 1})
      literals.push_back(fmt::format("DATE'{}-06-15'", near));
  }
  return literals;
}

}  // namespace mtbench
