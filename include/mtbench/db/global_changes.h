#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mtbench/db/connection.h"

namespace mtbench {

// Every change to a server's global state goes through here, and is undone in reverse order.
// Borrows the connection, and is not thread-safe.
class GlobalChanges {
 public:
  GlobalChanges(Connection& connection, bool allowed)
      : connection_(connection), allowed_(allowed) {}

  bool allowed() const { return allowed_; }
  size_t count() const { return undo_.size(); }

  // Whether changes are allowed, and no other mtbench is changing `setting`. If so, none can for as
  // long as the connection lives: it would take this run's value for the one to put back.
  bool Reserve(std::string_view setting);

  // Both throw Refusal unless the setting can be reserved.
  void Apply(std::string_view setting, std::string_view sql, std::string undo_sql);
  void Set(std::string_view variable, uint64_t value);

  // Undoes all but the first `keep` changes, on a new connection if the old one is lost. Throws a
  // Failure that lists the statements to run by hand if the server does not take them.
  void Undo(size_t keep = 0);

 private:
  void ReserveOrRefuse(std::string_view setting);

  Connection& connection_;
  bool allowed_;
  std::vector<std::string> undo_;
};

}  // namespace mtbench
