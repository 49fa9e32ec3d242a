#include "mtbench/experiment/plan.h"

namespace mtbench {
namespace {

template <typename... Args>
Decision Object(Fate fate, fmt::format_string<Args...> reason, Args&&... args) {
  return {fate, fmt::format(reason, std::forward<Args>(args)...)};
}

Decision KeepWhatWasFound(const ResolvedCase& test) {
  return Object(Fate::kRefuse,
                "these cases drop their catalog in between, and '{}' was there before; choose "
                "another --prefix, or remove it with --mode drop",
                test.spec.prefix);
}

// Why the case cannot run on the catalog at all.
std::optional<Decision> ObjectionTo(const ResolvedCase& test, const Standing& standing) {
  const CatalogSpec& there = standing.catalog.value();
  const CatalogUse use = test.needs().use;
  if (use == CatalogUse::kBorrows)
    return Object(Fate::kRefuse,
                  "--mode {} makes a catalog and drops it again, and '{}' exists; choose another "
                  "--prefix, or remove it with --mode drop",
                  test.asked->mode, there.prefix);
  if (test.asked->own_catalog_only && standing.was_found)
    return Object(Fate::kRefuse,
                  "this run ends by dropping its catalog, and '{}' was there before; choose "
                  "another --prefix, or remove it with --mode drop",
                  there.prefix);
  if (const auto disagreement = ExplainDisagreement(test.spec, there))
    return Decision{Fate::kRefuse, *disagreement};
  if (use == CatalogUse::kCreates && standing.last_user != nullptr) return KeepWhatWasFound(test);
  if (use == CatalogUse::kDrops && there.tables != test.spec.tables)
    return Object(Fate::kRefuse,
                  "catalog '{}' has {} tables, not {}, and is dropped whole; leave --{} out",
                  there.prefix, there.tables, test.spec.tables,
                  test.asked->catalog.tenants ? "tenants" : "tables");
  if (standing.extent > test.spec.tables)
    return Object(Fate::kSkip,
                  "catalog '{}' has {} tables, so its figures would not be those of {}. Leave that "
                  "out (where a mode takes --active, that uses a part of a catalog), take another "
                  "server or --sandbox, or remove the catalog with --mode drop",
                  there.prefix, FormatCount(standing.tables),
                  test.asked->catalog.tenants ? fmt::format("--tenants {}", test.spec.schemas())
                                              : fmt::format("--tables {}", test.spec.tables));
  return std::nullopt;
}

// Whether the case could run on the catalog, but not as the cases before it did.
bool WouldStartUnlike(const ResolvedCase& test, const Standing& standing) {
  const ResolvedCase* last = standing.last_user;
  if (test.continues || last == nullptr) return false;
  const bool other_settings = last->prospect.sandbox != test.prospect.sandbox;
  return last->data_kind != test.data_kind || standing.changed_for_good ||
         (standing.written && other_settings && test.is_temporary());
}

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
  if (std::ranges::none_of(trials, has_other_settings)) return;
  for (TrialOrder& order : trials) {
    const bool is_first = &order == &trials.front() && order.test->needs().wants_tables();
    order.needs_cold_start = order.is_furnished_anew() || is_first;
  }
}

}  // namespace

Decision DecideFate(const ResolvedCase& test, const Standing& standing) {
  const bool other_data = test.is_temporary() && standing.data_kind != test.data_kind;
  if (test.needs().use == CatalogUse::kNone)
    return {.fate = Fate::kLeave, .starts_anew = other_data};
  if (!standing.catalog && standing.was_found) return KeepWhatWasFound(test);
  if (!standing.catalog)
    return {.fate = Fate::kBuild, .starts_anew = other_data || standing.has_remains};

  const std::optional<Decision> objection = ObjectionTo(test, standing);
  if (!standing.was_found && (objection || other_data || WouldStartUnlike(test, standing)))
    return {.fate = Fate::kRebuild, .starts_anew = true};
  if (objection) return standing.last_user == nullptr ? *objection : KeepWhatWasFound(test);

  const bool lacks_tables =
      test.needs().use != CatalogUse::kDrops && standing.tables < test.spec.tables;
  return {
      .fate = lacks_tables ? Fate::kGrow : Fate::kReuse,
      .is_unlike = WouldStartUnlike(test, standing),
      .repeats_change = standing.changed_for_good && test.needs().effect == Effect::kLastingChange};
}

Standing StandingAfter(const ResolvedCase& test, const Decision& decision, Standing standing) {
  if (decision.starts_anew || decision.fate == Fate::kBuild)
    standing = {.data_kind = test.data_kind};
  const Needs& needs = test.needs();
  if (needs.use == CatalogUse::kNone) return standing;
  if (needs.drops_tables())
    return {.was_found = standing.was_found, .has_remains = true, .data_kind = standing.data_kind};

  if (!standing.catalog || standing.catalog->tables < test.spec.tables)
    standing.catalog = test.spec;
  standing.tables = standing.extent = test.spec.tables;
  standing.last_user = &test;
  standing.written = standing.written || needs.effect != Effect::kNone;
  standing.changed_for_good = standing.changed_for_good || needs.effect == Effect::kLastingChange;
  return standing;
}

Standing StandingAfterGrowth(uint64_t tables, Standing standing) {
  standing.catalog.value().tables = standing.tables = standing.extent = tables;
  standing.has_grown = true;
  return standing;
}

std::optional<ResolvedCase> FitToGrowth(const ResolvedCase& test, const Standing& standing) {
  const Needs& needs = test.needs();
  const bool takes_any_size =
      needs.use == CatalogUse::kDrops || (needs.wants_tables() && !test.asked->catalog.has_size());
  const bool inherits = test.continues || standing.was_found;
  if (!standing.has_grown || !(test.traits().finds_size || (takes_any_size && inherits)))
    return std::nullopt;
  ResolvedCase fitted = test;
  fitted.spec.tables = standing.tables;
  if (DecideFate(fitted, standing).starts_anew) return std::nullopt;
  fitted.name.own = test.asked->NameFor(fitted.spec).own;
  return fitted;
}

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
