#pragma once

#include <cmath>

#include "mtbench/catalog/footprint.h"
#include "mtbench/experiment/strategy.h"

namespace mtbench {

// When a paired comparison ends.
struct Pairing {
  // For how long a timed load runs on each side between two starts. Other work counts as no less.
  Duration RoundTime() const {
    const double wanted = std::clamp(Seconds(time) / 10, 1.0, 5.0);
    return time / std::max<int64_t>(1, std::llround(Seconds(time) / wanted));
  }

  double precision = 0;          // A share of the ratio.
  Duration time{};               // Of each side.
  bool cuts_work_short = false;  // Whether `time` ends even a first round of creates or the like.
};

// What holds for all cases of a run.
struct RunSettings {
  // What one sandbox may take of its disk.
  DiskSpace ShareOf(DiskSpace room) const {
    return pairing ? DiskSpace{room.bytes / 2, room.inodes / 2} : room;
  }

  size_t repetitions = 1;
  std::optional<Endpoint> own_server;
  std::chrono::seconds timeout{};
  bool allow_set_global = false;
  bool force = false;
  CpuList worker_cpus;
  uint64_t seed = 0;
  ProfileRequest profile;
  std::optional<Pairing> pairing{};
};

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
