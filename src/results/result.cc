#include "mtbench/results/result.h"

#include "mtbench/stats/intervals.h"

namespace mtbench {
namespace {

bool HasKey(const Labels& labels, std::string_view key) {
  return std::ranges::any_of(labels, [&](const auto& label) { return label.first == key; });
}

}  // namespace

std::string FindLabel(const Labels& labels, std::string_view key) {
  for (const auto& [name, value] : labels) {
    if (name == key) return value;
  }
  return "";
}

Labels InShort(Labels labels, const Labels& shortened) {
  for (auto& [key, value] : labels) {
    if (HasKey(shortened, key)) value = FindLabel(shortened, key);
  }
  return labels;
}

std::string Spell(const Labels& labels) {
  std::vector<std::string> words;
  for (const auto& [key, value] : labels) words.push_back(fmt::format("{}:{}", key, value));
  return Join(words, " ");
}

std::string RowName::Text() const {
  std::string text = Kind();
  for (const auto& [key, value] : labels) text += fmt::format("/{}:{}", key, value);
  return text;
}

std::string RowName::Kind() const { return phase.empty() ? mode : mode + "/" + phase; }

RowName CaseName::Row(const std::string& phase, const Labels& of_phase) const {
  RowName row{mode, phase, own, shortened, options, Apart()};
  row.labels.insert(row.labels.end(), of_phase.begin(), of_phase.end());
  for (const auto& [key, value] : varied) {
    if (key == "threads" || HasKey(own, key)) continue;
    // A phase can use the key for something of its own, and the cases must still differ.
    row.labels.emplace_back(HasKey(of_phase, key) ? "for_" + key : key, value);
  }
  row.labels.emplace_back("threads", std::to_string(threads));
  return row;
}

void Result::InheritDoubts(const Result& basis) {
  static constexpr auto kMoreLikeIt = WarningKind("more_like_it", "(and {count} more like it)");
  for (Finding doubt : basis.doubts) {
    if (std::ranges::count(doubts, doubt.kind, &Finding::kind) > 0) continue;
    if (const auto alike = std::ranges::count(basis.doubts, doubt.kind, &Finding::kind); alike > 1)
      doubt.With({kMoreLikeIt, {{"count", as::Count(alike - 1)}}});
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
  all.Set(metric::kClientCpu, Ratio(measurement.cpu.count(), measurement.elapsed.count()));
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
