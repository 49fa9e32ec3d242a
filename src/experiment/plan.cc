#include "mtbench/experiment/plan.h"

#include <set>

namespace mtbench {
namespace {

Plan GoThrough(const std::vector<ResolvedCase>& cases, size_t repetitions, Standing standing,
               bool may_skip, const std::function<void(TrialOrder&)>& check) {
  Plan plan;
  std::set<const ResolvedCase*> skipped;
  for (size_t turn = 0; turn < repetitions * cases.size(); ++turn) {
    const ResolvedCase& test = cases[turn % cases.size()];
    if (skipped.contains(&test)) continue;
    const Decision decision = DecideFate(test, standing);
    if (decision.fate == Fate::kRefuse) throw Refusal("{}", decision.reason);
    TrialOrder order{&test, turn / cases.size(), decision,
                     decision.starts_anew ? 0 : standing.tables};
    try {
      if (decision.fate == Fate::kSkip) throw Refusal("{}", decision.reason);
      check(order);
    } catch (const Refusal& refusal) {
      if (!may_skip || order.repetition > 0) throw;
      skipped.insert(&test);
      plan.skipped.push_back({test.name.Text(), refusal.what()});
      continue;
    }
    plan.trials.push_back(order);
    standing = StandingAfter(test, decision, standing);
  }
  return plan;
}

void FindRecurringData(std::vector<TrialOrder>& trials) {
  if (trials.empty() || !trials.front().test->is_temporary()) return;
  // The last trial that starts from each kind of data, and from each catalog.
  std::map<std::string, const TrialOrder*> last_from;
  for (const TrialOrder& order : trials) {
    const bool gets_copy = order.is_furnished_anew() && last_from.contains(order.CatalogKey());
    if (order.decision.starts_anew && !gets_copy) last_from[order.test->data_kind] = &order;
    if (order.is_furnished_anew()) last_from[order.CatalogKey()] = &order;
  }
  DiskSpace most;
  for (size_t left = trials.size(); left > 0; --left) {
    TrialOrder& order = trials[left - 1];
    const DiskSpace need = order.test->footprint();
    most = {std::max(most.bytes, need.bytes), std::max(most.inodes, need.inodes)};
    order.later_need = most;
    order.empty_data_recurs = last_from.at(order.test->data_kind) > &order;
    order.catalog_recurs = order.is_furnished_anew() && last_from.at(order.CatalogKey()) > &order;
  }
}

void FindColdStarts(std::vector<TrialOrder>& trials) {
  const auto has_other_settings = [&](const TrialOrder& order) {
    return order.test->prospect.sandbox != trials.front().test->prospect.sandbox &&
           order.test->needs().wants_tables() && !order.test->continues &&
           order.decision.fate == Fate::kReuse;
  };
  if (std::none_of(trials.begin(), trials.end(), has_other_settings)) return;
  for (TrialOrder& order : trials) {
    const bool is_first = &order == &trials.front() && order.test->needs().wants_tables();
    order.needs_cold_start = order.is_furnished_anew() || is_first;
  }
}

}  // namespace

bool TrialOrder::is_furnished_anew() const {
  return test->needs().wants_tables() && decision.fate != Fate::kReuse && test->spec.tables > 0;
}

std::string TrialOrder::CatalogKey() const {
  const CatalogSpec& spec = test->spec;
  return fmt::format("{}\n{} {} {} {} {}", test->data_kind, spec.tables, spec.tables_per_schema(),
                     kLayouts.Name(spec.layout), spec.engine, spec.shape());
}

bool Plan::CanResume() const {
  std::set<uint64_t> sizes;
  for (const TrialOrder& order : trials) {
    const Needs& needs = order.test->needs();
    const CatalogUse use = needs.use;
    if (order.run_drops || use == CatalogUse::kBorrows || needs.effect == Effect::kLastingChange ||
        order.test->asked->own_catalog_only)
      return false;
    if (use != CatalogUse::kNone) sizes.insert(order.test->spec.tables);
  }
  return sizes.size() <= 1;
}

Plan MakePlan(const std::vector<ResolvedCase>& cases, size_t repetitions, const Standing& found,
              bool may_skip, const TrialCheck& check) {
  // The right to drop is checked before the first table is made, not only before the first drop.
  const Plan unchecked = GoThrough(cases, repetitions, found, may_skip, [](TrialOrder&) {});
  const bool run_drops =
      std::any_of(unchecked.trials.begin(), unchecked.trials.end(), [](const TrialOrder& order) {
        return order.decision.starts_anew && !order.test->is_temporary();
      });
  Plan plan = GoThrough(cases, repetitions, found, may_skip, [&](TrialOrder& order) {
    order.run_drops = run_drops;
    // The third round starts as the second did.
    if (order.repetition < 2) check(order);
  });
  FindRecurringData(plan.trials);
  FindColdStarts(plan.trials);
  return plan;
}

}  // namespace mtbench
