#pragma once

#include <map>
#include <string>
#include <string_view>

#include "mtbench/db/connection.h"

namespace mtbench {

// Named texts of any size, in one table. Each is there whole or not at all. Borrows the connection.
class Documents {
 public:
  Documents(Connection& connection, std::string table)
      : connection_(connection), table_(std::move(table)) {}

  void Create();  // Unless it is there.
  void Add(std::string_view name, std::string_view text);
  // Those whose names start so, by name.
  std::map<std::string, std::string> Read(std::string_view stem);

 private:
  Connection& connection_;
  std::string table_;
};

}  // namespace mtbench
