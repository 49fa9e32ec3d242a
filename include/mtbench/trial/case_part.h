#pragma once

#include "mtbench/catalog/catalog.h"
#include "mtbench/trial/phase.h"

namespace mtbench {

// What is known of a case's server before anything runs on it.
struct ServerFacts {
  bool can_restart() const { return sandbox.has_value(); }
  std::shared_ptr<const ServerInfo> server;  // Without settings, unless it has been started.
  std::optional<SandboxSettings> sandbox{};  // Absent for a user's own server.
  std::optional<DiskSpace> room{};           // For a sandbox's tables.
  bool is_new = false;                       // Whether the sandbox has yet to be made.
  std::chrono::seconds timeout{};
  SandboxSettings spare{};  // For a sandbox beside a user's own server.
};

class Trial;

enum class CatalogUse {
  kNone,
  kCreates,  // Making the tables is what it measures. They stay.
  kUses,     // Works on the tables, after making the missing ones.
  kDrops,    // Dropping the tables is what it measures.
  kBorrows,  // Makes a new catalog and drops it again.
};

// What becomes of the tables. The next case can undo a write, but no lasting change.
enum class Effect { kNone, kWrites, kLastingChange };

// Roughly how long some work takes, without making or dropping its catalog.
struct Effort {
  Duration time{};       // Whatever the catalog's size.
  double per_table = 0;  // In CREATE TABLE statements.
  uint64_t creates = 0;  // The same, whatever the catalog's size.
  int starts = 0;        // Of a server.
};

// What some work needs of a catalog and a server, and what it does to them.
struct Needs {
  bool wants_tables() const { return use == CatalogUse::kUses || use == CatalogUse::kDrops; }
  bool drops_tables() const { return use == CatalogUse::kDrops || use == CatalogUse::kBorrows; }
  // For further work in the same case. The use stays.
  void Add(const Needs& more);

  CatalogUse use = CatalogUse::kUses;
  Effect effect = Effect::kNone;
  Strings privileges{};          // On the schemas, beyond making and dropping them.
  bool users_sql = false;        // Whether it sends any.
  bool trusts_mark = false;      // Whether it would notice a missing table that it needs.
  bool restarts = false;         // Whether it has to stop or copy the server.
  bool second_server = false;    // Whether it starts one, which gets all the tables.
  bool server_tools = false;     // Whether it runs programs that come with the server.
  bool binary_log = false;       // Whether it wants a sandbox to have one, with rows.
  bool one_rank = false;         // Whether all workers of its case must be in one process.
  size_t spare_connections = 0;  // Beyond those of the workers.
  uint64_t least_tables = 0;     // For a new catalog, if the flags give no size.
  uint64_t least_tenants = 0;
  Effort effort{};
};

struct RehearsalTerms {
  int times = 1;                // How often a lasting change must work in a row.
  bool follows_change = false;  // Whether an earlier case makes one, which the catalog lacks yet.
};

// A case consists of a strategy, perhaps a load, and any operations. The planner asks each of those
// the same questions, and so none needs to know of another. Immutable.
class CasePart {
 public:
  virtual ~CasePart() = default;

  virtual Needs needs() const = 0;
  // What the names of the case's rows say of it.
  virtual Labels RowLabels(const CatalogSpec& /*spec*/) const { return {}; }
  // What it sends besides making the tables, for --dry-run, in the form that SqlTemplate reads.
  virtual Strings SampleSql(const CatalogSpec& /*spec*/) const { return {}; }
  // What it leaves out of a user's file.
  virtual Strings Omissions() const { return {}; }

  // These throw Refusal if it cannot run, and leave nothing behind. Only the second asks a server.
  // The third is the part of that which needs none; it comes last, since a server tells more.
  virtual void Check(const CatalogSpec& /*spec*/, const ServerFacts& /*facts*/) const {}
  virtual void Rehearse(const CatalogSpec& /*spec*/, Catalog& /*catalog*/,
                        const RehearsalTerms& /*terms*/) const {}
  virtual void CheckOnPaper(const CatalogSpec& /*spec*/) const {}

  // Whether it would go on with this migration, which an earlier run has left unfinished.
  virtual bool Resumes(const Migration& /*migration*/) const { return false; }

  // Gets the tables ready, outside the timing. May be called again, after a restart or on a copy.
  virtual void Prepare(Trial& /*trial*/) const {}
};

using CaseParts = std::vector<std::shared_ptr<const CasePart>>;

// Housekeeping that leaves the server up, such as a migration or a dump. It can be measured by
// itself, or go on beside any load.
class Operation : public CasePart {
 public:
  virtual std::string name() const = 0;
  // Gives the phase that does it, which must then be run. Beside a load it gets one connection,
  // unless it brings its own.
  virtual Phase Begin(Trial& trial) const = 0;
  // What it would alter in the first schema, as text. Nothing if it is sure to do work.
  virtual std::optional<std::string> Fingerprint(Trial& /*trial*/) const { return std::nullopt; }
  // Whether the catalog's scratch schema must be there while it runs.
  virtual bool uses_scratch_schema() const { return false; }
  // Whether it fails if another operation alters the tables meanwhile.
  virtual bool needs_stable_tables() const { return false; }
};

using Operations = std::vector<std::shared_ptr<const Operation>>;

inline Strings NamesOf(const Operations& operations) { return Map(operations, &Operation::name); }
bool AnyLastingChange(const Operations& operations);

}  // namespace mtbench
