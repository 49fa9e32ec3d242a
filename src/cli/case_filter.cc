#include "cli/case_filter.h"

#include <regex>
#include <set>

#include "cli/preview.h"

namespace mtbench {
namespace {

std::regex CompileFilter(const std::string& pattern) {
  try {
    return std::regex(pattern, std::regex::extended);
  } catch (const std::regex_error& error) {
    throw UsageError("--benchmark_filter takes a POSIX extended regular expression: {}",
                     error.what());
  }
}

// For each case, a number that only its partner in a pair has too.
std::vector<size_t> NumberComparisons(const std::vector<Case>& cases) {
  std::array<size_t, 2> so_far{};
  std::vector<size_t> numbers;
  numbers.reserve(cases.size());
  for (const Case& test : cases) numbers.push_back(so_far.at(test.side)++);
  return numbers;
}

}  // namespace

std::string ListCases(const Options& options) {
  std::string text;
  for (const ResolvedCase& test : Preview(options).cases) text += test.name.Text() + "\n";
  return Printable(text);
}

void FilterCases(const std::string& pattern, Options& options) {
  if (pattern.empty() || pattern == "all") return;  // As in Google Benchmark.
  const bool is_negative = pattern.starts_with('-');
  const std::regex expression = CompileFilter(pattern.substr(is_negative ? 1 : 0));
  const std::vector<size_t> numbers = NumberComparisons(options.cases);
  const Preview preview(options);
  std::set<size_t> matching;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (std::regex_search(preview.cases[i].name.Text(), expression)) matching.insert(numbers[i]);
  }
  std::vector<Case> kept;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (matching.contains(numbers[i]) != is_negative) kept.push_back(options.cases[i]);
  }
  if (kept.empty()) {
    throw UsageError(
        "--benchmark_filter leaves no case, such as {}; --benchmark_list_tests names them",
        preview.cases.front().name.Text());
  }
  options.cases = std::move(kept);
}

}  // namespace mtbench
