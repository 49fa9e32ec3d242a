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

}  // namespace mtbench
