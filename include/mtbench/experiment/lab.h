#pragma once

#include "mtbench/experiment/plan.h"

namespace mtbench {

// Where trials take place: the one seam between an experiment's decisions and real servers.
class Lab {
 public:
  virtual ~Lab() = default;

  // What a lasting server holds under the cases' prefix. It stays so, but for this run.
  virtual CatalogState FindCatalog(const std::vector<Case>& cases) = 0;
  // Starts nothing. Throws Refusal if the case can have no server.
  virtual ServerFacts FactsFor(const Case& test) = 0;
  // Starts the case's server, so that FactsFor knows its settings and Check can ask it.
  virtual void Visit(const ResolvedCase& test) = 0;
  // Tries the case's scripts on its server, and keeps only their originals. Throws Refusal.
  virtual std::vector<TenantClass> Introspect(const ResolvedCase& test) = 0;
  // Throws Refusal with what the running server has against a trial. Changes nothing.
  virtual void Check(const TrialOrder& order) = 0;

  // The same for what only trying shows, such as a user's migration. Leaves nothing of that.
  virtual void Rehearse(const TrialOrder& order) = 0;
  // Gets the server and its data as the order wants them, just before Run.
  virtual void Prepare(const TrialOrder& order) = 0;
  // Fills `report` as it goes, so that it keeps what was measured before a failure.
  virtual void Run(const TrialOrder& order, TrialReport& report) = 0;

  bool has_catalog = false;  // At the last look.
  bool has_changed = false;  // Whether the run has changed a catalog that outlasts it.
};

// The lab of real servers: the user's own, or sandboxes that live as long as it does. Borrows both.
// Throws Refusal if --profile lacks a tool or a permission.
std::unique_ptr<Lab> MakeServerLab(const RunSettings& settings, Listener& listener);

// Throws Refusal with what is known to stand in a trial's way without asking its server. Pure.
void CheckFacts(const TrialOrder& order, bool force);

// Asks the server. Throws Refusal, or gives what to warn of. `catalog` may be null.
Findings CheckOnServer(const TrialOrder& order, Server& server, Catalog* catalog, bool force);

}  // namespace mtbench
