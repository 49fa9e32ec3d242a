#include "mtbench/base/control_group.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "mtbench/base/cpus.h"
#include "mtbench/base/text.h"
#include "mtbench/base/units.h"

namespace mtbench {
namespace {

std::vector<std::string> WordsIn(const fs::path& file) {
  std::ifstream stream(file);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

// Nothing for "max" and "-1", which stand for no limit.
std::optional<uint64_t> NumberIn(const fs::path& file, size_t place = 0) {
  const std::vector<std::string> words = WordsIn(file);
  return place < words.size() ? ParseNumber<uint64_t>(words[place]) : std::nullopt;
}

std::optional<double> CpuQuotaIn(const fs::path& folder) {
  if (const auto quota = NumberIn(folder / "cpu.max"))
    return Ratio(*quota, NumberIn(folder / "cpu.max", 1).value_or(0));
  if (const auto quota = NumberIn(folder / "cpu.cfs_quota_us"))
    return Ratio(*quota, NumberIn(folder / "cpu.cfs_period_us").value_or(0));
  return std::nullopt;
}

std::optional<uint64_t> FreeMemoryIn(const fs::path& folder) {
  const bool is_v2 = NumberIn(folder / "memory.max").has_value();
  const auto limit = NumberIn(folder / (is_v2 ? "memory.max" : "memory.limit_in_bytes"));
  if (!limit) return std::nullopt;
  uint64_t used =
      NumberIn(folder / (is_v2 ? "memory.current" : "memory.usage_in_bytes")).value_or(0);
  // The kernel gives up cached files before it refuses memory.
  const std::vector<std::string> stat = WordsIn(folder / "memory.stat");
  const std::string prefix = is_v2 ? "" : "total_";
  for (size_t i = 0; i + 1 < stat.size(); i += 2) {
    if (stat[i] == prefix + "active_file" || stat[i] == prefix + "inactive_file")
      used -= std::min(used, ParseNumber<uint64_t>(stat[i + 1]).value_or(0));
  }
  return *limit - std::min(*limit, used);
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

ControlGroup ControlGroup::Of(pid_t pid) {
  return {fmt::format("/proc/{}/cgroup", pid), "/sys/fs/cgroup"};
}

ControlGroup::ControlGroup(const fs::path& membership, const fs::path& root) {
  std::ifstream lines(membership);
  // "0::/path" in version 2, and "4:memory:/path" in version 1. A container may see only its own
  // group, at the top, so the rest of the path need not exist.
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> fields = Split(line, ':');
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

}  // namespace mtbench
