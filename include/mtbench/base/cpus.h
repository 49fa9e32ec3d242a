#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mtbench {

// CPU numbers in ascending order. An empty list means "wherever the kernel likes".
using CpuList = std::vector<int>;

// Reads the form that taskset takes: "0-3,8".
std::optional<CpuList> ParseCpuList(std::string_view text);
std::string FormatCpuList(const CpuList& cpus);  // "any" for an empty one.

// The CPUs that a process may run on, or the calling thread.
CpuList AllowedCpus(pid_t pid = 0);

std::string CpuModel();
uint64_t PhysicalMemoryBytes();

// Confines the calling thread. False, with errno set, on failure. Safe between fork and exec.
bool ConfineTo(const CpuList& cpus);

}  // namespace mtbench
