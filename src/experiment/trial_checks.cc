#include "mtbench/experiment/lab.h"

namespace mtbench {
namespace {

constexpr auto kRisk = WarningKind("preflight", "{reason}");
constexpr auto kLayoutStays = WarningKind(
    "layout_stays",
    "the server option innodb_file_per_table has no effect: the catalog keeps its layout");
constexpr auto kNotRebuilt =
    WarningKind("not_rebuilt",
                "catalog '{prefix}' was there before, so it is not rebuilt between cases: changes "
                "to its tables pile up, and settings that shape new tables have no effect on them");

bool MakesCatalog(const TrialOrder& order) {
  return order.decision.action == CatalogAction::kBuild ||
         order.decision.action == CatalogAction::kRebuild;
}

// Drop takes a catalog as it is, however little of it there is.
bool CompletesCatalog(const TrialOrder& order) {
  const CatalogUse use = order.test->needs().use;
  return use != CatalogUse::kNone && (use != CatalogUse::kDrops || MakesCatalog(order));
}

uint64_t TablesToCreate(const TrialOrder& order) {
  const ResolvedCase& test = *order.test;
  const bool may_grow =
      test.traits().finds_size && test.most_tables.value_or(kMostTables) > test.spec.tables;
  const uint64_t tables =
      may_grow ? test.spec.FirstTableOf(test.spec.schemas() + 1) : test.spec.tables;
  return CompletesCatalog(order) ? Less(tables, order.tables_there) : 0;
}

// A tenant's built-in mix updates rows, although the tables stay fit for the next case.
bool UpdatesRows(const ResolvedCase& test) {
  return std::ranges::any_of(test.asked->SampleSql(test.spec),
                             [](const std::string& sql) { return sql.starts_with("UPDATE"); });
}

void AddWorkOnCatalog(const TrialOrder& order, const Server& server, Catalog& catalog,
                      Intent& intent) {
  const Needs& needs = order.test->needs();
  intent.spec = order.test->spec;
  intent.new_catalog = MakesCatalog(order);
  intent.tables_to_create = TablesToCreate(order);
  intent.adds_triggers = intent.spec.AnyTemplate([&](const SchemaTemplate& each) {
    return (CompletesCatalog(order) && !each.tables[0].trigger.empty()) ||
           (intent.creates() && each.Has(ObjectKind::kTrigger));
  });

  intent.drops = needs.drops_tables() || order.run_drops;
  const bool loads_rows =
      CompletesCatalog(order) &&
      (intent.spec.rows.each > catalog.record().rows().rows ||
       (intent.spec.has_real_rows() && catalog.record().copies().is_written) ||
       (catalog.stored() && intent.spec.rows.by_table != catalog.stored()->rows.by_table));
  intent.changes_tables = needs.effect != Effect::kNone || loads_rows || UpdatesRows(*order.test);
  intent.unlocked = !catalog.is_locked();
  intent.privileges = needs.privileges;
  if (needs.users_sql || (intent.creates() && intent.spec.has_users_sql()))
    intent.obstacle_to_users_sql = catalog.tenant_login().FindObstacle(
        std::max(intent.spec.schemas(), catalog.stored() ? catalog.stored()->schemas() : 0));
  // A sign-up may need the administrator beside it.
  const bool may_need_admin =
      intent.spec.accounts || intent.spec.layout == Layout::kGeneral ||
      (server.info().settings.IsOn("log_bin") && intent.spec.counts_tenants());
  if (intent.creates() && intent.spec.has_users_sql() && may_need_admin)
    intent.connections = std::max(intent.connections, 2 * order.test->name.threads);
  if (intent.spec.has_real_rows() && (intent.creates() || intent.changes_tables)) {
    const uint64_t threads = order.test->name.threads;
    intent.connections =
        std::max(intent.connections, threads + 1 + 3 * std::min(threads, kMostCopiers));
  }
  intent.second_server = order.test->storage().second_server;
  if (const auto& folder = server.local().data_folder)
    intent.usable_disk = FileSystem(*folder).Usable();
}

}  // namespace

void CheckFacts(const TrialOrder& order, bool force) {
  const ResolvedCase& test = *order.test;
  const ServerFacts& facts = test.facts;
  test.asked->Check(test.spec, facts);
  if (test.asked->catalog.mix && test.needs().use != CatalogUse::kNone &&
      !test.spec.counts_tenants())
    throw Refusal(
        "--tenant-mix names the classes of --tenant files, or of a catalog made from some; give "
        "those");
  // A thread that serves several connections has two descriptors of its own.
  const Case& asked = *test.asked;
  MakeRoomForSockets(RankShare{0, asked.ranks}.CountOf(
      asked.connections() + (asked.asked_connections() ? 2 * test.name.threads : 0)));
  if (test.spec.accounts && !facts.sandbox &&
      (test.asked->catalog.accounts || TablesToCreate(order) > 0))
    throw Refusal(
        "--tenant-accounts makes accounts without passwords, so it runs in a sandbox only");
  // A user's own server is asked right away, and tells all at once.
  if (!facts.sandbox || TablesToCreate(order) == 0) return;
  Judge(FindMismatches(facts.server->dialect, test.spec), force);

  // A sandbox that exists may hold some of the tables already; only its server can tell.
  if (!facts.is_new || force) return;
  if (const auto lack = test.ExplainLackOfRoom())
    throw Refusal("{} (the sandbox goes into {}; --sandbox DIR puts it elsewhere)", *lack,
                  SandboxLocation(*facts.sandbox).string());
}

Findings CheckOnServer(const TrialOrder& order, Server& server, Catalog* catalog, bool force) {
  const ResolvedCase& test = *order.test;
  Intent intent{.has_proxy = test.asked->via().has_value(),
                .connections = test.asked->connections(),
                .may_set_globals = server.globals().allowed()};
  if (catalog != nullptr) AddWorkOnCatalog(order, server, *catalog, intent);
  Findings warnings;
  for (const std::string& reason :
       Judge(FindProblems(server.admin(), server.info(), intent), force))
    warnings.push_back(kRisk("reason"_a = reason));
  if (catalog == nullptr) return warnings;

  if (CompletesCatalog(order)) RefuseForeignSchemas(*catalog);
  // With no manifest, drop cannot know how many schemas to look for.
  if (test.needs().use == CatalogUse::kDrops && intent.new_catalog && !catalog->stored())
    RefuseTakenNames(*catalog, CatalogSpec::OfAnySize(test.spec.prefix),
                     /*would_use_them=*/false);
  RefuseTakenNames(*catalog, test.spec, /*would_use_them=*/true);
  if (test.asked->catalog.implied_layout.value_or(test.spec.layout) != test.spec.layout)
    warnings.emplace_back(kLayoutStays);
  if (order.decision.is_unlike) warnings.push_back(kNotRebuilt("prefix"_a = test.spec.prefix));

  return warnings;
}

}  // namespace mtbench
