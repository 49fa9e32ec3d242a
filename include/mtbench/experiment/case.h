#pragma once

#include "mtbench/catalog/preflight.h"
#include "mtbench/steps/lifecycle.h"
#include "mtbench/steps/load.h"

namespace mtbench {

// What the planner must know of a strategy, besides its needs.
struct StrategyTraits {
  SharedTemplate shape{};        // If it works on one shape only.
  bool sized_by_server = false;  // Whether DefaultTables goes by the server's settings.
  bool is_search = false;        // Whether it picks each trial from the results of those before.
  bool finds_size = false;       // Whether it grows the catalog itself, with --tables as its bound.
  bool works_on_copies = false;  // Whether all that it measures runs on throwaway ones.
};

// Which trials a case runs, with its mode's flags read and checked. It starts no threads, reads no
// clocks and prints nothing: it describes phases to each Trial.
class Strategy : public CasePart {
 public:
  virtual StrategyTraits traits() const { return {}; }
  // The size of a new catalog if the flags give none. `server` is null before there is one.
  virtual uint64_t DefaultTables(const ServerInfo* /*server*/) const { return kDefaultTables; }
  // What it looks for, in words, if it is a search.
  virtual std::string Aim() const { return ""; }

  void Prepare(Trial& trial) const override {
    if (needs().wants_tables()) BuildCatalog(trial);
  }
  virtual void Run(Topology& topology) const = 0;

  const std::optional<Load>& load() const { return load_; }
  const Sendable& sendable() const { return *sendable_; }  // If it has a load.
  // Further parts of its case, the load among them.
  const CaseParts& parts() const { return parts_; }

 protected:
  Strategy() = default;
  explicit Strategy(Load load)
      : load_(std::move(load)), sendable_(load_->AsPart()), parts_{sendable_} {}
  explicit Strategy(std::shared_ptr<const CasePart> part) : parts_{std::move(part)} {}

 private:
  std::optional<Load> load_;
  std::shared_ptr<const Sendable> sendable_;
  CaseParts parts_;
};

// The strategy of most modes. The connections that get the catalog ready are those that measure.
class OneTrial : public Strategy {
 public:
  void Run(Topology& topology) const final {
    Trial trial(topology);
    trial.PrepareCatalog();
    trial.GetReady();
    Measure(trial);
  }
  virtual void Measure(Trial& trial) const = 0;

 protected:
  using Strategy::Strategy;
};

// When a paired comparison ends.
struct Pairing {
  // For how long a timed load runs on each side between two starts. Other work counts as no less.
  Duration RoundTime() const {
    const double wanted = std::clamp(Seconds(time) / 10, 1.0, 5.0);
    return time / std::max<int64_t>(1, std::llround(Seconds(time) / wanted));
  }

  double precision = 0;  // A share of the ratio.
  Duration time{};       // Of each side.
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
  OtherRanks* other_ranks = nullptr;  // If the run has several.
};

// One combination of the flags' values, as it was asked for.
struct Case {
  // Whether --vary-option gives this server setting another value in another case.
  bool Varies(std::string_view setting) const;
  CaseName NameFor(const CatalogSpec& spec) const;
  // Before any server has said what its catalog looks like.
  CaseName LikelyName() const;
  uint64_t LeastTables() const;  // For a new catalog, if --tables is not given.
  size_t workers() const { return asked_connections().value_or(threads); }
  // Each other rank has one to look after its workers.
  size_t connections() const { return workers() + needs.spare_connections + ranks - 1; }
  std::optional<Address> via() const {
    return strategy->load() ? strategy->load()->pacing.via : std::nullopt;
  }
  std::optional<size_t> asked_connections() const {
    return strategy->load() ? strategy->load()->pacing.connections : std::nullopt;
  }

  // The strategy and its parts; and if `with_operations`, the operations too.
  CaseParts Parts(bool with_operations = true) const;
  Needs NeedsOfParts() const;
  Strings SampleSql(const CatalogSpec& spec) const;
  // Throws Refusal if it cannot run there. Asks no server.
  void Check(const CatalogSpec& spec, const ServerFacts& facts) const;

  std::string mode;
  std::shared_ptr<const Strategy> strategy;
  Operations operations{};
  std::optional<ReplicaRequest> replica{};
  StrategyTraits traits = strategy->traits();
  Needs needs = NeedsOfParts();

  SandboxSettings sandbox;  // Unused if the run has a server of the user's own.
  CatalogRequest catalog;
  size_t threads = 1;  // Of all ranks.
  size_t ranks = 1;
  Labels varied;            // The values that set it apart. The modes of one list have the same.
  size_t side = 0;          // Of a pair: 0 or 1.
  bool is_profiled = true;  // If the run is.

  std::optional<Duration> time_limit{};  // That ends even a first round of creates or the like.
  bool own_catalog_only = false;  // Whether it must leave alone a catalog that the run finds.
  bool builds_few = false;        // Whether it leaves all but the first tenants to a later search.
  bool is_follow_up = false;  // Whether it runs only if an earlier mode's evidence points to it.
};

// A case with nothing left open.
struct ResolvedCase {
  const Needs& needs() const { return asked->needs; }
  const StrategyTraits& traits() const { return asked->traits; }
  // Whether its data goes away with the run.
  bool is_temporary() const { return facts.sandbox && !facts.sandbox->folder; }
  Storage storage() const;
  DiskSpace footprint() const { return EstimateFootprint(spec, spec.tables, storage()); }
  // Why a new catalog would not fit into its sandbox. Nothing if it would, or if there is none.
  std::optional<std::string> ExplainLackOfRoom() const;

  const Case* asked = nullptr;
  ServerFacts facts;
  std::vector<TenantClass> introspected{};  // What its server made of its scripts, if it was asked.
  CatalogSpec spec{};
  CaseName name{};
  std::optional<uint64_t> most_tables{};  // If it finds its size; `spec` is then where it starts.
  std::string data_kind{};                // See DataKindOf.
  bool continues = false;  // Whether an earlier mode of its list has worked on the catalog.
};

}  // namespace mtbench
