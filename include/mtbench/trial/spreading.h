#pragma once

#include "mtbench/ranks/ranks.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// Rank 0 runs the trials. For each phase whose lead has a Spread, it sends the others an order, on
// which they open a like trial and run their share. They read no flag and no file.

// The other ranks, as rank 0 directs them. Borrows them; main thread only.
class OtherRanks : Uncopyable {
 public:
  explicit OtherRanks(Ranks& ranks) : ranks_(ranks) {}

  // Throws Failure if one is dead.
  void Check() { ranks_.Check(); }

  // Returns once all have their workers ready for `lead`, and throws if one has failed in that.
  // The result borrows all three, and adds the others' errors to `errors`.
  std::unique_ptr<Partners> Order(Trial& trial, const Activity& lead, ErrorTally& errors);
  // Has them close their connections, if those are for this trial.
  void Dismiss(const Trial& trial);

 private:
  Ranks& ranks_;
  // What they have been sent, and keep from one order to the next.
  const Trial* trial_ = nullptr;
  std::string setting_;
  std::shared_ptr<const std::string> work_;
};

// Gives the phase for a stream, each with the Spread that rank 0 has for it.
using PhaseMaker = std::function<Phase(uint64_t stream)>;
// Reads Spread::work. The result may borrow the trial.
using WorkReader = std::function<PhaseMaker(Trial& trial, std::string_view work)>;

// All that another rank does. Returns once rank 0 has left, and throws Failure if that is dead.
void FollowOrders(Ranks& ranks, const WorkReader& read);

}  // namespace mtbench
