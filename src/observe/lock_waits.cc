#include "mtbench/observe/lock_waits.h"

namespace mtbench {

void ReportWaits(Result& result, const std::string& topic, const std::vector<LockWait>& waits,
                 const std::string& footnote) {
  constexpr size_t kShown = 5;
  double total_us = 0;
  for (const LockWait& wait : waits) total_us += wait.total_us;

  std::vector<std::string> lines;
  for (size_t i = 0; i < std::min(kShown, waits.size()); ++i) {
    const LockWait& wait = waits[i];
    const bool adds_news = !wait.caller.empty() && wait.caller != wait.name;
    lines.push_back(fmt::format("{:>4} {:>8}  {} ({}){}",
                                FormatPercent(Ratio(wait.total_us, total_us)),
                                FormatMicros(wait.total_us), wait.name, wait.kind,
                                adds_news ? ", from " + wait.caller : ""));
  }
  if (waits.empty()) lines.emplace_back("none");
  if (!footnote.empty()) lines.push_back(footnote);
  result.findings.push_back({topic, Join(lines, "\n")});
}

}  // namespace mtbench
