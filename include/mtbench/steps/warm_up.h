#pragma once

#include <optional>

#include "mtbench/trial/trial.h"

namespace mtbench {

// When a warm-up ends: once the caches no longer fill, within these bounds.
struct WarmUpBounds {
  Duration least;
  Duration most;                     // Unless `least` is more.
  std::optional<uint64_t> memory{};  // It ends at once if the server has more.
  uint64_t least_operations = 0;     // As far as `most` allows.
};

struct Warmth {
  Measurement measured;
  bool is_steady = false;
  double per_second = 0;  // Towards the end: the most that the connections get done.
};

// Runs `phase`, which has no schedule, as fast as it goes, since that fills the caches soonest.
Warmth WarmUp(Trial& trial, Phase phase, const WarmUpBounds& bounds);

// How many tables, definitions and pages a server's caches have gained between two readings of its
// status. What only replaced something else does not count.
uint64_t CacheFill(const NamedValues& before, const NamedValues& after);

}  // namespace mtbench
