#include "mtbench/base/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <fstream>
#include <iterator>
#include <set>

#include "mtbench/base/text.h"
#include "mtbench/base/units.h"

namespace mtbench {
namespace {

Strings WordsIn(const fs::path& file) {
  std::ifstream stream(file);
  return {std::istream_iterator<std::string>(stream), {}};
}

// Nothing for "max" and "-1", which stand for no limit.
std::optional<uint64_t> LimitIn(const fs::path& file, size_t place = 0) {
  const Strings words = WordsIn(file);
  return place < words.size() ? ParseNumber<uint64_t>(words[place]) : std::nullopt;
}

std::optional<double> CpuQuotaIn(const fs::path& folder) {
  if (const auto quota = LimitIn(folder / "cpu.max"))
    return Ratio(*quota, LimitIn(folder / "cpu.max", 1).value_or(0));
  if (const auto quota = LimitIn(folder / "cpu.cfs_quota_us"))
    return Ratio(*quota, LimitIn(folder / "cpu.cfs_period_us").value_or(0));
  return std::nullopt;
}

std::optional<uint64_t> FreeMemoryIn(const fs::path& folder) {
  const bool is_v2 = LimitIn(folder / "memory.max").has_value();
  const auto limit = LimitIn(folder / (is_v2 ? "memory.max" : "memory.limit_in_bytes"));
  if (!limit) return std::nullopt;
  uint64_t used =
      LimitIn(folder / (is_v2 ? "memory.current" : "memory.usage_in_bytes")).value_or(0);
  // The kernel gives up cached files before it refuses memory.
  const Strings stat = WordsIn(folder / "memory.stat");
  const std::string prefix = is_v2 ? "" : "total_";
  for (size_t i = 0; i + 1 < stat.size(); i += 2) {
    if (stat[i] == prefix + "active_file" || stat[i] == prefix + "inactive_file")
      used -= std::min(used, NumberIn(stat[i + 1]));
  }
  return Less(*limit, used);
}

template <typename Number>
std::optional<Number> LeastOver(const std::vector<fs::path>& folders,
                                std::optional<Number> (*read)(const fs::path&)) {
  std::optional<Number> least;
  for (const fs::path& folder : folders) {
    if (const auto own = read(folder)) least = std::min(*own, least.value_or(*own));
  }
  return least;
}

}  // namespace

std::optional<CpuList> ParseCpuList(std::string_view text) {
  std::set<int> cpus;
  for (const std::string& range : Split(text, ',')) {
    const Strings ends = Split(range, '-');
    const auto first = ParseNumber<int>(Trim(ends.front()));
    const auto last = ParseNumber<int>(Trim(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= CPU_SETSIZE)
      return std::nullopt;
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
  }
  return CpuList(cpus.begin(), cpus.end());
}

std::string FormatCpuList(const CpuList& cpus) {
  if (cpus.empty()) return "any";
  Strings ranges;
  for (size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(cpus[first])
                                   : fmt::format("{}-{}", cpus[first], cpus[last]));
  }
  return Join(ranges, ",");
}

CpuList AllowedCpus(pid_t pid) {
  cpu_set_t set{};
  if (sched_getaffinity(pid, sizeof set, &set) != 0)
    throw Failure("cannot read a process's CPUs: {}", ErrnoText());
  CpuList cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string CpuModel() {
  const std::string rest = RestOfLine("/proc/cpuinfo", "model name");
  return rest.empty() ? "unknown" : std::string(Trim(rest.substr(1)));
}

uint64_t PhysicalMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

bool ConfineTo(const CpuList& cpus) {
  cpu_set_t set{};
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  return cpus.empty() || sched_setaffinity(0, sizeof set, &set) == 0;
}

ControlGroup::ControlGroup(const fs::path& membership, const fs::path& root) {
  std::ifstream lines(membership);
  // "0::/path" in version 2, and "4:memory:/path" in version 1. A container may see only its own
  // group, at the top, so the rest of the path need not exist.
  for (std::string line; std::getline(lines, line);) {
    const Strings fields = Split(line, ':');
    if (fields.size() < 3) continue;
    folders_.push_back(root / fields[1]);
    for (const fs::path& part : fs::path(line.substr(line.find('/') + 1)))
      folders_.push_back(folders_.back() / part);
  }
}

std::optional<double> ControlGroup::CpuQuota() const { return LeastOver(folders_, CpuQuotaIn); }

std::optional<uint64_t> ControlGroup::FreeMemoryBytes() const {
  return LeastOver(folders_, FreeMemoryIn);
}

double UsableCpus() {
  static const std::optional<double> kQuota = ControlGroup::Of(getpid()).CpuQuota();
  const auto allowed = static_cast<double>(AllowedCpus().size());
  return std::min(allowed, kQuota.value_or(allowed));
}

uint64_t AvailableMemoryBytes() {
  const auto available = ParseBytes(RestOfLine("/proc/meminfo", "MemAvailable:"));
  return std::min(available.value_or(PhysicalMemoryBytes()),
                  ControlGroup::Of(getpid()).FreeMemoryBytes().value_or(UINT64_MAX));
}

size_t RaiseDescriptorLimit(size_t wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{std::clamp<rlim_t>(wanted, limit.rlim_cur, limit.rlim_max), limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

void MakeRoomForSockets(size_t sockets) {
  constexpr size_t kForAllElse = 32;
  const size_t needed = sockets + kForAllElse;
  if (const size_t allowed = RaiseDescriptorLimit(std::max(needed, kAmpleDescriptors));
      allowed < needed)
    throw Refusal(
        "the connections need {0} file descriptors, and this process may have {1}; raise the hard "
        "limit (ulimit -Hn {0} as root, LimitNOFILE, limits.conf), or use fewer",
        needed, allowed);
}

}  // namespace mtbench
