#pragma once

#include <cstdint>

namespace mtbench {

// What a new process could take without pushing others out: the kernel's estimate, or what this
// process's control group has left of its limit, if that is less.
uint64_t AvailableMemoryBytes();

}  // namespace mtbench
