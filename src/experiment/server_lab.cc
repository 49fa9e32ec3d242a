#include "mtbench/experiment/server_lab.h"

#include <algorithm>
#include <set>

#include "mtbench/experiment/trial_checks.h"
#include "mtbench/steps/removing.h"
#include "mtbench/steps/timed_load.h"

#include "experiment/node_supply.h"
#include "experiment/server_context.h"

namespace mtbench {
namespace {

// Before their free space is looked at.
void MakeRoomFor(const std::vector<Case>& cases) {
  std::set<fs::path> locations;
  for (const Case& test : cases) locations.insert(SandboxLocation(test.sandbox));
  for (const fs::path& location : locations) RemoveAbandonedSandboxes(location);
}

const IndexSet& TablesOf(Catalog& catalog, Listener& listener) {
  constexpr uint64_t kSlowToList = 50'000;
  if (!catalog.has_inventory() && catalog.stored() && catalog.stored()->tables > kSlowToList)
    listener.Note("Asking the server which of the catalog's tables exist");
  return catalog.inventory().tables;
}

uint64_t Recount(Catalog& catalog, Listener& listener) {
  catalog.Forget();
  return TablesOf(catalog, listener).size();
}

void Furnish(const ResolvedCase& test, Trial& trial) {
  if (test.needs().wants_tables()) test.workload().Furnish(trial);
}

// False if the work relied on a census that turned out wrong. The catalog has then been listed, so
// that this happens only once. Any other failure is thrown.
bool Attempt(const std::function<void(Trial&)>& work, Trial& trial, Catalog* catalog,
             Listener& listener) {
  try {
    work(trial);
    return true;
  } catch (const CutShort&) {
    return true;
  } catch (const MissingRow&) {
    if (!catalog->trusts_census()) throw;
    catalog->ForgetSeeds();
    Recount(*catalog, listener);
  } catch (const Error&) {
    if (!trial.met_missing_table() || catalog == nullptr || !catalog->trusts_census()) throw;
    if (Recount(*catalog, listener) == trial.spec().tables) throw;
  }
  return false;
}

}  // namespace

ServerLab::ServerLab(const RunSettings& settings, Listener& listener)
    : settings_(settings),
      listener_(listener),
      profiling_(settings.profile),
      prospects_(settings),
      nodes_(std::make_unique<NodeSupply>(settings, prospects_, profiling_.SandboxOptions(),
                                          listener)) {
  if (const auto& complaint = profiling_.ebpf_complaint())
    listener.Note("Lock waits will come from performance_schema, because of this: " + *complaint);
}

ServerLab::~ServerLab() = default;

Standing ServerLab::FindCatalog(const std::vector<Case>& cases) {
  const Case& first = cases.front();
  const auto copies_catalog = [](const Case& test) { return test.needs.copies_catalog; };
  if (settings_.own_server ? std::ranges::any_of(cases, copies_catalog) : !first.sandbox.folder)
    MakeRoomFor(cases);
  if (!settings_.own_server && (!first.sandbox.folder || !prospects_.SurveyOf(first).record))
    return {};
  Visit({&first, settings_.own_server ? Prospect() : Foresee(first)});

  const auto needs_none = [](const Case& test) { return test.needs.use == CatalogUse::kNone; };
  if (std::all_of(cases.begin(), cases.end(), needs_none)) return {};
  Catalog& catalog = nodes_->catalog(first.catalog.prefix);
  if (!catalog.stored()) return {};
  has_catalog_ = true;
  // Only a listing can show that a case with fewer tables may run.
  const auto asks_for_fewer = [&](const Case& test) {
    return test.catalog.Within(*catalog.stored()).tables < catalog.stored()->tables;
  };
  if (std::none_of(cases.begin(), cases.end(), asks_for_fewer)) catalog.TrustCensus();
  const IndexSet& tables = TablesOf(catalog, listener_);
  return {.catalog = catalog.stored(),
          .tables = tables.size(),
          .extent = tables.extent(),
          .was_found = true};
}

Prospect ServerLab::Foresee(const Case& test) { return prospects_.Foresee(test); }

void ServerLab::Visit(const ResolvedCase& test) {
  prospects_.See(*test.asked, nodes_->Visit(test).info());
}

std::shared_ptr<const SchemaTemplate> ServerLab::Study(const ResolvedCase& test) {
  const CatalogSpec& spec = test.spec;
  auto& design = designs_[test.data_kind + spec.engine];
  if (design) return design;

  const UserScript& script = *test.asked->catalog.script;
  const Node& node = nodes_->Visit(test);
  listener_.Note("Trying " + script.origin() + " in a schema of its own");
  std::optional<SchemaTemplate> made;
  CatalogOf(test)->UseWorkbench(
      Login::kTenant, node.local().data_folder, [&](const Workbench& bench) {
        made = SchemaTemplate::Study(
            script, bench, spec.has_tenants() ? std::nullopt : std::optional(spec.engine));
      });
  for (const std::string& parent : made.value().lost_parents)
    listener_.Warn(fmt::format(
        "the foreign key to {} is left out, because that table is not in the catalog", parent));
  return design = std::make_shared<SchemaTemplate>(std::move(*made));
}

void ServerLab::Check(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  if (!nodes_->Serves(test)) return;
  CheckOnNode(order, *nodes_->current(), CatalogOf(test), settings_.force);
  const Needs& needs = test.needs();
  const int times = order.decision.repeats_change ? 2 : 1;
  const bool is_known = needs.use != CatalogUse::kNone && test.spec.tables > 0 &&
                        !(test.spec.design && test.spec.design->is_sketch());
  if (is_known && !tried_.contains({test.asked->mode, times})) {
    Catalog& catalog = *CatalogOf(test);
    if (needs.lasting_change) catalog.TryChange(test.spec, *needs.lasting_change, times);
    if (needs.migration) catalog.TryMigration(test.spec, *needs.migration, times);
    if (!foresees_change_) test.workload().TryOut(test.spec, catalog, nodes_->current()->dialect());
    tried_.emplace(test.asked->mode, times);
  }
  foresees_change_ = foresees_change_ || test.needs().changes_for_good();
}

void ServerLab::Prepare(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  const bool is_copy = nodes_->Provide(order);
  try {
    nodes_->current()->Refresh();
    if (order.decision.starts_anew && !test.is_temporary()) ClearAway(test);
    CheckAsItIs(order);
    if (!is_copy && (order.catalog_recurs || order.needs_cold_start)) {
      TrialReport unused;
      Perform(order, SetupOf(test), unused, [&](Trial& trial) { Furnish(test, trial); });
      nodes_->StartAfresh(order);
      CheckAsItIs(order);
    }
  } catch (const std::exception&) {
    CleanUpAfterFailure(*order.test);
    throw;
  }
}

void ServerLab::Run(const TrialOrder& order, TrialReport& report) {
  try {
    Measure(order, report);
  } catch (const std::exception&) {
    CleanUpAfterFailure(*order.test);
    throw;
  }
}

Catalog* ServerLab::CatalogOf(const ResolvedCase& test) {
  return test.needs().use == CatalogUse::kNone ? nullptr : &nodes_->catalog(test.spec.prefix);
}

TrialSetup ServerLab::SetupOf(const ResolvedCase& test) const {
  return {test.name, test.spec, test.needs().batching, settings_.worker_cpus, settings_.seed};
}

void ServerLab::ClearAway(const ResolvedCase& test) {
  const std::optional<CatalogSpec> stored = CatalogOf(test)->stored();
  // No plan asks for this. It is checked here too, because this is where the harm would be done.
  if (stored && !owns_catalog_)
    throw Failure("catalog '{}' is not this run's to drop", stored->prefix);
  TrialSetup setup = SetupOf(test);
  setup.spec = stored.value_or(test.spec);
  TrialReport unused;
  Trial trial(*nodes_->current(), CatalogOf(test), setup, listener_, unused);
  if (stored) RemoveCatalog(trial);
  AwaitPurge(trial);
}

// The plan's check again, with the tables that are really there and the settings in force.
void ServerLab::CheckAsItIs(TrialOrder order) {
  const ResolvedCase& test = *order.test;
  Node& node = *nodes_->current();
  Prospect prospect = test.prospect;
  prospect.server = std::make_shared<ServerInfo>(node.info());
  test.workload().Check(test.spec, prospect);

  Catalog* catalog = CatalogOf(test);
  if (catalog != nullptr) {
    owns_catalog_ = owns_catalog_ || !catalog->stored();
    // Nobody else touches a temporary sandbox.
    if (test.needs().trusts_census || test.is_temporary()) {
      catalog->TrustCensus();
    } else if (catalog->trusts_census()) {
      catalog->Forget();
    }
    order.tables_there =
        test.spec.tables - TablesOf(*catalog, listener_).MissingBelow(test.spec.tables).size();
  }
  for (const std::string& warning : CheckOnNode(order, node, catalog, settings_.force))
    listener_.Warn(warning);
}

void ServerLab::Measure(const TrialOrder& order, TrialReport& report) {
  const ResolvedCase& test = *order.test;
  Node& node = *nodes_->current();
  report.context = DescribeServer(test, node);
  TrialSetup setup = SetupOf(test);
  if (test.asked->is_profiled) setup.profiler = profiling_.For(node);
  setup.conductor = order.conductor;
  setup.most_tables = test.most_tables;
  setup.tuned_options = order.tuned_options;
  setup.spare = test.prospect.spare;
  for (const std::string& option : profiling_.SandboxOptions())
    setup.spare.options.push_back(option);
  Perform(order, setup, report, [&](Trial& trial) {
    Furnish(test, trial);
    const auto run = [&] { test.workload().Run(trial); };
    const std::optional<ReplicaRequest>& replica = test.needs().replica;
    replica ? RunWithReplica(trial, *replica, run) : run();
  });
  const Findings tested = ServerFindings(test, node);
  report.findings.insert(report.findings.begin(), tested.begin(), tested.end());
  if (Catalog* catalog = CatalogOf(test)) {
    has_catalog_ = catalog->stored().has_value();
    if (!test.is_temporary() && (catalog->has_changed() || test.needs().writes))
      has_changed_ = true;
    catalog->Forget();
  }
}

void ServerLab::Perform(const TrialOrder& order, const TrialSetup& setup, TrialReport& report,
                        const Work& work) {
  Node& node = *nodes_->current();
  Catalog* catalog = CatalogOf(*order.test);
  const auto succeeds = [&] {
    Trial trial(node, catalog, setup, listener_, report);
    return Attempt(work, trial, catalog, listener_);
  };
  while (!succeeds()) {
    listener_.Warn(
        fmt::format("somebody has removed tables or rows of catalog '{}'; they are made anew, and "
                    "{} starts over",
                    setup.spec.prefix, setup.name.Text()));
    report.results.clear();
    report.findings.clear();
    report.actions.clear();
    CheckAsItIs(order);
  }
  node.globals().Undo();
}

void ServerLab::CleanUpAfterFailure(const ResolvedCase& test) {
  Node* node = nodes_->current();
  if (node == nullptr) return;
  if (const std::optional<Catalog>& catalog = nodes_->open_catalog()) {
    has_catalog_ = catalog->stored().has_value();
    if (!test.is_temporary() && catalog->has_changed()) has_changed_ = true;
  }
  if (const auto death =
          node->sandbox() != nullptr ? node->sandbox()->ExplainDeath() : std::nullopt)
    return listener_.Warn(*death);
  try {
    node->globals().Undo();
  } catch (const Failure& failure) {
    listener_.Warn(failure.what());
  }
}

}  // namespace mtbench
