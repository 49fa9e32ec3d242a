#pragma once

#include <optional>

#include "cli/options.h"

namespace mtbench {

// Nothing without --paired. Throws UsageError.
std::optional<Pairing> ReadPairing(const Arguments& arguments);

// What the modes get: they know one round only.
Arguments ForOneRound(Arguments arguments, const Pairing& pairing);

// Throws UsageError if the cases cannot take turns.
void CheckPairs(const Options& options);

// Gives the workers and the servers of timed loads CPUs of their own, unless the user has placed
// either. Where they share, chance decides which threads meet, and that sways a round by 10%.
void KeepWorkersApart(const Arguments& arguments, Options& options);

}  // namespace mtbench
