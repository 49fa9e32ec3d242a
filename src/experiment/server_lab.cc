#include "mtbench/experiment/server_lab.h"

#include <algorithm>

#include "experiment/node_supply.h"
#include "experiment/server_context.h"
#include "mtbench/catalog/rehearsal.h"
#include "mtbench/experiment/trial_checks.h"
#include "mtbench/steps/removing.h"
#include "mtbench/steps/sender.h"

namespace mtbench {
namespace {

constexpr auto kLostParent =
    WarningKind("lost_parent",
                "the foreign key to {table} is left out, because that table is not in the catalog");
constexpr auto kStartsOver = WarningKind("starts_over",
                                         "somebody has removed tables or rows of catalog "
                                         "'{prefix}'; they are made anew, and {case} starts over");
constexpr auto kServerDied = WarningKind("server_died", "{reason}");
constexpr auto kNotUndone = WarningKind("settings_not_undone", "{reason}");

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

// False if the work relied on a completion mark that turned out wrong. The catalog has then been
// listed, so that this happens only once. Any other failure is thrown.
bool Attempt(const std::function<void(Topology&)>& work, Topology& topology, Catalog* catalog,
             Listener& listener) {
  try {
    work(topology);
    topology.Close();
    return true;
  } catch (const CutShort&) {
    return true;
  } catch (const MissingRow&) {
    if (!catalog->trusts_mark()) throw;
    catalog->record().ForgetSeeds();
    Recount(*catalog, listener);
  } catch (const Error&) {
    if (!topology.met_missing_table || catalog == nullptr || !catalog->trusts_mark()) throw;
    if (Recount(*catalog, listener) == topology.setup().spec.tables) throw;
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
  const auto copies_catalog = [](const Case& test) { return test.needs.second_server; };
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
  if (std::none_of(cases.begin(), cases.end(), asks_for_fewer)) catalog.TrustMark();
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

SharedTemplate ServerLab::Study(const ResolvedCase& test) {
  const CatalogSpec& spec = test.spec;
  SharedTemplate& studied = studied_[test.data_kind + spec.engine];
  if (studied) return studied;

  const UserScript& script = *test.asked->catalog.script;
  const Node& node = nodes_->Visit(test);
  listener_.Note("Trying " + script.origin() + " in a schema of its own");
  const auto study = [&](const Workbench& bench) {
    const auto engine = spec.TemplateOf(0).is_series ? std::optional(spec.engine) : std::nullopt;
    studied = std::make_shared<SchemaTemplate>(SchemaTemplate::Study(script, bench, engine));
  };
  InScratchSchema(*CatalogOf(test), Login::kTenant, study, node.local().data_folder);
  for (const std::string& parent : studied->lost_parents)
    listener_.Warn({kLostParent, {{"table", parent}}});
  return studied;
}

void ServerLab::Check(const TrialOrder& order) {
  if (nodes_->Serves(*order.test))
    CheckOnNode(order, *nodes_->current(), CatalogOf(*order.test), settings_.force);
}

void ServerLab::Rehearse(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  if (!nodes_->Serves(test) || test.spec.tables == 0) return;
  const RehearsalTerms terms{order.decision.repeats_change ? 2 : 1, foresees_change_};
  if (!tried_.contains({test.asked->mode, terms.times})) {
    for (const auto& part : test.asked->Parts()) part->Rehearse(test.spec, *CatalogOf(test), terms);
    tried_.emplace(test.asked->mode, terms.times);
  }
  foresees_change_ = foresees_change_ || test.needs().effect == Effect::kLastingChange;
}

void ServerLab::Prepare(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  const bool is_copy = nodes_->Provide(order);
  try {
    nodes_->current()->Refresh();
    if (order.decision.starts_anew && !test.is_temporary()) ClearAway(order);
    CheckAsItIs(order);
    if (!is_copy && (order.catalog_recurs || order.needs_cold_start)) {
      TrialReport unused;
      Perform(order, SetupOf(order), unused,
              [](Topology& topology) { Trial(topology).PrepareCatalog(); });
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

// Enough to get the catalog ready.
TrialSetup ServerLab::SetupOf(const TrialOrder& order) const {
  const std::optional<Load>& load = order.test->asked->strategy->load();
  return {.spec = order.test->spec,
          .batching = load ? load->pacing.batching() : Connection::Batching::kOff,
          .worker_cpus = settings_.worker_cpus,
          .seed = settings_.seed,
          .arrival_seed = Random(settings_.seed, order.repetition).Next(),
          .parts = order.test->asked->Parts(/*with_operations=*/false),
          .most_tables = order.test->most_tables};
}

void ServerLab::ClearAway(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  const std::optional<CatalogSpec> stored = CatalogOf(test)->stored();
  // No plan asks for this. It is checked here too, because this is where the harm would be done.
  if (stored && !owns_catalog_)
    throw Failure("catalog '{}' is not this run's to drop", stored->prefix);
  TrialSetup setup = SetupOf(order);
  setup.spec = stored.value_or(test.spec);
  TrialReport unused;
  Topology topology(*nodes_->current(), CatalogOf(test), setup, {test.name, listener_, unused});
  Trial trial(topology);
  if (stored) RemoveCatalog(trial);
  AwaitPurge(trial);
}

// The plan's check again, with the tables that are really there and the settings in force.
void ServerLab::CheckAsItIs(TrialOrder order) {
  const ResolvedCase& test = *order.test;
  Node& node = *nodes_->current();
  Prospect prospect = test.prospect;
  prospect.server = std::make_shared<ServerInfo>(node.info());
  test.asked->Check(test.spec, prospect);

  Catalog* catalog = CatalogOf(test);
  if (catalog != nullptr) {
    owns_catalog_ = owns_catalog_ || !catalog->stored();
    // Nobody else touches a temporary sandbox.
    if (test.needs().trusts_mark || test.is_temporary()) {
      catalog->TrustMark();
    } else if (catalog->trusts_mark()) {
      catalog->Forget();
    }
    order.tables_there =
        test.spec.tables - TablesOf(*catalog, listener_).MissingBelow(test.spec.tables).size();
  }
  for (const Finding& warning : CheckOnNode(order, node, catalog, settings_.force))
    listener_.Warn(warning);
}

void ServerLab::Measure(const TrialOrder& order, TrialReport& report) {
  const ResolvedCase& test = *order.test;
  Node& node = *nodes_->current();
  report.context = DescribeServer(test, node);
  TrialSetup setup = SetupOf(order);
  setup.operations = test.asked->operations;
  setup.replica = test.asked->replica;
  if (test.asked->is_profiled) setup.profiler = profiling_.For(node);
  setup.scheduler = order.scheduler;
  setup.tuned_settings = order.tuned_settings;
  setup.spare = test.prospect.spare;
  setup.spare.options.Add(profiling_.SandboxOptions());
  Perform(order, setup, report, [&](Topology& topology) { test.asked->strategy->Run(topology); });

  const Findings tested = ServerFindings(test, node);
  report.findings.insert(report.findings.begin(), tested.begin(), tested.end());
  if (Catalog* catalog = CatalogOf(test)) {
    has_catalog_ = catalog->stored().has_value();
    if (!test.is_temporary() && (catalog->has_changed() || test.needs().effect != Effect::kNone))
      has_changed_ = true;
    catalog->Forget();
  }
}

void ServerLab::Perform(const TrialOrder& order, const TrialSetup& setup, TrialReport& report,
                        const Work& work) {
  Node& node = *nodes_->current();
  Catalog* catalog = CatalogOf(*order.test);
  const auto succeeds = [&] {
    Topology topology(node, catalog, setup, {order.test->name, listener_, report});
    return Attempt(work, topology, catalog, listener_);
  };
  while (!succeeds()) {
    listener_.Warn(
        {kStartsOver, {{"prefix", setup.spec.prefix}, {"case", order.test->name.Text()}}});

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
  if (const auto death = node->can_restart() ? node->sandbox()->ExplainDeath() : std::nullopt)
    return listener_.Warn(Because(kServerDied, *death));
  try {
    node->globals().Undo();
  } catch (const Failure& failure) {
    listener_.Warn(Because(kNotUndone, failure.what()));
  }
}

}  // namespace mtbench
