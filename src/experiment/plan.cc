#include "mtbench/experiment/plan.h"

namespace mtbench {
namespace {

Decision KeepWhatWasFound(const ResolvedCase& test) {
  return Decision{CatalogAction::kRefuse,
                  fmt::format("these cases drop their catalog in between, and '{}' was there "
                              "before; choose another --prefix, or remove it with --mode drop",
                              test.spec.prefix)};
}

// Why the case cannot run on the catalog at all.
std::optional<Decision> ObjectionTo(const ResolvedCase& test, const CatalogState& state) {
  const CatalogSpec& there = state.catalog.value();
  const CatalogUse use = test.needs().use;
  if (use == CatalogUse::kBorrows)
    return Decision{CatalogAction::kRefuse,
                    fmt::format("--mode {} makes a catalog and drops it again, and '{}' exists; "
                                "choose another --prefix, or remove it with --mode drop",
                                test.asked->mode, there.prefix)};
  if (test.asked->own_catalog_only && state.was_found)
    return Decision{CatalogAction::kRefuse,
                    fmt::format("this run ends by dropping its catalog, and '{}' was there before; "
                                "choose another --prefix, or remove it with --mode drop",
                                there.prefix)};
  if (const auto disagreement = ExplainDisagreement(test.spec, there))
    return Decision{CatalogAction::kRefuse, *disagreement};
  if (use == CatalogUse::kCreates && state.last_user != nullptr) return KeepWhatWasFound(test);
  if (use == CatalogUse::kDrops && there.tables != test.spec.tables)
    return Decision{
        CatalogAction::kRefuse,
        fmt::format("catalog '{}' has {} tables, not {}, and is dropped whole; leave --{} out",
                    there.prefix, there.tables, test.spec.tables,
                    test.asked->catalog.tenants ? "tenants" : "tables")};
  if (state.extent > test.spec.tables)
    return Decision{
        CatalogAction::kSkip,
        fmt::format("catalog '{}' has {} tables, so its figures would not be those of {}. Leave "
                    "that out (where a mode takes --active, that uses a part of a catalog), take "
                    "another server or --sandbox, or remove the catalog with --mode drop",
                    there.prefix, FormatCount(state.tables),
                    test.asked->catalog.tenants ? fmt::format("--tenants {}", test.spec.schemas())
                                                : fmt::format("--tables {}", test.spec.tables))};
  return std::nullopt;
}

// Whether the case could run on the catalog, but not as the cases before it did.
bool WouldStartUnlike(const ResolvedCase& test, const CatalogState& state) {
  const ResolvedCase* last = state.last_user;
  if (test.continues || last == nullptr) return false;
  const bool other_settings = last->facts.sandbox != test.facts.sandbox;
  return last->data_kind != test.data_kind || state.changed_for_good ||
         (state.written && other_settings && test.is_temporary());
}

Plan GoThrough(const std::vector<ResolvedCase>& cases, size_t repetitions, CatalogState state,
               bool may_skip, const std::function<void(TrialOrder&)>& check) {
  Plan plan;
  std::set<const ResolvedCase*> skipped;
  for (size_t turn = 0; turn < repetitions * cases.size(); ++turn) {
    const ResolvedCase& test = cases[turn % cases.size()];
    if (skipped.contains(&test)) continue;
    const Decision decision = Decide(test, state);
    if (decision.action == CatalogAction::kRefuse) throw Refusal("{}", decision.reason);
    TrialOrder order{&test, turn / cases.size(), decision, decision.starts_anew ? 0 : state.tables};
    try {
      if (decision.action == CatalogAction::kSkip) throw Refusal("{}", decision.reason);
      check(order);
    } catch (const Refusal& refusal) {
      if (!may_skip || order.repetition > 0) throw;
      skipped.insert(&test);
      plan.skipped.push_back({test.name.Text(), refusal.what()});
      continue;
    }
    plan.trials.push_back(order);
    state = StateAfter(test, decision, state);
  }
  return plan;
}

void FindRecurringData(std::vector<TrialOrder>& trials) {
  if (trials.empty() || !trials.front().test->is_temporary()) return;
  // The last trial that starts from each kind of data, and from each catalog.
  std::map<std::string, const TrialOrder*> last_from;
  for (const TrialOrder& order : trials) {
    const bool gets_copy = order.is_built_anew() && last_from.contains(order.CatalogKey());
    if (order.decision.starts_anew && !gets_copy) last_from[order.test->data_kind] = &order;
    if (order.is_built_anew()) last_from[order.CatalogKey()] = &order;
  }
  DiskSpace most;
  for (size_t left = trials.size(); left > 0; --left) {
    TrialOrder& order = trials[left - 1];
    const DiskSpace need = order.test->footprint();
    most = {std::max(most.bytes, need.bytes), std::max(most.inodes, need.inodes)};
    order.later_need = most;
    order.empty_data_recurs = last_from.at(order.test->data_kind) > &order;
    order.catalog_recurs = order.is_built_anew() && last_from.at(order.CatalogKey()) > &order;
  }
}

void FindColdStarts(std::vector<TrialOrder>& trials) {
  const auto has_other_settings = [&](const TrialOrder& order) {
    return order.test->facts.sandbox != trials.front().test->facts.sandbox &&
           order.test->needs().wants_tables() && !order.test->continues &&
           order.decision.action == CatalogAction::kReuse;
  };
  if (std::ranges::none_of(trials, has_other_settings)) return;
  for (TrialOrder& order : trials) {
    const bool is_first = &order == &trials.front() && order.test->needs().wants_tables();
    order.needs_cold_start = order.is_built_anew() || is_first;
  }
}

}  // namespace

Decision Decide(const ResolvedCase& test, const CatalogState& state) {
  const bool other_data = test.is_temporary() && state.data_kind != test.data_kind;
  if (test.needs().use == CatalogUse::kNone)
    return {.action = CatalogAction::kLeave, .starts_anew = other_data};
  if (!state.catalog && state.was_found) return KeepWhatWasFound(test);
  if (!state.catalog)
    return {.action = CatalogAction::kBuild, .starts_anew = other_data || state.has_remains};

  const std::optional<Decision> objection = ObjectionTo(test, state);
  if (!state.was_found && (objection || other_data || WouldStartUnlike(test, state)))
    return {.action = CatalogAction::kRebuild, .starts_anew = true};
  if (objection) return state.last_user == nullptr ? *objection : KeepWhatWasFound(test);

  const bool lacks_tables =
      test.needs().use != CatalogUse::kDrops && state.tables < test.spec.tables;
  return {
      .action = lacks_tables ? CatalogAction::kGrow : CatalogAction::kReuse,
      .is_unlike = WouldStartUnlike(test, state),
      .repeats_change = state.changed_for_good && test.needs().effect == Effect::kLastingChange};
}

CatalogState StateAfter(const ResolvedCase& test, const Decision& decision, CatalogState state) {
  if (decision.starts_anew || decision.action == CatalogAction::kBuild)
    state = {.data_kind = test.data_kind};
  const Needs& needs = test.needs();
  if (needs.use == CatalogUse::kNone) return state;
  if (needs.drops_tables())
    return {.was_found = state.was_found, .has_remains = true, .data_kind = state.data_kind};

  if (!state.catalog || state.catalog->tables < test.spec.tables) state.catalog = test.spec;
  state.tables = state.extent = test.spec.tables;
  state.last_user = &test;
  state.written = state.written || needs.effect != Effect::kNone;
  state.changed_for_good = state.changed_for_good || needs.effect == Effect::kLastingChange;
  return state;
}

CatalogState StateAfterGrowth(uint64_t tables, CatalogState state) {
  state.catalog.value().tables = state.tables = state.extent = tables;
  state.has_grown = true;
  return state;
}

std::optional<ResolvedCase> FitToGrowth(const ResolvedCase& test, const CatalogState& state) {
  const Needs& needs = test.needs();
  const bool takes_any_size =
      needs.use == CatalogUse::kDrops || (needs.wants_tables() && !test.asked->catalog.has_size());
  const bool inherits = test.continues || state.was_found;
  if (!state.has_grown || !(test.traits().finds_size || (takes_any_size && inherits)))
    return std::nullopt;
  ResolvedCase fitted = test;
  fitted.spec.tables = state.tables;
  if (Decide(fitted, state).starts_anew) return std::nullopt;
  fitted.name.own = test.asked->NameFor(fitted.spec).own;
  return fitted;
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
    // One that is unfinished goes on, but one that is done would be made again.
    const bool repeats_change = needs.effect == Effect::kLastingChange && &order != &trials.back();
    if (order.run_drops || use == CatalogUse::kBorrows || repeats_change ||
        order.test->asked->own_catalog_only)
      return false;
    if (use != CatalogUse::kNone) sizes.insert(order.test->spec.tables);
  }
  return sizes.size() <= 1;
}

Plan MakePlan(const std::vector<ResolvedCase>& cases, size_t repetitions, const CatalogState& found,
              bool may_skip, const TrialCheck& check) {
  // The right to drop is checked before the first table is made, not only before the first drop.
  const Plan unchecked = GoThrough(cases, repetitions, found, may_skip, [](TrialOrder&) {});
  const bool run_drops = std::ranges::any_of(unchecked.trials, [](const TrialOrder& order) {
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
