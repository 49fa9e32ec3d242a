#include "mtbench/base/process_stat.h"

#include <fmt/format.h>
#include <unistd.h>

#include "mtbench/base/files.h"
#include "mtbench/base/text.h"

namespace mtbench {

Duration FromTicks(uint64_t ticks) {
  return Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK) * static_cast<int64_t>(ticks);
}

std::optional<ProcessStat> ProcessStat::Read(pid_t pid) {
  return Parse(ReadFile(fmt::format("/proc/{}/stat", pid), 4 * kKiB).value_or(""));
}

std::optional<ProcessStat> ProcessStat::Parse(std::string_view line) {
  // The second field is a name in parentheses, which may hold any character.
  const std::vector<std::string> rest = Split(line.substr(line.rfind(')') + 1), ' ');
  if (rest.size() < 21) return std::nullopt;
  // By its number in proc(5).
  const auto field = [&](size_t number) {
    return ParseNumber<uint64_t>(rest[number - 2]).value_or(0);
  };
  constexpr uint64_t kKernelThreadFlag = 0x00200000;
  return ProcessStat{.parent = static_cast<pid_t>(field(4)),
                     .is_kernel_thread = (field(9) & kKernelThreadFlag) != 0,
                     .cpu = FromTicks(field(14) + field(15)),
                     .cpu_of_ended_children = FromTicks(field(16) + field(17)),
                     .started = FromTicks(field(22))};
}

}  // namespace mtbench
