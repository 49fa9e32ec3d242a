#pragma once

#include <atomic>
#include <vector>

#include "mtbench/steps/row_loading.h"

namespace mtbench {

// Kills a sandbox's server in the middle of inserts and DDL, and remembers what it had
// acknowledged. The inserts go into the catalog's first tables. The DDL makes a table in a scratch
// schema and drops the one before it, so that the server crashes with as many tables as it had.
class CrashLoad {
 public:
  CrashLoad(Trial& trial, std::string scratch_schema);

  // Returns with the server dead.
  void RunUntilCrash();

  struct Verified {
    uint64_t tables = 0;  // Of the catalog.
    uint64_t rows = 0;
  };
  // Call once the server is back. Throws Failure if anything that it acknowledged is missing.
  Verified Verify();

 private:
  // A table that takes inserts. Each belongs to one worker.
  struct Target {
    uint64_t table;
    uint64_t rows_before = 0;
    uint64_t rows_added = 0;
  };

  Step MakeInserts(Client& client, size_t worker, size_t workers);
  Step MakeDdl(Client& client);
  // Ends `step` without a failure once the server has been killed.
  Step UntilCrash(Step step);
  std::string ScratchTable(uint64_t number) const;
  uint64_t CountRows(const std::string& table);

  Trial& trial_;
  std::string scratch_schema_;
  CatalogRows rows_;
  std::shared_ptr<FreshIndexes> indexes_;  // Only for generated rows.
  std::vector<Target> targets_;
  uint64_t scratch_tables_made_ = 0;
  std::atomic<bool> crashed_{false};
};

}  // namespace mtbench
