#include "mtbench/base/cpus.h"

#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"

namespace mtbench {

std::optional<CpuList> ParseCpuList(std::string_view text) {
  std::set<int> cpus;
  for (const std::string& range : Split(text, ',')) {
    const std::vector<std::string> ends = Split(range, '-');
    const auto first = ParseNumber<int>(Trim(ends.front()));
    const auto last = ParseNumber<int>(Trim(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= CPU_SETSIZE) {
      return std::nullopt;
    }
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
  }
  return CpuList(cpus.begin(), cpus.end());
}

std::string FormatCpuList(const CpuList& cpus) {
  if (cpus.empty()) return "any";
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(cpus[first])
                                   : fmt::format("{}-{}", cpus[first], cpus[last]));
  }
  return Join(ranges, ",");
}

CpuList AllowedCpus(pid_t pid) {
  cpu_set_t set{};
  if (sched_getaffinity(pid, sizeof set, &set) != 0) {
    throw Failure("cannot read a process's CPUs: {}", ErrnoText());
  }
  CpuList cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

std::string CpuModel() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(Trim(line.substr(line.find(':') + 1)));
  }
  return "unknown";
}

uint64_t PhysicalMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

bool ConfineTo(const CpuList& cpus) {
  cpu_set_t set{};
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  return cpus.empty() || sched_setaffinity(0, sizeof set, &set) == 0;
}

}  // namespace mtbench
