#pragma once

#include "mtbench/base/choices.h"

namespace mtbench {

enum class LockSource { kAuto, kEbpf, kPerformanceSchema };
inline constexpr Choices<LockSource, 3> kLockSources{{"auto", "ebpf", "performance-schema"}};

struct ProfileRequest {
  bool any() const { return cpu || locks; }

  bool cpu = false;
  bool locks = false;
  LockSource lock_source = LockSource::kAuto;
};

}  // namespace mtbench
