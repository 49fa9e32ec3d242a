#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "mtbench/catalog/table_sql.h"
#include "mtbench/engine/work_queue.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// How the timed phases of the modes that go through the catalog table by table are run.
struct WalkOptions {
  Labels RowLabels() const;

  bool reconnect = false;
  bool bystander = false;
};

// One statement about one table. True if that counts as an operation.
using TableAction = std::function<bool(Client& client, std::string_view sql)>;

// An action for statements that must succeed, or must find exactly one row.
bool Send(Client& client, std::string_view sql);
bool FindOneRow(Client& client, std::string_view sql);
// An action for statements whose work may turn out to be done already.
TableAction SendUnless(ErrorKind expected);

// A phase that sends the statement `sql` once for each of `tables`, with {value} being the table's
// number plus one. Workers take whole schemas if there are enough, and share them if not. A
// tenant's tables depend on each other, so one worker takes them all, in order.
Phase EachTable(Trial& trial, std::string title, IndexSet tables, std::string_view sql,
                TableAction action, const WalkOptions& options = {});
Phase EachTable(Trial& trial, std::string title, IndexSet tables, const TableSql& sql,
                TableAction action, const WalkOptions& options = {});

// The queue from which its workers take them.
std::shared_ptr<WorkQueue> QueueOfTables(Trial& trial, IndexSet tables);

// The same for the given schemas, with {value} being the schema's number.
Phase EachSchema(Trial& trial, std::string title, const IndexSet& schemas, std::string_view sql,
                 TableAction action);
Phase EachSchema(Trial& trial, std::string title, const IndexSet& schemas, const TableSql& sql,
                 TableAction action);

// The phase, on mtbench's own login whatever the catalog. It must send nothing that a user wrote.
Phase AsAdmin(Phase phase);

// Makes sure that tables made or rebuilt from now on get the catalog's layout.
void ChooseLayout(Trial& trial);

// Lets the workers of a phase pass over foreign keys.
void SuspendForeignKeys(Trial& trial, Phase& phase);

// Adds the observer of sync counters, and the bystander if it was asked for.
void ObserveAsUsual(Trial& trial, Phase& phase, const WalkOptions& options);

}  // namespace mtbench
