#pragma once

#include "mtbench/catalog/migration_journal.h"
#include "mtbench/steps/walk.h"

namespace mtbench {

enum class AlterTool { kServer, kPtOsc };
inline constexpr Choices<AlterTool, 2> kAlterTools{{"server", "pt-osc"}};

// Throws Refusal unless the tool is installed.
fs::path FindPtOsc();

// Makes changes through pt-online-schema-change, which copies a table while triggers keep the copy
// up to date. It must observe its phase. Borrows the trial.
class OnlineAlter : public Observer {
 public:
  // Throws Refusal if the tool could not work on this server.
  OnlineAlter(Trial& trial, std::shared_ptr<MigrationJournal> journal);

  // For any thread. The tool logs in as the client has. False, with nothing done, if `sql` is no
  // ALTER TABLE, or one that the tool refuses or is unfit for.
  bool Run(Client& client, std::string_view sql);

  void Report(Result& result) override;

 private:
  Trial& trial_;
  std::shared_ptr<MigrationJournal> journal_;
  fs::path program_ = FindPtOsc();
  std::atomic<uint64_t> taken_{0};
  std::atomic<uint64_t> left_{0};
};

// Removes the tables and triggers that the tool had made when a run was ended, and leaves each
// table either changed or as it was.
void RemoveLeftoversOfOnlineAlter(Catalog& catalog);

// A phase that sends an ALTER TABLE for each of `tables`, and of which the catalog keeps no record.
Phase AlterEach(Trial& trial, const IndexSet& tables, const AnySql& sql, AlterTool tool);

// The catalog's last migration, if a run has left it unfinished. Null otherwise.
const Migration* UnfinishedMigration(Catalog& catalog);

// A phase that gives the catalog's migration at `place` to all tenants that lack it. Its operations
// are tenants for a script, and tables for a clause.
Phase Migrate(Trial& trial, size_t place, AlterTool tool = AlterTool::kServer);

// Does that for all, outside the timing, and says whether any was missing. Unless `even_resumed`,
// it leaves one that a part of the case would go on with. One that the server rejects is given up,
// with a warning.
bool CatchUpWithMigrations(Trial& trial, bool even_resumed = false);

}  // namespace mtbench
