#pragma once

#include "mtbench/experiment/lab.h"

namespace mtbench {

// Gives a lab of temporary sandboxes, which borrows the listener.
using LabMaker = std::function<std::unique_ptr<Lab>(Listener&)>;

// The experiment that sets each case of the second side against its like of the first. Each has a
// lab of its own, and they take turns. A failure gets rows before it is thrown.
void RunInPairs(const std::vector<Case>& cases, const RunSettings& settings,
                const LabMaker& make_lab, Listener& listener);

}  // namespace mtbench
