#include "mtbench/results/result.h"

#include "mtbench/stats/intervals.h"

namespace mtbench {

void Figures::Set(const Metric& metric, std::optional<double> value, const Member& member) {
  if (!value || !std::isfinite(*value)) return;
  by_name_[ReplaceAll(metric.name, "{}", member.key)] = {
      &metric, ReplaceAll(metric.title, "{}", member.title), *value};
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

std::string FindLabel(const Labels& labels, std::string_view key) {
  const Label* found = FirstWith(labels, &Label::first, key);
  return found == nullptr ? "" : found->second;
}

Labels InShort(Labels labels, const Labels& shortened) {
  for (auto& [key, value] : labels) {
    if (Includes(shortened, key, &Label::first)) value = FindLabel(shortened, key);
  }
  return labels;
}

std::string Spell(const Labels& labels, std::string_view separator) {
  return Join(Map(labels, [](auto& each) { return each.first + ":" + each.second; }), separator);
}

RowName CaseName::Row(const std::string& phase, const Labels& of_phase) const {
  RowName row{mode, phase, own, shortened, options, Apart()};
  Extend(row.labels, of_phase);
  for (const auto& [key, value] : varied) {
    if (key == "threads" || Includes(own, key, &Label::first)) continue;
    // A phase can use the key for something of its own, and the cases must still differ.
    row.labels.emplace_back(Includes(of_phase, key, &Label::first) ? "for_" + key : key, value);
  }
  row.labels.emplace_back("threads", std::to_string(threads));
  return row;
}

void Result::InheritDoubts(const Result& basis) {
  static constexpr auto kMoreLikeIt = WarningKind("more_like_it", "(and {count} more like it)");
  for (Finding doubt : basis.doubts) {
    if (Includes(doubts, doubt.kind, &Finding::kind)) continue;
    if (const auto alike = std::ranges::count(basis.doubts, doubt.kind, &Finding::kind); alike > 1)
      doubt.With(kMoreLikeIt("count"_a = alike - 1));
    doubts.push_back(std::move(doubt));
  }
}

Figures Result::AllFigures() const {
  constexpr double kLeastMicros = 1e-3;  // Consumers read a time of zero as a speed-up.
  const auto each = [&](Duration total) {
    return std::max(kLeastMicros,
                    Ratio(Micros(total), std::max<uint64_t>(measurement.operations, 1)));
  };
  Figures all = figures;
  all.Set(metric::kOperations, measurement.operations);
  all.Set(metric::kWallTime, each(measurement.elapsed));
  all.Set(metric::kClientTime, each(measurement.cpu));
  all.Set(metric::kRate, measurement.PerSecond());
  all.Set(metric::kErrors, errors.total());
  all.Set(metric::kRetries, errors.retries);
  for (const auto& [code, count] : errors.by_code)
    all.Set(metric::kErrorsByCode, count, {std::to_string(code)});

  const Histogram& latency = measurement.latency;
  if (latency.count() == 0) return all;
  all.Set(metric::kP50, Micros(latency.Percentile(0.5)));
  all.Set(metric::kP95, Micros(latency.Percentile(0.95)));
  all.Set(metric::kP99, Micros(latency.Percentile(0.99)));
  all.Set(metric::kP999, Micros(latency.Percentile(0.999)));
  all.Set(metric::kMax, Micros(latency.max()));
  all.Set(metric::kMean, Ratio(Micros(latency.total()), latency.count()));
  all.Set(metric::kClientCpu, Ratio(measurement.cpu, measurement.elapsed));
  return all;
}

std::vector<double> Row::Values(const Metric& metric, std::string_view member) const {
  std::vector<double> values;
  for (const Figures& figures : whole) {
    if (const auto value = figures.Find(metric, member)) values.push_back(*value);
  }
  return values;
}

std::optional<double> Row::Typical(const Metric& metric, std::string_view member) const {
  const std::vector<double> values = Values(metric, member);
  if (values.empty()) return std::nullopt;
  return Median(values);
}

Fact::Value Row::Usual(const Metric& metric, std::string_view member) const {
  const std::optional<double> value = Typical(metric, member);
  return value ? Fact::Value(as::Usual(metric.unit, *value)) : "";
}

bool Row::Flags(const Metric& metric) const {
  return std::ranges::any_of(
      results, [&](const Result* result) { return result->figures.Find(metric) > 0; });
}

Rows GroupRows(const std::deque<TrialReport>& reports) {
  Rows rows;
  std::map<std::string, size_t> places;
  for (const TrialReport& report : reports) {
    for (const Result& result : report.results) {
      const auto [place, is_new] = places.try_emplace(result.name.Text(), rows.size());
      Row& row = is_new ? rows.emplace_back() : rows[place->second];
      row.results.push_back(&result);
      if (!result.error) row.whole.push_back(result.AllFigures());
    }
  }
  return rows;
}

}  // namespace mtbench
