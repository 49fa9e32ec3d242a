#pragma once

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
std::string FormatCpuList(const CpuList& cpus);

// The CPUs that the calling thread may run on.
CpuList AllowedCpus();

std::string CpuModel();
uint64_t PhysicalMemoryBytes();

// Confines the calling thread. False, with errno set, on failure. Safe between fork and exec.
bool ConfineTo(const CpuList& cpus);

}  // namespace mtbench
