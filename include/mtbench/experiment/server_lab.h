#pragma once

#include "mtbench/experiment/lab.h"
#include "mtbench/experiment/server_supply.h"

namespace mtbench {

class NodeSupply;

// The Lab of real servers: the user's own, or sandboxes that live as long as this object.
class ServerLab : public Lab {
 public:
  // Borrows both. Throws Refusal if --profile lacks a tool or a permission.
  ServerLab(const RunSettings& settings, Listener& listener);
  ~ServerLab() override;

  Standing FindCatalog(const std::vector<Case>& cases) override;
  Prospect Foresee(const Case& test) override;
  void Visit(const ResolvedCase& test) override;
  SharedTemplate Study(const ResolvedCase& test) override;
  void Check(const TrialOrder& order) override;
  void Rehearse(const TrialOrder& order) override;
  void Prepare(const TrialOrder& order) override;
  void Run(const TrialOrder& order, TrialReport& report) override;

  // Whether there was a catalog at the last look.
  bool has_catalog() const { return has_catalog_; }
  // Whether the run has changed the catalog of a server that outlasts it.
  bool has_changed() const { return has_changed_; }

 private:
  using Work = std::function<void(Topology&)>;

  Catalog* CatalogOf(const ResolvedCase& test);
  TrialSetup SetupOf(const TrialOrder& order) const;
  void ClearAway(const TrialOrder& order);
  void CheckAsItIs(TrialOrder order);
  void Measure(const TrialOrder& order, TrialReport& report);
  // Does `work` on the case's servers, and undoes its changes to their settings.
  void Perform(const TrialOrder& order, const TrialSetup& setup, TrialReport& report,
               const Work& work);
  void CleanUpAfterFailure(const ResolvedCase& test);

  const RunSettings& settings_;
  Listener& listener_;
  Profiling profiling_;
  ProspectFinder prospects_;
  std::unique_ptr<NodeSupply> nodes_;
  std::map<std::string, SharedTemplate> studied_;  // By data and engine.
  std::set<std::pair<std::string, int>> tried_;    // Modes, and how often their SQL ran in a row.
  bool foresees_change_ = false;  // Whether a trial that was checked changes the tables for good.
  bool has_catalog_ = false;
  bool has_changed_ = false;
  bool owns_catalog_ = false;  // Whether this run has seen the server without one.
};

}  // namespace mtbench
