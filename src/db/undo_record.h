#pragma once

#include <string>
#include <vector>

#include "mtbench/db/global_changes.h"

namespace mtbench {

// The changes to a server's settings that are in force, kept on that server for the run after a
// killed one. Each setting has a view of one constant, because the server vouches for a view's
// definer: an account that may write to the schema cannot forge an administrator's record.
// Borrows the connection. Its functions throw ServerError.
class UndoRecord {
 public:
  UndoRecord(Connection& connection, std::string schema)
      : connection_(connection), schema_(std::move(schema)) {}

  // The caller must have reserved the setting. Throws Refusal if the schema is somebody else's.
  void Write(const std::string& setting, const std::vector<GlobalChange>& changes);
  void Erase(const std::string& setting);
  void RemoveIfEmpty();

  struct Entry {
    std::string setting;
    std::string definer;
    bool is_own;  // Whether this account wrote it.
  };
  std::vector<Entry> List();
  // Of an own entry, the oldest first. None if the server has restarted since, or is another.
  std::vector<GlobalChange> Read(const std::string& setting);

 private:
  enum class Schema { kAbsent, kOurs, kForeign };

  Schema FindSchema();
  std::string ViewOf(const std::string& setting) const;

  Connection& connection_;
  std::string schema_;
};

}  // namespace mtbench
