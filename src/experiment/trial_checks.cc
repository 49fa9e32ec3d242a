#include "mtbench/experiment/trial_checks.h"

#include <algorithm>

#include "mtbench/base/descriptor_limit.h"
#include "mtbench/catalog/preflight.h"

namespace mtbench {
namespace {

bool MakesCatalog(const TrialOrder& order) {
  return order.decision.fate == Fate::kBuild || order.decision.fate == Fate::kRebuild;
}

// Drop takes a catalog as it is, however little of it there is.
bool CompletesCatalog(const TrialOrder& order) {
  const CatalogUse use = order.test->needs().use;
  return use != CatalogUse::kNone && (use != CatalogUse::kDrops || MakesCatalog(order));
}

uint64_t TablesToCreate(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  const bool may_grow =
      test.needs().finds_size && test.most_tables.value_or(kMostTables) > test.spec.tables;
  const uint64_t tables = test.spec.tables + (may_grow ? test.spec.tables_per_schema : 0);
  return CompletesCatalog(order) ? tables - std::min(tables, order.tables_there) : 0;
}

// A tenant's built-in mix updates rows, although it leaves the tables as fit for the next case as
// they were.
bool UpdatesRows(const ResolvedCase& test, const Node& node) {
  return std::ranges::any_of(test.workload().SampleSql(test.spec, node.info()),
                             [](const std::string& sql) { return sql.starts_with("UPDATE"); });
}

void AddWorkOnCatalog(const TrialOrder& order, const Node& node, Catalog& catalog, Intent& intent) {
  const Needs& needs = order.test->needs();
  intent.spec = order.test->spec;
  intent.new_catalog = MakesCatalog(order);
  intent.tables_to_create = TablesToCreate(order);
  const auto& design = intent.spec.design;
  intent.adds_triggers = (CompletesCatalog(order) && TriggerSqlOf(intent.spec.shape)) ||
                         (intent.creates() && design && design->Has(ObjectKind::kTrigger));
  intent.drops = needs.drops_tables() || order.run_drops;
  const bool loads_rows = CompletesCatalog(order) && intent.spec.rows > catalog.rows().rows;
  intent.changes_tables = needs.writes || loads_rows || UpdatesRows(*order.test, node);
  intent.unlocked = !catalog.is_locked();
  intent.privileges = needs.privileges;
  if (needs.brings_users_sql() || (intent.creates() && intent.spec.has_users_sql()))
    intent.obstacle_to_users_sql = catalog.ObstacleToUsersSql(intent.spec);
  // A sign-up may need the administrator beside it.
  const bool may_need_admin = intent.spec.accounts || intent.spec.layout == Layout::kGeneral ||
                              node.info().settings.IsOn("log_bin");
  if (intent.creates() && intent.spec.has_tenants() && may_need_admin)
    intent.connections = std::max(intent.connections, 2 * order.test->name.threads);
  intent.second_server = order.test->storage().second_server;
  if (const auto& folder = node.local().data_folder)
    intent.usable_disk = FileSystem(*folder).Usable();
}

}  // namespace

void CheckProspect(const TrialOrder& order, bool force) {
  const ResolvedCase& test = *order.test;
  const Prospect& prospect = test.prospect;
  test.workload().Check(test.spec, prospect);
  // A thread that serves several connections has two descriptors of its own.
  MakeRoomForSockets(test.asked->connections() +
                     (test.needs().connections ? 2 * test.name.threads : 0));
  if (test.spec.accounts && !prospect.sandbox &&
      (test.asked->catalog.accounts || TablesToCreate(order) > 0))
    throw Refusal(
        "--tenant-accounts makes accounts without passwords, so it runs in a sandbox only");
  // A user's own server is asked right away, and tells all at once.
  if (!prospect.sandbox || TablesToCreate(order) == 0) return;
  Judge(FindMismatches(prospect.server->dialect, test.spec), force);

  // A sandbox that exists may hold some of the tables already; only its server can tell.
  if (!prospect.is_new || force) return;
  if (const auto lack = test.ExplainLackOfRoom()) {
    throw Refusal("{} (the sandbox goes into {}; --sandbox DIR puts it elsewhere)", *lack,
                  SandboxLocation(*prospect.sandbox).string());
  }
}

std::vector<std::string> CheckOnNode(const TrialOrder& order, Node& node, Catalog* catalog,
                                     bool force) {
  const ResolvedCase& test = *order.test;
  Intent intent{.connections = test.asked->connections(),
                .may_set_globals = node.globals().allowed()};
  if (catalog != nullptr) AddWorkOnCatalog(order, node, *catalog, intent);
  std::vector<std::string> warnings = Judge(FindProblems(node.admin(), node.info(), intent), force);
  if (catalog == nullptr) return warnings;

  if (CompletesCatalog(order)) catalog->RefuseIfNamesAreForeign();
  // With no manifest, drop cannot know how many schemas to look for.
  if (test.needs().use == CatalogUse::kDrops && intent.new_catalog && !catalog->stored())
    catalog->RefuseIfNamesAreTaken(CatalogSpec::OfAnySize(test.spec.prefix),
                                   /*would_use_them=*/false);
  catalog->RefuseIfNamesAreTaken(test.spec, /*would_use_them=*/true);
  if (test.asked->catalog.implied_layout.value_or(test.spec.layout) != test.spec.layout) {
    warnings.emplace_back(
        "the server option innodb_file_per_table has no effect: the catalog keeps its layout");
  }
  if (order.decision.is_unlike) {
    warnings.push_back(fmt::format(
        "catalog '{}' was there before, so it is not rebuilt between cases: changes to its tables "
        "pile up, and settings that shape new tables have no effect on them",
        test.spec.prefix));
  }
  return warnings;
}

}  // namespace mtbench
