#pragma once

#include "mtbench/trial/spreading.h"

namespace mtbench {

// Thrown into the engine when a statement has overrun its phase's budget.
class BudgetOverrun : public Failure {
 public:
  explicit BudgetOverrun(Duration budget) : Failure("more than {:g} s", Seconds(budget)) {}
};

using IntervalSink = std::function<void(const Snapshot& from, const Snapshot& to, bool failed)>;

// For an activity that brings no clients.
struct TrialWorkers {
  Clients& clients;
  size_t threads;
  const CpuList& cpus;
  Partners* partners = nullptr;       // If other ranks take part in the lead's work.
  OtherRanks* other_ranks = nullptr;  // Also if they do not: the phase ends if one is dead.
};

// Starts the phase's observers in order, and stops them in reverse unless it fails, or has been on
// another server. With a `scheduler`, it works only when it has its turn. Gives the lead's
// measurement first.
std::vector<Measurement> RunPhase(const Phase& phase, const TrialWorkers& workers,
                                  const Server& server, Listener& listener,
                                  IntervalSink on_interval, Scheduler* scheduler);

}  // namespace mtbench
