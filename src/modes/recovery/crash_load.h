#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "mtbench/trial/trial.h"

namespace mtbench {

// Kills a sandbox's server in the middle of creates and inserts, and remembers which of them it had
// acknowledged. The load works on the catalog's last tables, at most 1,000, which it drops first.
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
  Step MakeStep(Client& client, size_t worker);

  Trial& trial_;
  uint64_t first_;
  // For each table from `first_` on, its rows, once it exists. Each belongs to one worker.
  std::vector<std::optional<uint64_t>> acknowledged_;
  std::atomic<bool> crashed_{false};
};

}  // namespace mtbench
