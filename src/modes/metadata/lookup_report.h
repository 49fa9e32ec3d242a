#pragma once

#include <map>
#include <string>
#include <vector>

#include "modes/metadata/queries.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

inline constexpr Metric kRowsReturned{"rows_returned", Unit::kCount, Better::kNeither,
                                      "rows returned"};

// Collects the queries of one trial, and says how they compare.
class LookupReport {
 public:
  // Gives the row its SQL.
  void Add(const MetadataQuery& query, const std::string& sql, Result& row);
  void Conclude(Trial& trial) const;

 private:
  struct Form {
    Duration median;
    std::string name;
    std::string sql;
  };

  Findings lines_;
  std::map<std::string, std::vector<Form>> forms_;  // By their question.
};

}  // namespace mtbench
