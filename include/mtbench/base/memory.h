#pragma once

#include <cstdint>

namespace mtbench {

// What a new process could take without pushing others out: the kernel's estimate, or the limit of
// this process's control group if that is lower.
uint64_t AvailableMemoryBytes();

}  // namespace mtbench
