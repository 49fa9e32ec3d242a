#include "mtbench/observe/lock_waits.h"

#include <algorithm>
#include <span>

namespace mtbench {
namespace {

constexpr FindingKind kWait{"wait", "", "{share:>4} {time:>8}  {name} ({kind})"};
constexpr FindingKind kWaitWithCaller{"wait", "",
                                      "{share:>4} {time:>8}  {name} ({kind}), from {caller}"};
constexpr FindingKind kNoWait{"no_wait", "", "none"};
constexpr FindingKind kLongestWait{"longest_wait", "",
                                   "{share} of the lock waiting was on {name} ({kind})."};

struct WaitsByLock {
  void Add(const Finding& waits) {
    total_us += waits.Number("total");
    for (const Finding& wait : waits.details) {
      if (wait.kind->id == kWait.id)
        micros[{wait.Text("name"), wait.Text("kind")}] += wait.Number("time");
    }
  }

  std::map<std::pair<std::string, std::string>, double> micros;
  double total_us = 0;
};

}  // namespace

Finding LongestWaits(const FindingKind& kind, const std::vector<LockWait>& waits) {
  constexpr size_t kShown = 5;
  double total_us = 0;
  for (const LockWait& wait : waits) total_us += wait.total_us;

  Finding finding(kind, {{"total", as::Micros(total_us)}});
  for (const LockWait& wait : std::span(waits).first(std::min(kShown, waits.size()))) {
    const bool caller_is_news = !wait.caller.empty() && wait.caller != wait.name;
    finding.With({caller_is_news ? kWaitWithCaller : kWait,
                  {{"share", as::Share(Ratio(wait.total_us, total_us))},
                   {"time", as::Micros(wait.total_us)},
                   {"name", wait.name},
                   {"kind", wait.kind},
                   {"caller", wait.caller}}});
  }
  if (waits.empty()) finding.With(kNoWait);
  return finding;
}

void ConcludeLockWaits(const Row& row, Conclusions& conclusions) {
  WaitsByLock waits;
  for (const Result* result : row.results) {
    for (const Finding& finding : result->findings) {
      if (finding.kind == &kLockWaits) waits.Add(finding);
    }
  }
  const auto longest =
      std::max_element(waits.micros.begin(), waits.micros.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  if (longest == waits.micros.end()) return;
  const auto& [name, kind] = longest->first;
  conclusions.AddHeadline(row, {kLongestWait,
                                {{"share", as::Share(Ratio(longest->second, waits.total_us))},
                                 {"name", name},
                                 {"kind", kind}}});
}

}  // namespace mtbench
