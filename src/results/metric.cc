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

void Figures::Merge(const Figures& more,
                    const std::function<double(const Metric&, double, double)>& blend) {
  for (const auto& [name, figure] : more.by_name_) {
    const auto [own, is_new] = by_name_.try_emplace(name, figure);
    if (!is_new) own->second.value = blend(*figure.metric, own->second.value, figure.value);
  }
}

std::optional<double> Figures::Find(const Metric& metric, std::string_view member) const {
  const auto found = by_name_.find(ReplaceAll(metric.name, "{}", member));
  if (found == by_name_.end()) return std::nullopt;
  return found->second.value;
}

}  // namespace mtbench
