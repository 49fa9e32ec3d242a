#pragma once

#include <functional>
#include <string>
#include <string_view>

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
// number plus one. Workers take whole schemas if there are enough, and share them if not.
Phase EachTable(Trial& trial, std::string title, IndexSet tables, std::string_view sql,
                TableAction action, const WalkOptions& options = {});

// The same for the given schemas, by their numbers.
Phase EachSchema(Trial& trial, std::string title, const IndexSet& schemas, std::string_view sql,
                 TableAction action);

// Adds the observer of sync counters, and the bystander if it was asked for.
void ObserveAsUsual(Trial& trial, Phase& phase, const WalkOptions& options);

}  // namespace mtbench
