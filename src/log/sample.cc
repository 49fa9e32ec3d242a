#include "log/sample.h"

#include <span>

namespace mtbench {
namespace {

// With what it takes once it is ready to be sent.
uint64_t BytesOf(const LoggedUnit& unit) {
  constexpr uint64_t kBesidesText = 400;
  return SumOf(unit.statements, [](auto& each) { return kBesidesText + each.sql.size(); }) +
         SumOf(unit.settings.all, [](auto& each) { return sizeof each + each.sql.size(); });
}

}  // namespace

void UnitSample::Add(size_t schema, LoggedUnit unit, double longest) {
  constexpr double kUsualSeconds = 0.001;
  constexpr uint64_t kRunsInSample = 64;
  const bool is_in_run = FollowsWrite(unit);
  Stratum& stratum = strata_[{schema, is_in_run}];
  Lot& lot = stratum.open;
  stratum.weight += unit.weight;
  lot.bytes += BytesOf(unit);
  lot.importance = std::max(lot.importance, longest / kUsualSeconds);
  lot.units.push_back(std::move(unit));
  if (!is_in_run || lot.bytes > most_bytes_ / std::max(kRunsInSample, 2 * strata_.size()))
    Close(stratum);
}

// On a pooled connection, the next few units may read what was just written.
bool UnitSample::FollowsWrite(const LoggedUnit& unit) {
  constexpr size_t kReadsAfterWrite = 8;
  if (!unit.writes) return unit.connection == writer_ && ++reads_since_ <= kReadsAfterWrite;
  writer_ = unit.connection;
  reads_since_ = 0;
  return true;
}

void UnitSample::Close(Stratum& stratum) {
  Lot lot = std::exchange(stratum.open, {});
  lot.priority = lot.importance / (1 - random_.Fraction());
  if (lot.units.empty() || lot.priority <= stratum.threshold) return;
  stratum.bytes += lot.bytes;
  bytes_ += lot.bytes;
  stratum.kept.push_back(std::move(lot));
  std::ranges::push_heap(stratum.kept, std::greater(), &Lot::priority);

  while (bytes_ > most_bytes_) {
    const auto spare = [](const auto& each) {
      return each.second.kept.size() > 1 ? each.second.bytes : 0;
    };
    Stratum& largest = std::ranges::max_element(strata_, {}, spare)->second;
    if (largest.kept.size() <= 1) return;
    std::ranges::pop_heap(largest.kept, std::greater(), &Lot::priority);
    const Lot& dropped = largest.kept.back();
    largest.threshold = dropped.priority;
    largest.bytes -= dropped.bytes;
    bytes_ -= dropped.bytes;
    largest.kept.pop_back();
  }
}

std::vector<LoggedUnit> UnitSample::Take(size_t schema) {
  for (auto& [key, stratum] : strata_) Close(stratum);
  std::vector<LoggedUnit> units;
  for (const bool writes : {false, true}) {
    const auto node = strata_.extract({schema, writes});
    if (!node) continue;
    Stratum& stratum = node.mapped();
    const size_t first = units.size();
    for (Lot& lot : stratum.kept) {
      for (LoggedUnit& unit : lot.units) {
        unit.weight *= std::max(1.0, stratum.threshold / lot.importance);
        units.push_back(std::move(unit));
      }
    }
    const std::span own = std::span(units).subspan(first);
    const double factor = stratum.weight / SumOf(own, &LoggedUnit::weight);
    for (LoggedUnit& unit : own) unit.weight *= factor;
  }
  std::ranges::sort(units, {}, &LoggedUnit::place);
  return units;
}

}  // namespace mtbench
