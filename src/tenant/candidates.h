#pragma once

#include <string>
#include <vector>

#include "tenant/column_type.h"

namespace mtbench {

// Values that may satisfy some conditions, guessed from the literals in those. The likeliest are
// first.
class Candidates {
 public:
  explicit Candidates(const std::vector<std::string>& conditions);

  // One value each.
  std::vector<Values> Constants(const ColumnType& type, const Values& usual) const;
  // For a column that must differ from row to row.
  std::vector<Values> Series(const ColumnType& type, const Values& usual) const;

 private:
  std::vector<std::string> NumbersFor(const ColumnType& type, const Values& usual) const;
  std::vector<std::string> TextsFor(const ColumnType& type, const Values& usual) const;
  std::vector<std::string> TimesFor(const ColumnType& type) const;

  std::vector<double> numbers_;
  std::vector<std::string> texts_;
};

}  // namespace mtbench
