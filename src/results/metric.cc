#include "mtbench/results/metric.h"

#include <cmath>

namespace mtbench {

void Figures::Set(const Metric& metric, std::optional<double> value, const Member& member) {
  if (!value || !std::isfinite(*value)) return;
  by_name_[ReplaceAll(metric.name, "{}", member.key)] = {
      &metric, ReplaceAll(metric.title, "{}", member.title), *value};
}

void Figures::SetAll(const Figures& more) {
  for (const auto& [name, figure] : more.by_name_) by_name_[name] = figure;
}

std::optional<double> Figures::Find(const Metric& metric, std::string_view member) const {
  const auto found = by_name_.find(ReplaceAll(metric.name, "{}", member));
  if (found == by_name_.end()) return std::nullopt;
  return found->second.value;
}

}  // namespace mtbench
