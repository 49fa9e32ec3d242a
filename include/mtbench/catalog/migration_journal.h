#pragma once

#include <mutex>

#include "mtbench/catalog/catalog.h"

namespace mtbench {

// What the workers of a migration note beside the manifest as they go, so that a later run can go
// on after a kill. It has a connection of its own. Any thread may add to it.
class MigrationJournal : Uncopyable {
 public:
  // Unless it `resumes`, it forgets what an earlier script has done.
  MigrationJournal(Catalog& catalog, bool resumes);

  // How far a tenant's script has come.
  struct Progress {
    size_t statements = 0;
    std::string variables{};  // A SET that gives its session the user variables of that moment.
  };

  Progress EarlierProgress(uint64_t tenant) const;  // From before this was made.
  void Note(uint64_t tenant, const Progress& progress);

  // Around an outside tool's work on a table.
  void BeginOnlineChange(uint64_t tenant, const std::string& table);
  void EndOnlineChange(uint64_t tenant, const std::string& table);
  // Lets `clear_away` deal with each that a run has begun and not ended, and then forgets them.
  static void ForEachBrokenOff(
      Catalog& catalog,
      const std::function<void(uint64_t tenant, const std::string& table)>& clear_away);

  // Once the migration is over.
  void Remove();

 private:
  void Write(const std::string& sql);

  std::string progress_;
  std::string online_;
  std::map<uint64_t, Progress> earlier_;
  std::mutex mutex_;  // Guards the connection.
  Connection connection_;
};

}  // namespace mtbench
