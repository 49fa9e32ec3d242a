#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "modes/growth/data_growth.h"
#include "mtbench/base/random.h"
#include "mtbench/catalog/spec.h"
#include "mtbench/db/client.h"
#include "mtbench/engine/worker.h"

namespace mtbench {

enum class Pattern { kAppend, kRandom, kPrefixed };
inline constexpr Choices<Pattern, 3> kPatterns{{"append", "random", "prefixed"}};

// The table whose second index gets keys in that pattern.
SharedTemplate ShapeFor(Pattern pattern);

// What the workers of one run share.
struct Quota {
  uint64_t rows;
  uint64_t bytes;
  std::shared_ptr<DataGrowth> growth;
  std::atomic<uint64_t> rows_taken{0};
};

// One worker's loop body: an INSERT of several rows into a random table.
class alignas(64) Inserter {
 public:
  static std::string SampleSql();

  Inserter(Client& client, const CatalogSpec& spec, Pattern pattern, uint64_t rows_each,
           Quota& quota, Random random);

  StepResult operator()();

 private:
  void WriteKey(char* key, uint64_t row);

  Client& client_;
  SqlTemplate head_;
  uint64_t tables_;
  Pattern pattern_;
  uint64_t rows_each_;
  Quota& quota_;
  Random random_;
  std::string buffer_;
};

}  // namespace mtbench
