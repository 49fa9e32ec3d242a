#pragma once

#include "mtbench/steps/walk.h"

namespace mtbench {

// Makes the catalog's missing tables, with a row called `phase_name` and `observers` besides the
// usual ones. The manifest, schemas and tablespaces come before the timing, and a check by the
// server after; but a tenant is timed whole. No rows are generated.
Result& MeasureCreation(Trial& trial, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers = {});

// Gives the schemas whose mark is a collation their proper one, so that a user's SQL does not
// inherit the mark. The manifest then says that mtbench made them.
void TradeMarksForRecords(Trial& trial);

// Makes whatever is missing of the catalog and its rows, outside the timing.
void BuildCatalog(Trial& trial);
// The part of that which follows the tables: real rows, the migrations, and generated rows.
void FillTenants(Trial& trial);

// Shows how far a tenant's script has come, and stops it before the disk is full. Borrows the
// listener.
class LoadingProgress : Uncopyable {
 public:
  LoadingProgress(Listener& listener, const Server& server, const std::string& name)
      : listener_(listener), folder_(server.local().data_folder), title_("Loading " + name) {}
  ~LoadingProgress();

  ScriptTerms Terms() const;  // They borrow this.

 private:
  Listener& listener_;
  std::optional<fs::path> folder_;
  std::string title_;
};

// Loads those of its classes that the server lacks.
void ProvideOriginals(Trial& trial);

// Gives tenants that exist their class's real rows and fresh statistics, outside the timing, and
// puts those back that a run has changed. Says so if rows have changed that cannot be put back.
void CopyRealRows(Trial& trial);
// Whether a restart has emptied MEMORY tables that had real rows.
bool HasLostRowsInMemory(Trial& trial);
inline constexpr uint64_t kMostCopiers = 8;  // Each has up to three connections of its own.

// The trial's catalog, which must be built, with a model for each table as it is after the
// migrations.
CatalogSpec DescribedSpec(Trial& trial);
// Its rows. The server is asked only if they need that.
CatalogRows RowsOf(Trial& trial);
// Warns of the tables that are unfit for a use. Throws Refusal if all are.
void WarnOfUnfitTables(Trial& trial, const CatalogRows& rows, RowUse use);

// Gives each table the generated rows that the catalog should have, and at least `least`, outside
// the timing. Warns of a table that has fewer afterwards.
void LoadRows(Trial& trial, uint64_t least = 0);

// To be called before anything that may delete rows. The next LoadRows then puts back those that
// are missing, both generated ones and those of the tenant's file.
void NoteRowsMayGo(Trial& trial);

// Hands out the indexes of generated rows to the workers of a phase, each only once in a catalog's
// life. It must observe that phase. All ranks start from the same index, and take turns from there.
class FreshIndexes : public Observer {
 public:
  explicit FreshIndexes(Trial& trial) : catalog_(trial.catalog()), share_(trial.setup().share) {}

  uint64_t Next() { return next_.fetch_add(share_.ranks, std::memory_order_relaxed) + share_.rank; }

  void Start() override;
  void Sample(const Snapshot& so_far, Figures& line) override;
  void Stop() override { Record(next_); }

 private:
  void Record(uint64_t next_index);

  Catalog& catalog_;
  RankShare share_;
  std::atomic<uint64_t>& next_ = catalog_.record().fresh_index();
};

// MySQL 8, if it crashes within CREATE or DROP DATABASE, can keep a schema's empty folder without
// the schema. It then refuses that name, and no statement mends it. This removes such a folder, if
// the server is a process on this machine. A folder that holds anything stays.
void RemoveOrphanFolder(Server& server, const std::string& schema);
void RemoveOrphanFolders(Trial& trial);  // Of the catalog's tenants.

enum class DropBy { kTable, kSchema };
inline constexpr Choices<DropBy, 2> kDropUnits{{"table", "schema"}};

struct RemovalOptions : WalkOptions {
  Labels RowLabels() const;
  std::string SampleSql() const;

  DropBy by = DropBy::kTable;
};

// Drops the catalog's tables, with a row called `phase_name`; then, outside the timing, its
// other objects, schemas, tablespaces, accounts and manifest. Whatever else lies in them survives,
// and so do they.
Result& MeasureRemoval(Trial& trial, const std::string& phase_name, const RemovalOptions& options);

// The same, all outside the timing.
void RemoveCatalog(Trial& trial);

// Waits, for a bounded time, until the server has purged what earlier phases left.
void AwaitPurge(Trial& trial);

}  // namespace mtbench
