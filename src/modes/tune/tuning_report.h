#pragma once

#include "modes/tune/tuner.h"

namespace mtbench {

// With the settings that were kept.
const Showing& BestOf(const Tuning& tuning);

Finding DescribeAttempt(const Attempt& attempt);
void ReportTuning(const Tuning& tuning, const TuningPlan& plan, Result& row);
std::vector<Action> AdviseOnTuning(const Tuning& tuning, const TuningPlan& plan);
void ConcludeTuning(const Row& row, Conclusions& conclusions);

// The content of tuned.cnf.
std::string WriteOptionFile(const Tuning& tuning, const Demand& demand);

}  // namespace mtbench
