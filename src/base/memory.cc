#include "mtbench/base/memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "mtbench/base/control_group.h"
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

}  // namespace

uint64_t AvailableMemoryBytes() {
  const std::string kib = RestOfLine("/proc/meminfo", "MemAvailable:").value_or("");
  const std::optional<uint64_t> available = ParseBytes(ReplaceAll(kib, " ", ""));
  return std::min(available.value_or(PhysicalMemoryBytes()),
                  ControlGroup::Of(getpid()).FreeMemoryBytes().value_or(UINT64_MAX));
}

}  // namespace mtbench
