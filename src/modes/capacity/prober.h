#pragma once

#include "modes/capacity/reading.h"
#include "mtbench/observe/session_states.h"
#include "mtbench/steps/load.h"
#include "mtbench/steps/warm_up.h"

namespace mtbench {

// Puts the load of a number of tenants on the server, which must have them. Each run is a trial,
// and gets a row. Borrows what it is given.
class Prober {
 public:
  // `labels` set its rows apart from those of another search in the same case.
  Prober(Topology& topology, const Load& load, const Goal& goal, Labels labels)
      : topology_(topology), load_(load), goal_(goal), labels_(std::move(labels)) {}

  Reading Take(const LimitSearch::Probe& probe);

  // The next two have no operations beside them.

  // With a look at what the sessions do. No other probe is profiled.
  Reading Watch(uint64_t tenants, StateCounts& states);
  // The load of `tenants`, put on `few` of them.
  Reading Concentrate(uint64_t tenants, uint64_t few);

 private:
  struct Order {
    std::string name;
    std::string purpose;
    uint64_t tenants;
    uint64_t active = tenants;
    bool confirms = false;
    bool has_operations = false;
    StateCounts* states = nullptr;
    std::optional<double> ceiling{};  // If that of the warm-up has proved too high.
  };

  Reading RunUndisturbed(const Order& order);
  Reading Run(const Order& order);
  void Restart(const SandboxSettings& settings);
  Warmth Warm(Trial& trial, Traffic& traffic, const Order& order);
  Reading Measure(Topology& topology, const Order& order);

  Topology& topology_;
  const Load& load_;
  const Goal& goal_;
  Labels labels_;
  uint64_t runs_ = 0;
  uint64_t warm_tenants_ = 0;  // Those that the server has served since its start.
  double quietest_ = 1;        // The least share of the CPUs that other work took in a run.
  int disturbed_runs_ = 0;
  double reserve_ = 0;  // Kept from the first run that used up the CPUs.
};

}  // namespace mtbench
