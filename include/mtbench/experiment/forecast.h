#pragma once

#include <string>
#include <vector>

#include "mtbench/experiment/plan.h"
#include "mtbench/experiment/run_settings.h"
#include "mtbench/results/listener.h"

namespace mtbench {

// How long the steps of a run will take. It starts from the pace of a small machine with an SSD,
// and learns this one's from the steps that are over. Reads no clock.
class Forecast {
 public:
  struct Guess {
    Duration timed{};  // What flags fix.
    Duration work{};   // What depends on the machine.
  };

  explicit Forecast(std::vector<Guess> steps) : steps_(std::move(steps)) {}
  Forecast(const Plan& plan, const RunSettings& settings);

  Duration total() const { return TimeOf(0, steps_.size()); }

  RunStep Next(std::string name);
  // Says how long the step took that Next gave last. One that was skipped needs no call.
  void Learn(Duration took);

 private:
  Duration TimeOf(size_t first, size_t end) const;

  std::vector<Guess> steps_;
  size_t begun_ = 0;
  Duration guessed_ = std::chrono::seconds(5);  // So that one short step does not set the pace.
  Duration seen_ = guessed_;
};

}  // namespace mtbench
