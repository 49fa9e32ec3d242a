#pragma once

#include "mtbench/steps/building.h"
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

 protected:
  using Strategy::Strategy;

  virtual void Measure(Trial& trial) const = 0;
};

}  // namespace mtbench
