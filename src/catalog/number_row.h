#pragma once

#include <string>
#include <vector>

#include "mtbench/db/connection.h"

namespace mtbench {

// A table with one row of numbers, which is made when that is first written.
struct NumberRow {
  // Empty if there is none, or if it cannot be read.
  std::vector<uint64_t> Read() const;
  // False if the account or the server does not allow it.
  bool Write(const std::vector<uint64_t>& numbers) const;

  Connection& connection;
  std::string table;
  std::vector<std::string> columns;
};

}  // namespace mtbench
