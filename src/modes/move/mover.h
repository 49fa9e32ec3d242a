#pragma once

#include "modes/dump_tools.h"
#include "modes/operations.h"

namespace mtbench {

// Why a tenant cannot be moved so, and what would mend that. Nothing if it can.
std::optional<std::string> ObstacleToMove(MoveWay way, const CatalogSpec& spec,
                                          const ServerFacts& facts);

// Moves the tenant behind a topology's gate to a new, empty sandbox. Closing the gate freezes the
// tenant. Nothing is taken from the first server. Borrows the topology.
class Mover : Uncopyable {
 public:
  // Starts that sandbox.
  Mover(Trial& trial, MoveWay way);

  // Returns once the target could serve the tenant. Any thread may call it, once.
  void Run(Connection& source);
  // The source has every write that it acknowledged, so the target must hold the same. Throws
  // Failure if it does not. Opens the gate again.
  void Verify(Result& row);

  Duration freeze() const { return freeze_; }
  uint64_t bytes() const { return bytes_; }  // Of the dumps and the files.

 private:
  void ByTablespaces(Connection& source);
  void ByReplication(Connection& source);

  void Import(const Strings& tables, Connection& source, Connection& target);

  // The gate stays closed afterwards.
  void WhileFrozen(const std::function<void()>& work);
  // Gives the tools that made the dump, for LoadDump.
  DumpTools DumpTenant(Strings options = {}, Strings tables = {});
  void LoadDump(const DumpTools& tools) const;
  Strings ListImportable(Connection& source) const;
  LogPosition PositionOfDump() const;

  Topology& topology_;
  MoveWay way_;
  uint64_t tenant_ = topology_.gate().tenant().value();
  std::string schema_ = topology_.setup().spec.SchemaName(tenant_);
  bool has_history_;
  Server target_;
  fs::path dump_ = target_.sandbox()->folder() / "dump";
  uint64_t bytes_ = 0;
  Duration freeze_{};
};

}  // namespace mtbench
