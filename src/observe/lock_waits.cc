#include "mtbench/observe/lock_waits.h"

#include <algorithm>

namespace mtbench {
namespace {

constexpr FindingKind kWait{"wait", "", "{share:>4} {time:>8}  {name} ({kind}){place}"};
constexpr FindingKind kWaitOfStatements{
    "wait", "", "{latency_share:>4} of the latency  {name} ({kind}){place}"};
constexpr FindingKind kNoWait{"no_wait", "", "none"};
constexpr FindingKind kNoCostlyWait{"no_wait", "", "none took 0.1% of the latency"};
constexpr FindingKind kLongestWait{"longest_wait", "",
                                   "{share} of the lock waiting was on {name} ({kind}){place}."};
constexpr FindingKind kCostliestWait{
    "longest_wait", "", "{latency_share} of the latency was a wait for {name} ({kind}){place}."};

// The stage says more than the caller, which is often deep inside the engine.
std::string PlaceOf(const LockWait& wait) {
  if (!wait.stage.empty()) return ", chiefly while " + wait.stage;
  return wait.caller.empty() || wait.caller == wait.name ? "" : ", from " + wait.caller;
}

// Over the repetitions of a row.
struct WaitsByLock {
  struct Lock {
    std::string place;
    double all_threads_us = 0;
    double statements_us = 0;
  };

  void Add(const Finding& waits, double its_latency_us) {
    total_us += waits.Number("total");
    latency_us += its_latency_us;
    for (const Finding& wait : waits.details) {
      if (wait.kind->id != kWait.id) continue;
      Lock& lock = locks[{wait.Text("name"), wait.Text("kind")}];
      lock.place = wait.Text("place");
      lock.all_threads_us += wait.Number("time");
      is_split = is_split && wait.kind == &kWaitOfStatements;
      if (is_split) lock.statements_us += wait.Number("latency_share") * its_latency_us;
    }
  }

  // Without a split, the most that it can have cost.
  double ShareOfLatency(const Lock& lock) const {
    return Ratio(is_split ? lock.statements_us : lock.all_threads_us, latency_us);
  }

  std::map<std::pair<std::string, std::string>, Lock> locks;
  double total_us = 0;
  double latency_us = 0;
  bool is_split = true;
};

}  // namespace

Finding LongestWaits(const FindingKind& kind, std::vector<LockWait> waits,
                     std::optional<double> latency_us) {
  constexpr size_t kShown = 5;
  constexpr double kLeastShare = 0.001;
  double total_us = 0;
  for (const LockWait& wait : waits) total_us += wait.total_us;

  const auto cost = latency_us ? &LockWait::statement_us : &LockWait::total_us;
  std::stable_sort(waits.begin(), waits.end(),
                   [&](const LockWait& a, const LockWait& b) { return a.*cost > b.*cost; });
  Finding finding(kind, {{"total", as::Micros(total_us)}});
  for (const LockWait& wait : waits) {
    if (finding.details.size() == kShown || wait.*cost < kLeastShare * latency_us.value_or(0))
      break;
    Finding detail(latency_us ? kWaitOfStatements : kWait,
                   {{"share", as::Share(Ratio(wait.total_us, total_us))},
                    {"time", as::Micros(wait.total_us)},
                    {"name", wait.name},
                    {"kind", wait.kind},
                    {"caller", wait.caller},
                    {"stage", wait.stage},
                    {"place", PlaceOf(wait)}});
    if (latency_us)
      detail.facts.push_back({"latency_share", as::Share(wait.statement_us / *latency_us)});
    finding.With(detail);
  }
  if (finding.details.empty()) finding.With(waits.empty() ? kNoWait : kNoCostlyWait);
  return finding;
}

void ConcludeLockWaits(const Row& row, Conclusions& conclusions) {
  constexpr double kWorthAHeadline = 0.1;
  WaitsByLock waits;
  for (const Result* result : row.results) {
    for (const Finding& finding : result->findings) {
      if (finding.kind == &kLockWaits)
        waits.Add(finding, Micros(result->measurement.latency.total()));
    }
  }
  const auto longest =
      std::max_element(waits.locks.begin(), waits.locks.end(), [&](const auto& a, const auto& b) {
        return waits.ShareOfLatency(a.second) < waits.ShareOfLatency(b.second);
      });
  if (longest == waits.locks.end()) return;
  const auto& [name, kind] = longest->first;
  const WaitsByLock::Lock& lock = longest->second;
  if (waits.ShareOfLatency(lock) < kWorthAHeadline) return;

  Finding headline(waits.is_split ? kCostliestWait : kLongestWait,
                   {{"share", as::Share(Ratio(lock.all_threads_us, waits.total_us))},
                    {"name", name},
                    {"kind", kind},
                    {"place", lock.place}});
  if (waits.is_split)
    headline.facts.push_back({"latency_share", as::Share(waits.ShareOfLatency(lock))});
  conclusions.AddHeadline(row, headline);
}

}  // namespace mtbench
