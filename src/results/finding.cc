#include "mtbench/results/finding.h"

#include <algorithm>

namespace mtbench {
namespace {

const Fact& FactNamed(std::string_view name, const std::vector<Fact>& facts) {
  const auto is_it = [&](const Fact& fact) { return fact.name == name; };
  return facts.at(std::find_if(facts.begin(), facts.end(), is_it) - facts.begin());
}

}  // namespace

Finding& Finding::With(Finding detail) {
  details.push_back(std::move(detail));
  return *this;
}

Finding& Finding::MarkedIf(bool busy) {
  machine_busy = busy;
  return *this;
}

double Finding::Number(std::string_view name) const {
  return std::get<Quantity>(FactNamed(name, facts).value).value;
}

std::string Finding::Text(std::string_view name) const {
  return std::get<std::string>(FactNamed(name, facts).value);
}

}  // namespace mtbench
