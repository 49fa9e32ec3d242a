#pragma once

#include "mtbench/experiment/planner.h"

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

// The experiment that runs every case, and then all again for each repetition.
class Sweep {
 public:
  // Borrows all.
  Sweep(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab, Listener& listener)
      : settings_(settings),
        lab_(lab),
        listener_(listener),
        planner_(cases, settings, lab, listener) {}

  // A failure gets a row before it is thrown.
  void Run();

  const Plan& plan() const { return planner_.plan(); }

 private:
  TrialOrder Revise(TrialOrder order);
  // False if the trial was refused, and the sweep goes on without its case.
  bool RunTrial(const TrialOrder& order);

  const RunSettings& settings_;
  Lab& lab_;
  Listener& listener_;
  Planner planner_;
  Standing standing_;
  std::deque<ResolvedCase> fitted_;  // To the size that a search has left.
  Settings tuned_settings_;          // Of the present list of modes.
};

}  // namespace mtbench
