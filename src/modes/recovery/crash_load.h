#pragma once

#include <atomic>
#include <vector>

#include "mtbench/steps/row_loading.h"

namespace mtbench {

// Kills a sandbox's server in the middle of creates and inserts, and remembers which of them it had
// acknowledged. It first drops the catalog's last tables, at most 1,000, and inserts into each as
// it is made again. A sign-up can outlast the load, so with tenants the inserts go to the first
// ones, while the last ones are made again.
class CrashLoad {
 public:
  explicit CrashLoad(Trial& trial);

  // Returns with the server dead.
  void RunUntilCrash();

  struct Verified {
    uint64_t tables = 0;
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

  void ChooseTargets();
  void MakeRoom();
  Step MakeInserts(Client& client, size_t worker, size_t workers);
  Step MakeSignUps(Client& client);
  // Ends `step` without a failure once the server has been killed.
  Step UntilCrash(Step step);
  uint64_t CountRows(uint64_t table);

  Trial& trial_;
  CatalogRows rows_;
  std::shared_ptr<FreshIndexes> indexes_;  // Only for generated rows.
  uint64_t first_dropped_;
  std::vector<char> is_back_;  // For each table from there on. No bits, since workers share them.
  std::vector<Target> targets_;
  std::atomic<bool> crashed_{false};
};

}  // namespace mtbench
