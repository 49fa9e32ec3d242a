#pragma once

#include "mtbench/steps/load.h"

namespace mtbench {

// The stretches in which a load is sent in one trial. Each has another stream of choices, or it
// would begin with just what the last one left in the caches. Borrows the trial and the sender.
class Stretches {
 public:
  Stretches(Trial& trial, Sender& sender, Pacing pacing);

  void WarmUp() { trial_.Prepare(Next(pacing_.warmup, "Warming up")); }
  // Unless there is one. A closed loop would hide a stall: a connection that is held up sends
  // nothing more. So beside other work there is always a rate.
  void ChooseRate();
  Measurement TimeAlone();
  Result& Measure(bool counts_syncs);
  // Sends the load for as long as other work lasts, and reports what it felt of that.
  void GoBeside(Phase& work, const std::string& name, const Snapshot& alone);

 private:
  Phase Next(Duration time, std::optional<std::string> title = {});
  void ExplainRate(Result& row) const;

  Trial& trial_;
  Sender& sender_;
  Pacing pacing_;
  uint64_t stream_ = 1;
  std::optional<double> most_;
};

}  // namespace mtbench
