#pragma once

#include "modes/tune/arena.h"
#include "mtbench/experiment/turns.h"
#include "mtbench/steps/load.h"

namespace mtbench {

// Tries settings on throwaway copies of a topology, whose primary stays stopped until it is
// restarted. Borrows what it is given.
class SandboxArena : public Arena {
 public:
  SandboxArena(Topology& topology, const Load& load, Duration budget);

  Showing Look() override;
  std::optional<Bout> Play(const Settings& base, const Settings& other, size_t round,
                           std::optional<uint64_t> memory) override;
  Duration Spent() const override { return Clock::now() - began_; }

 private:
  Showing Run(const Settings& changes, std::optional<uint64_t> memory, Scheduler* scheduler);
  Showing Measure(Topology& copy, std::optional<uint64_t> memory) const;

  Topology& topology_;
  const Load& load_;
  Duration longest_warm_up_;
  SandboxSettings start_;
  uint64_t start_pool_pages_;
  Turns turns_;
  uint64_t rounds_ = 0;
  Clock::time_point began_ = Clock::now();
};

}  // namespace mtbench
