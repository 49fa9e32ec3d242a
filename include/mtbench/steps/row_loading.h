#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// The trial's catalog, which must be built, with a model for each table.
CatalogSpec DescribedSpec(Trial& trial);
// Its rows. The server is asked only if they need that.
CatalogRows RowsOf(Trial& trial);
// Warns of the tables that are unfit for a use. Throws Refusal if all are.
void WarnOfUnfitTables(Trial& trial, const CatalogRows& rows, RowUse use);

// Gives each table the generated rows that the catalog should have, and at least `least`, outside
// the timing. Warns of a table that has fewer afterwards.
void LoadRows(Trial& trial, uint64_t least = 0);

// To be called before anything that may delete rows. The next LoadRows then puts back those that
// are missing, both generated ones and those of the tenant's file.
void NoteRowsMayGo(Trial& trial);

// Hands out the indexes of generated rows to the workers of a phase, each only once in a catalog's
// life. It must observe that phase.
class FreshIndexes : public Observer {
 public:
  explicit FreshIndexes(Catalog& catalog) : catalog_(catalog) {}

  uint64_t Next() { return next_.fetch_add(1, std::memory_order_relaxed); }

  void Start() override;
  void Sample(const Snapshot& so_far, Figures& line) override;
  void Stop() override { Record(next_); }

 private:
  void Record(uint64_t next_index);

  Catalog& catalog_;
  std::atomic<uint64_t> next_{0};
};

}  // namespace mtbench
