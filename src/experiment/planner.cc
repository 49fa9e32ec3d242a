#include "mtbench/experiment/planner.h"

#include "experiment/failed_row.h"
#include "mtbench/experiment/resolve_cases.h"
#include "mtbench/experiment/trial_checks.h"

namespace mtbench {

namespace {

constexpr auto kDenseLayout = WarningKind("dense_layout", "{reason}");

}  // namespace

Planner::Planner(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab,
                 Listener& listener)
    : cases_(cases),
      settings_(settings),
      lab_(lab),
      listener_(listener),
      may_skip_(cases.size() > 1 && !settings.pairing &&
                std::all_of(cases.begin(), cases.end(),
                            [&](const Case& each) { return each.mode == cases.front().mode; })) {}

void Planner::Prepare() {
  const auto began = Clock::now();
  try {
    AskServers();
  } catch (const std::exception& error) {
    if (ChangesNothing(error)) throw;
    const CaseName name = cases_.front().LikelyName();
    TrialReport report{.name = name.Text()};
    ShowFailure(report, name, began, error);
    listener_.Add(std::move(report));
    throw;
  }
  for (const Skip& skip : plan_.skipped) listener_.Add(skip);
}

void Planner::AskServers() {
  found_ = lab_.FindCatalog(cases_);
  const auto check = [&](const TrialOrder& order) {
    CheckProspect(order, settings_.force);
    lab_.Check(order);
  };
  // A draft refuses what it can before a sandbox is made or a script is run, and shows which
  // servers to ask.
  MakePlanWith(check);
  if (plan_.trials.empty()) return;
  for (const ResolvedCase& test : resolved_) {
    const bool size_is_open = !test.asked->catalog.has_size() && !found_.catalog && !test.continues;
    if (size_is_open && test.traits().sized_by_server) lab_.Visit(test);
  }
  lab_.Visit(*plan_.trials.front().test);
  StudyScripts();

  MakePlanWith([&](const TrialOrder& order) {
    check(order);
    lab_.Rehearse(order);
    for (const auto& part : order.test->asked->Parts()) part->CheckOnPaper(order.test->spec);
  });
}

void Planner::StudyScripts() {
  const auto is_due = [](const TrialOrder& order) {
    const CatalogSpec& spec = order.test->spec;
    return order.repetition == 0 && spec.tables > 0 && spec.AnyTemplate(&SchemaTemplate::is_sketch);
  };
  // Backwards, so that the server that runs first is the one left running.
  for (const TrialOrder& order : std::vector(plan_.trials.rbegin(), plan_.trials.rend())) {
    try {
      if (is_due(order)) studied_[order.test->asked] = lab_.Study(*order.test);
    } catch (const Refusal& refusal) {
      if (!may_skip_) throw;
      rejections_[order.test->asked] = refusal.what();
    }
  }
}

void Planner::MakePlanWith(const TrialCheck& check) {
  std::vector<Skip> without_server;
  resolved_.clear();
  for (const Case& test : cases_) {
    try {
      if (rejections_.contains(&test)) throw Refusal("{}", rejections_.at(&test));
      resolved_.push_back(
          {&test, lab_.Foresee(test), studied_.contains(&test) ? studied_.at(&test) : nullptr});
    } catch (const Refusal& refusal) {
      if (!may_skip_) throw;
      without_server.push_back({test.LikelyName().Text(), refusal.what()});
    }
  }
  const std::optional<std::string> note = Resolve(resolved_, found_.catalog, settings_);
  plan_ = MakePlan(resolved_, settings_.repetitions, found_, may_skip_, check);

  plan_.skipped.insert(plan_.skipped.begin(), without_server.begin(), without_server.end());
  if (note && !std::exchange(told_of_density_, true)) listener_.Warn(Because(kDenseLayout, *note));
}

}  // namespace mtbench
