#pragma once

#include <functional>
#include <vector>

#include "mtbench/base/error.h"
#include "mtbench/base/units.h"

namespace mtbench {

// What one step of a worker did.
struct StepResult {
  // Operations that succeeded. The step's duration is one latency sample, unless this is zero.
  uint32_t succeeded = 0;
  bool finished = false;
  uint8_t kind = 0;    // If its crew tells kinds of step apart.
  Duration untimed{};  // At its end, after its operations: no part of their latency.
};

inline constexpr StepResult kOneOperation{.succeeded = 1};
inline constexpr StepResult kNoOperation{};
inline constexpr StepResult kFinished{.finished = true};

// Thrown by a step that failed after some of its operations had succeeded.
class PartialStep : public Error {
 public:
  PartialStep(uint32_t succeeded, const Error& cause) : Error(cause), succeeded_(succeeded) {}

  uint32_t succeeded() const { return succeeded_; }

 private:
  uint32_t succeeded_;
};

using Step = std::function<StepResult()>;

// One connection's share of a workload.
struct Worker {
  // Called over and over, on one thread. Throwing ends the run for all workers.
  Step step;
  // Called from another thread when the run must end and `step` has not returned: make it throw.
  std::function<void()> abort;
};

using Workers = std::vector<Worker>;

}  // namespace mtbench
