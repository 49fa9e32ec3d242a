#include "mtbench/experiment/sweep.h"

#include <set>

#include "experiment/failed_row.h"
#include "mtbench/experiment/forecast.h"

namespace mtbench {

void Sweep::Run() {
  planner_.Prepare();
  standing_ = planner_.found();
  std::set<const ResolvedCase*> refused;
  bool any_ran = false;
  Forecast forecast(plan(), settings_);
  for (const TrialOrder& planned : plan().trials) {
    const RunStep step = forecast.Next(planned.test->name.Short());
    if (refused.contains(planned.test)) continue;
    const TrialOrder order = Revise(planned);
    if (!order.decision.reason.empty()) throw Refusal("{}", order.decision.reason);
    listener_.Begin(step);
    const auto began = Clock::now();
    if (RunTrial(order)) {
      forecast.Learn(Clock::now() - began);
      any_ran = true;
    } else {
      refused.insert(planned.test);
      if (order.decision.starts_anew) standing_ = {.has_remains = true};
    }
  }
  if (!any_ran) throw Refusal("none of the cases could run");
}

// A server can still refuse a case when it gets to it, and a search leaves a catalog of any size.
// So each fate is decided again, from what has really run.
TrialOrder Sweep::Revise(TrialOrder order) {
  if (auto fitted = FitToGrowth(*order.test, standing_))
    order.test = &fitted_.emplace_back(std::move(*fitted));
  order.decision = DecideFate(*order.test, standing_);
  if (!order.test->continues) tuned_settings_.clear();
  order.tuned_settings = tuned_settings_;
  return order;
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
  standing_ = StandingAfter(*order.test, order.decision, standing_);
  if (report.grown_to) standing_ = StandingAfterGrowth(*report.grown_to, standing_);
  if (report.option_file) tuned_settings_ = report.tuned_settings;
  listener_.Add(std::move(report));
  return true;
}

}  // namespace mtbench
