#pragma once

#include <memory>
#include <vector>

#include "mtbench/results/result.h"

namespace mtbench {

// Watches one timed phase from outside the workers. Every call comes from the main thread.
// Slow preparation belongs in the constructor, and slow analysis in Report.
class Observer {
 public:
  virtual ~Observer() = default;

  // Just before the clock starts, and just after it stops.
  virtual void Start() {}
  virtual void Stop() {}

  // Once per interval of the series, to whose line it may add.
  virtual void Sample(const Snapshot& /*so_far*/, Figures& /*line*/) {}

  // If the phase fails, neither Stop nor Report is called: the server may be gone.
  virtual void Report(Result& /*result*/) {}
};

using Observers = std::vector<std::shared_ptr<Observer>>;

}  // namespace mtbench
