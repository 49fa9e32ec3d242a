#pragma once

#include <optional>
#include <string>

#include "mtbench/experiment/case.h"

namespace mtbench {

// What a server holds between two trials.
struct Standing {
  std::optional<CatalogSpec> catalog{};  // As its manifest has it.
  uint64_t tables = 0;                   // How many of its tables exist.
  uint64_t extent = 0;                   // One past the number of the last of those.
  // Whether there was one before the run. The run then builds no other under its name.
  bool was_found = false;

  const ResolvedCase* last_user = nullptr;
  bool written = false;           // Whether a trial has left the tables different,
  bool changed_for_good = false;  // and in a way that the next one cannot undo.
  bool has_remains = false;       // Of a dropped catalog, in the caches and for purge.
  bool has_grown = false;         // Whether a search has left it larger than the plan has it.
  std::string data_kind{};        // Of the sandbox that made the data.
};

// What becomes of the catalog that is there, so that a case can start.
enum class Fate {
  kLeave,  // The case needs none.
  kBuild,  // There is none.
  kReuse,
  kGrow,     // It lacks tables.
  kRebuild,  // It makes way for a new one.
  kSkip,     // The case cannot run on it, but others may.
  kRefuse,   // The run cannot go on without dropping what it found.
};

struct Decision {
  Fate fate;
  std::string reason{};  // For kSkip and kRefuse.
  // Whether the server is to be cleared first: of a catalog, its remains, or another kind of data.
  bool starts_anew = false;
  // For a catalog that was found: whether one of the run's own would be rebuilt here, and whether
  // a lasting change comes on top of itself.
  bool is_unlike = false;
  bool repeats_change = false;
};

// The only place where that is decided. Pure.
Decision DecideFate(const ResolvedCase& test, const Standing& standing);

// What the server holds once `test` has run. Keeps a pointer to it.
Standing StandingAfter(const ResolvedCase& test, const Decision& decision, Standing standing);

// The same if it was a search, and has grown the catalog to `tables`.
Standing StandingAfterGrowth(uint64_t tables, Standing standing);

// `test` at the size that a search has left, if it is one that takes the catalog as it is.
std::optional<ResolvedCase> FitToGrowth(const ResolvedCase& test, const Standing& standing);

}  // namespace mtbench
