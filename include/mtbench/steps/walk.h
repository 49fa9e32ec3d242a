#pragma once

#include "mtbench/catalog/ddl.h"
#include "mtbench/engine/work_queue.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// How the timed phases of the modes that go through the catalog table by table are run.
struct WalkOptions {
  Labels RowLabels() const { return reconnect ? Labels{{"reconnect", "1"}} : Labels{}; }

  bool reconnect = false;
  bool bystander = false;
};

// One statement about one table. True if that counts as an operation.
using TableAction = std::function<bool(Client& client, std::string_view sql)>;

// Actions for statements that must succeed, and for those that must find exactly one row.
bool Send(Client& client, std::string_view sql);
bool FindOneRow(Client& client, std::string_view sql);
// An action for statements whose work may turn out to be done already.
TableAction SendUnless(ErrorKind expected);

using AnySql = std::variant<std::string_view, TableSql>;  // A text is for all tables alike.

// A phase that sends the statement `sql` once for each of `tables`, with {value} being the table's
// number plus one. Workers take whole schemas if there are enough, and share them if not. A
// tenant's tables depend on each other, so one worker takes them all, in order.
Phase EachTable(Trial& trial, std::string title, IndexSet tables, const AnySql& sql,
                TableAction action, const WalkOptions& options = {}, RankShare share = {});

// The queue from which its workers take them, or this rank's `share` of them.
std::shared_ptr<WorkQueue> QueueOfTables(Trial& trial, IndexSet tables, RankShare share = {});

// As EachTable, for the given schemas, with {value} being the schema's number.
Phase EachSchema(Trial& trial, std::string title, const IndexSet& schemas, const AnySql& sql,
                 TableAction action);

// The phase, on mtbench's own login whatever the catalog. It must send nothing that a user wrote.
Phase AsAdmin(Phase phase);

// Makes sure that tables made or rebuilt from now on get the catalog's layout.
void ChooseLayout(Trial& trial);

// Lets the workers of a phase pass over foreign keys.
void SuspendForeignKeys(Trial& trial, Phase& phase);

// Adds the observer of sync counters, and the bystander if it was asked for.
void ObserveAsUsual(Trial& trial, Phase& phase, const WalkOptions& options);

// Sends scripts for one schema or table after another. For one thread; copies share the statements.
class ScriptRunner {
 public:
  // With a script for each class. `own` are the schemas that mtbench has made already. It writes to
  // no other that it finds there.
  ScriptRunner(const CatalogSpec& spec, const Server& server,
               const std::vector<TenantScript>& scripts, IndexSet own = {});

  // To be called once, on a worker's copy. `client` has the login for the catalog.
  void Use(Client& client) { session_.emplace(client, shared_->server.endpoint()); }
  // In place of the usual way of sending the statement that has this place in its script.
  using Sender = std::function<void(size_t place, std::string_view sql, TenantSession& session)>;
  // For this table and its schema. Gives how many tables it made. Allocates nothing, unless a part
  // was there. A transaction of the script that meets a deadlock starts over.
  uint32_t Run(uint64_t table, const Sender& send = {});

 private:
  struct Prepared {
    TenantStatement::Role role;
    bool needs_admin;
    SqlTemplate sql;
  };
  struct Shared {
    const CatalogSpec& spec;
    const Server& server;
    IndexSet own;
    std::vector<std::vector<Prepared>> scripts{};
  };
  struct Progress {
    size_t statements = 0;
    uint32_t tables = 0;
    bool was_begun = false;  // By an earlier run.
    bool has_rows = false;
  };

  void Send(const Prepared& statement, std::string_view sql, uint64_t schema, Progress& progress);
  Client& admin();

  std::shared_ptr<const Shared> shared_;
  std::optional<TenantSession> session_;
  std::string buffer_;
};

// A phase that does `serve` once for each of `tables`, which can also stand for their schemas.
template <typename Serve>
Phase RunScripts(Trial& trial, const std::string& title, const IndexSet& tables,
                 const ScriptRunner& runner, const Serve& serve, RankShare share = {}) {
  const auto make_step = [=, queue = QueueOfTables(trial, tables, share)](
                             Client& client, size_t /*worker*/) -> Step {
    ScriptRunner own = runner;
    own.Use(client);
    return [serve, queue, &client, own, cursor = WorkQueue::Cursor(*queue)]() mutable {
      const std::optional<uint64_t> table = cursor.Next();
      return table ? serve(own, client, *table) : kFinished;
    };
  };
  return {.title = title,
          .lead = {.unit = "schema", .operations = tables.size(), .make_step = make_step},
          .fills_disk = true};
}

// The first table of each schema that has any of `tables`.
IndexSet FirstOfTheirSchemas(const CatalogSpec& spec, const IndexSet& tables);

// Says what a row whose operations are tables comes to in tenants, if the catalog has any.
void CountInTenants(const CatalogSpec& spec, Result& result);

}  // namespace mtbench
