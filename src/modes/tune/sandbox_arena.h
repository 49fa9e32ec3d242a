#pragma once

#include "modes/traffic/tenant_load.h"
#include "modes/tune/arena.h"
#include "mtbench/experiment/turns.h"

namespace mtbench {

// Tries settings on throwaway copies of a trial's sandbox, which stays stopped until the trial
// restarts it. Borrows what it is given.
class SandboxArena : public Arena {
 public:
  SandboxArena(Trial& trial, const Service& service, Duration budget);

  Showing Look() override;
  std::optional<Bout> Play(const Settings& base, const Settings& other, size_t round,
                           std::optional<uint64_t> memory) override;
  Duration Spent() const override { return Clock::now() - began_; }

 private:
  Showing Run(const Settings& changes, std::optional<uint64_t> memory, const Conductor& conductor);

  Trial& trial_;
  const Service& service_;
  Duration longest_warm_up_;
  SandboxSettings start_;
  uint64_t start_pool_pages_;
  Turns turns_;
  uint64_t rounds_ = 0;
  Clock::time_point began_ = Clock::now();
};

}  // namespace mtbench
