#pragma once

#include "mtbench/experiment/case.h"

namespace mtbench {

// What a server holds between two trials.
struct CatalogState {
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
enum class CatalogAction {
  kLeave,  // The case needs none.
  kBuild,  // There is none.
  kReuse,
  kGrow,     // It lacks tables.
  kRebuild,  // It makes way for a new one.
  kSkip,     // The case cannot run on it, but others may.
  kRefuse,   // The run cannot go on without dropping what it found.
};

struct Decision {
  CatalogAction action;
  std::string reason{};  // For kSkip and kRefuse.
  // Whether the server is to be cleared first: of a catalog, its remains, or another kind of data.
  bool starts_anew = false;
  // For a catalog that was found: whether one of the run's own would be rebuilt here, and whether
  // a lasting change comes on top of itself.
  bool is_unlike = false;
  bool repeats_change = false;
};

// The only place where that is decided. Pure.
Decision Decide(const ResolvedCase& test, const CatalogState& state);

// What the server holds once `test` has run. Keeps a pointer to it.
CatalogState StateAfter(const ResolvedCase& test, const Decision& decision, CatalogState state);

// The same if it was a search, and has grown the catalog to `tables`.
CatalogState StateAfterGrowth(uint64_t tables, CatalogState state);

// `test` at the size that a search has left, if it is one that takes the catalog as it is.
std::optional<ResolvedCase> FitToGrowth(const ResolvedCase& test, const CatalogState& state);

// One run of one case, and how to get its server ready.
struct TrialOrder {
  // Whether tables are made for it before the timing.
  bool is_built_anew() const {
    return test->needs().wants_tables() && decision.action != CatalogAction::kReuse &&
           test->spec.tables > 0;
  }

  // Sandboxes with the same one hold the same once they are built.
  std::string CatalogKey() const;

  const ResolvedCase* test = nullptr;
  size_t repetition = 0;
  Decision decision{CatalogAction::kLeave};
  uint64_t tables_there = 0;  // Those of its tables that need not be made.
  bool run_drops = false;     // Whether some trial of the run clears a lasting server.

  // For a temporary sandbox: whether a later trial starts from the same data, without a catalog or
  // with this one. It is then worth keeping, if that leaves room for what later trials build.
  bool empty_data_recurs = false;
  bool catalog_recurs = false;
  DiskSpace later_need{};
  // Whether its like in other settings begins with a restart, so that it must too.
  bool needs_cold_start = false;
  Scheduler* scheduler = nullptr;  // If it takes turns with another trial.
  Settings tuned_settings{};       // What an earlier mode of its list found to help.
};

// All trials of a sweep, in order, and the cases that it goes without.
struct Plan {
  // Whether it can run again on the catalog that it left at any point.
  bool CanResume() const;

  std::vector<TrialOrder> trials;  // They borrow the cases.
  std::vector<Skip> skipped;
};

// Throws Refusal for a trial that cannot run.
using TrialCheck = std::function<void(const TrialOrder&)>;

// Goes through the whole run in thought. A case that is refused is skipped if `may_skip`;
// otherwise, and if the run would have to drop a catalog that it found, this throws Refusal. Pure
// but for `check`.
Plan MakePlan(const std::vector<ResolvedCase>& cases, size_t repetitions, const CatalogState& found,
              bool may_skip, const TrialCheck& check);

}  // namespace mtbench
