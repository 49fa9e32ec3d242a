#include "mtbench/experiment/sweep.h"

#include <set>

#include "experiment/failed_row.h"

namespace mtbench {

// A server can still refuse a case when it gets to it. So each fate is decided again, from what
// has really run.
void Sweep::Run() {
  planner_.Prepare();
  Standing standing = planner_.found();
  std::set<const ResolvedCase*> refused;
  bool any_ran = false;
  for (TrialOrder order : plan().trials) {
    if (refused.contains(order.test)) continue;
    order.decision = DecideFate(*order.test, standing);
    if (!order.decision.reason.empty()) throw Refusal("{}", order.decision.reason);
    if (RunTrial(order)) {
      standing = StandingAfter(*order.test, order.decision, standing);
      any_ran = true;
    } else {
      refused.insert(order.test);
      if (order.decision.starts_anew) standing = {.has_remains = true};
    }
  }
  if (!any_ran) throw Refusal("none of the cases could run");
}

bool Sweep::RunTrial(const TrialOrder& order) {
  const CaseName& name = order.test->name;
  TrialReport report{.name = name.Text(), .repetition = order.repetition};
  const auto began = Clock::now();
  try {
    lab_.Prepare(order);
    lab_.Run(order, report);
  } catch (const Refusal& refusal) {
    if (!planner_.may_skip()) throw;
    listener_.Add(Skip{report.name, refusal.what()});
    return false;
  } catch (const std::exception& error) {
    ShowFailure(report, name, began, error);
    listener_.Add(std::move(report));
    throw;
  }
  listener_.Add(std::move(report));
  return true;
}

}  // namespace mtbench
