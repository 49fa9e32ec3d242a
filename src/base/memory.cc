#include "mtbench/base/memory.h"

#include <algorithm>
#include <fstream>

#include "mtbench/base/cpus.h"
#include "mtbench/base/files.h"
#include "mtbench/base/text.h"
#include "mtbench/base/units.h"

namespace mtbench {
namespace {

// What follows `start` in the first line of `file` that has it.
std::optional<std::string> RestOfLine(const fs::path& file, std::string_view start) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(start)) return std::string(Trim(line.substr(start.size())));
  }
  return std::nullopt;
}

uint64_t LimitIn(const fs::path& file) {
  return ParseNumber<uint64_t>(RestOfLine(file, "").value_or("")).value_or(UINT64_MAX);
}

// Any group above this process's own can set it too.
uint64_t ControlGroupLimit() {
  fs::path group = "/sys/fs/cgroup";
  // Where a container shows its own limit, in either version of control groups.
  uint64_t limit =
      std::min(LimitIn(group / "memory.max"), LimitIn(group / "memory/memory.limit_in_bytes"));
  for (const fs::path& part : fs::path(RestOfLine("/proc/self/cgroup", "0::/").value_or(""))) {
    group /= part;
    limit = std::min(limit, LimitIn(group / "memory.max"));
  }
  return limit;
}

}  // namespace

uint64_t AvailableMemoryBytes() {
  const std::string kib = RestOfLine("/proc/meminfo", "MemAvailable:").value_or("");
  const std::optional<uint64_t> available = ParseBytes(ReplaceAll(kib, " ", ""));
  return std::min(available.value_or(PhysicalMemoryBytes()), ControlGroupLimit());
}

}  // namespace mtbench
