#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "mtbench/catalog/footprint.h"
#include "mtbench/experiment/strategy.h"
#include "mtbench/results/row_name.h"
#include "mtbench/trial/case_part.h"
#include "mtbench/trial/topology.h"

namespace mtbench {

// One combination of the flags' values, as it was asked for.
struct Case {
  // Whether --vary-option gives this server setting another value in another case.
  bool Varies(std::string_view setting) const;
  CaseName NameFor(const CatalogSpec& spec) const;
  // Before any server has said what its catalog looks like.
  CaseName LikelyName() const;
  uint64_t LeastTables() const;  // For a new catalog, if --tables is not given.
  size_t workers() const;        // Each has a connection.
  size_t connections() const { return workers() + needs.spare_connections; }
  std::optional<size_t> asked_connections() const {
    return strategy->load() ? strategy->load()->pacing.connections : std::nullopt;
  }

  // The strategy and its parts; and with `operations`, those too.
  CaseParts Parts(bool with_operations = true) const;
  Needs NeedsOfParts() const;
  std::vector<std::string> SampleSql(const CatalogSpec& spec, const ServerInfo& server) const;
  // Throws Refusal if it cannot run there. Asks no server.
  void Check(const CatalogSpec& spec, const Prospect& prospect) const;

  std::string mode;
  std::shared_ptr<const Strategy> strategy;
  Operations operations{};
  std::optional<ReplicaRequest> replica{};
  StrategyTraits traits = strategy->traits();
  Needs needs = NeedsOfParts();

  SandboxSettings sandbox;  // Unused if the run has a server of the user's own.
  CatalogRequest catalog;
  size_t threads = 1;
  Labels varied;            // The values that set it apart. The modes of one list have the same.
  size_t side = 0;          // Of a pair: 0 or 1.
  bool is_profiled = true;  // If the run is.
  bool own_catalog_only = false;  // Whether it must leave alone a catalog that the run finds.
};

// A case with nothing left open.
struct ResolvedCase {
  const Needs& needs() const { return asked->needs; }
  const StrategyTraits& traits() const { return asked->traits; }
  // Whether its data goes away with the run.
  bool is_temporary() const { return prospect.sandbox && !prospect.sandbox->folder; }
  Storage storage() const;
  DiskSpace footprint() const { return EstimateFootprint(spec, spec.tables, storage()); }
  // Why a new catalog would not fit into its sandbox. Nothing if it would, or if there is none.
  std::optional<std::string> ExplainLackOfRoom() const;

  const Case* asked = nullptr;
  Prospect prospect;
  SharedTemplate studied{};  // What its server made of its script, if it was asked.
  CatalogSpec spec{};
  CaseName name{};
  std::optional<uint64_t> most_tables{};  // If it finds its size; `spec` is then where it starts.
  std::string data_kind{};                // See DataKindOf.
  bool continues = false;  // Whether an earlier mode of its list has worked on the catalog.
};

}  // namespace mtbench
