#include "mtbench/experiment/lab.h"
#include "mtbench/experiment/server_supply.h"
#include "mtbench/steps/migrating.h"

namespace mtbench {
namespace {

constexpr std::string_view kDurabilitySettings =
    "innodb_flush_log_at_trx_commit innodb_doublewrite innodb_flush_method log_bin sync_binlog "
    "sync_frm";
constexpr std::string_view kOtherSettings =
    "innodb_buffer_pool_size innodb_page_size innodb_file_per_table innodb_log_file_size "
    "innodb_redo_log_capacity innodb_stats_persistent innodb_open_files innodb_io_capacity "
    "innodb_use_fdatasync innodb_change_buffering innodb_adaptive_hash_index "
    "innodb_default_row_format table_open_cache table_open_cache_instances table_definition_cache "
    "tablespace_definition_cache schema_definition_cache open_files_limit max_connections "
    "performance_schema lower_case_table_names information_schema_stats_expiry thread_handling "
    "general_log";

// What bears on a trial's figures besides the names of its rows: server, settings and disk.
Context DescribeServer(const ResolvedCase& test, Server& server) {
  const ServerInfo& info = server.info();
  const std::optional<SandboxSettings>& sandbox = test.facts.sandbox;
  const std::string cipher = server.admin().cipher();
  const auto& folder = server.local().data_folder;
  Context context = {{"server", info.dialect.Name()},
                     {"server_version", info.version_text},
                     {"sandbox", sandbox ? "yes" : "no"},
                     {"transport", server.endpoint().is_tcp() ? "tcp" : "socket"},
                     {"tls_cipher", cipher.empty() ? "none" : cipher},
                     {"file_system", folder ? FileSystem(*folder).Type() : "unknown"}};
  if (const std::optional<Address> via = test.asked->via())
    context["via"] = server.endpoint().At(*via).Describe();
  if (sandbox) {
    context["durability"] = DurabilityNameOf(*sandbox);
    context["server_cpus"] = FormatCpuList(sandbox->cpus);
  }
  if (const CatalogSpec& spec = test.spec; test.needs().use != CatalogUse::kNone) {
    context.insert({{"engine", spec.engine},
                    {"shape", spec.shape()},
                    {"layout", kLayouts.Name(spec.layout)},
                    {"tables_per_schema", fmt::format("{}", spec.tables_per_schema())}});
    if (spec.AnyTemplate(&SchemaTemplate::is_from_script))
      context["schema_digest"] =
          Join(Map(spec.classes(), [](auto& each) { return each.contents->digest; }), ",");
    if (spec.classes().size() > 1) context["tenant_mix"] = spec.mix->Text();
    if (spec.rows.any()) context["tenant_rows"] = spec.rows.Text();
    if (spec.accounts) context["tenant_accounts"] = "yes";
    // The layout decides this one for the length of the case.
    if (!info.dialect.obeys_tablespace_clause() && spec.is_innodb())
      context["innodb_file_per_table"] = spec.layout == Layout::kFile ? "ON" : "OFF";
  }

  Strings names = Split(fmt::format("{} {}", kOtherSettings, kDurabilitySettings), ' ');
  Extend(names, Map(test.asked->sandbox.options.Decisive(), &ServerOption::name));
  Extend(names, Map(test.asked->sandbox.config_options, &ServerOption::name));
  for (const std::string& name : names) {
    if (const auto value = info.settings.Text(name)) context.try_emplace(name, *value);
  }
  return context;
}

constexpr auto kServer = SetupKind("server", "Server", "{server} ({place}), {page_size} KiB pages");
constexpr auto kDurabilityInForce = SetupKind("durability", "Durability", "{level}{settings}");
constexpr auto kProxy = SetupKind("proxy", "Proxy", "the load goes through {address}");
constexpr auto kLoad = SetupKind("load", "Load", "{load}");

std::string Show(const Strings& names, const ServerInfo& server) {
  Strings settings;
  for (const std::string& name : names) {
    if (const auto value = server.settings.Text(name)) settings.push_back(name + "=" + *value);
  }
  return Join(settings, " ");
}

constexpr auto kSettingsInForce = SetupKind("settings", "Settings", "{origin}: {settings}");

Finding DescribeSettings(const std::optional<SandboxSettings>& sandbox, const ServerInfo& server) {
  Strings names = {"innodb_buffer_pool_size", "table_open_cache", "table_definition_cache",
                   "max_connections"};
  std::string origin = "the server's own";
  if (sandbox) {
    origin = sandbox->config_options.empty() ? "the server's defaults" : "from --server-config";
    if (sandbox->durability == Durability::kOff) origin += ", with the pool of --durability off";
    if (!sandbox->options.empty()) origin += ", and from options";
    for (const ServerOption& option : sandbox->options) {
      if (!option.HoldsSecret()) AddOnce(names, option.setting());
    }
  }
  return kSettingsInForce("origin"_a = origin, "settings"_a = Show(names, server));
}

constexpr auto kOfTenants = SetupKind("schema", "Tenant", "{file}: {contents}{rows}");
constexpr auto kOfTables =
    SetupKind("schema", "Tables", "{engine}, of shape {shape}, {tables} to a schema{rows}");

constexpr auto kOfClasses = SetupKind("schema", "Tenants", "a mix of {mix}{rows}");
constexpr auto kOfClass = SetupKind("class", "", "{name}: {contents}");

Finding DescribeSchema(const ResolvedCase& test) {
  const CatalogSpec& spec = test.spec;
  const Fact rows = "rows"_a =
      spec.rows.any() ? ", with generated rows: " + spec.rows.InWords() : "";
  const TenantClass& first = spec.classes()[0];
  if (!spec.counts_tenants())
    return kOfTables("engine"_a = spec.engine, "shape"_a = spec.shape(),
                     "tables"_a = FormatCountOf(first.tables, "table"), rows);
  if (const SharedScript script = test.asked->catalog.script(); spec.classes().size() == 1)
    return kOfTenants(
        "file"_a = script ? fs::path(script->origin()).filename().string() : "the catalog's",
        "contents"_a = first.contents->InWords(), rows);
  Finding mix = kOfClasses("mix"_a = spec.mix->Text(), rows);
  for (const TenantClass& each : spec.classes())
    mix.With(kOfClass("name"_a = each.name, "contents"_a = each.contents->InWords()));
  return mix;
}

// The server and the durability settings in force, for the summary.
Findings ServerFindings(const ResolvedCase& test, Server& server) {
  const ServerInfo& info = server.info();
  const std::optional<SandboxSettings>& sandbox = test.facts.sandbox;
  std::string place = server.endpoint().Describe();
  if (sandbox) place = sandbox->folder ? "a sandbox" : "a throwaway sandbox";
  if (const auto& folder = server.local().data_folder)
    place += ", on " + FileSystem(*folder).Type();
  const std::string cipher = server.admin().cipher();
  place += cipher.empty() ? ", without TLS" : ", with TLS: " + cipher;

  Findings findings = {
      kServer("server"_a = info.dialect.Name(), "place"_a = place,
              "page_size"_a = info.page_size() / kKiB),
      kDurabilityInForce("level"_a = sandbox ? DurabilityNameOf(*sandbox) + ": " : "",
                         "settings"_a = Show(Split(kDurabilitySettings, ' '), info)),
      DescribeSettings(sandbox, info)};
  if (test.needs().use != CatalogUse::kNone) findings.push_back(DescribeSchema(test));
  const Strategy& strategy = *test.asked->strategy;
  if (const std::string load =
          strategy.load() ? strategy.sendable().Describe(test.asked->workers()) : "";
      !load.empty())
    findings.push_back(kLoad("load"_a = load));
  if (const std::optional<Address> via = test.asked->via())
    findings.push_back(kProxy("address"_a = server.endpoint().At(*via).Describe()));
  return findings;
}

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

class ServerLab : public Lab {
 public:
  ServerLab(const RunSettings& settings, Listener& listener)
      : settings_(settings), listener_(listener) {
    if (const auto& complaint = profiling_.ebpf_complaint())
      listener.Note("Lock waits will come from performance_schema, because of this: " + *complaint);
  }

  CatalogState FindCatalog(const std::vector<Case>& cases) override {
    const Case& first = cases.front();
    if (!first.sandbox.folder) MakeRoomFor(cases);
    if (!settings_.own_server && (!first.sandbox.folder || !survey_.SurveyOf(first).record))
      return {};
    Visit({&first, settings_.own_server ? ServerFacts() : FactsFor(first)});

    const auto needs_none = [](const Case& test) { return test.needs.use == CatalogUse::kNone; };
    if (std::ranges::all_of(cases, needs_none)) return {};
    Catalog& catalog = servers_.catalog(first.catalog.prefix);
    if (!catalog.stored()) return {};
    has_catalog = true;
    // Only a listing can show that a case with fewer tables may run.
    const auto asks_for_fewer = [&](const Case& test) {
      return test.catalog.Within(*catalog.stored()).tables < catalog.stored()->tables;
    };
    if (std::ranges::none_of(cases, asks_for_fewer)) catalog.TrustMark();
    const IndexSet& tables = TablesOf(catalog, listener_);
    return {.catalog = catalog.stored(),
            .tables = tables.size(),
            .extent = tables.extent(),
            .was_found = true};
  }
  ServerFacts FactsFor(const Case& test) override { return survey_.FactsFor(test); }
  void Visit(const ResolvedCase& test) override {
    survey_.See(*test.asked, servers_.Visit(test).info());
  }

  std::vector<TenantClass> Introspect(const ResolvedCase& test) override {
    const CatalogRequest& request = test.asked->catalog;
    const std::string key = test.data_kind + test.spec.engine;
    if (introspected_.contains(key)) return introspected_[key];

    const Server& server = servers_.Visit(test);
    std::vector<TenantClass> classes = request.classes;
    for (TenantClass& each : classes) {
      const SharedScript script = each.contents->script;
      listener_.Note(fmt::format("Trying {}{} in a schema of its own",
                                 script->schema().is_one_of_many ? each.name + " of " : "",
                                 script->origin()));
      const LoadingProgress progress(listener_, server, each.name);
      ScriptTerms terms = progress.Terms();
      if (each.contents->is_series) terms.engine = test.spec.engine;
      if (request.workload) terms.workload = &request.workload->preview();
      each.contents = IntrospectScript(*CatalogOf(test), script, terms);
      if (!each.contents->is_series) each.tables = each.contents->tables.size();
      for (const std::string& parent : each.contents->lost_parents)
        listener_.Warn(kLostParent("table"_a = parent));
    }
    return introspected_[key] = classes;
  }

  void Check(const TrialOrder& order) override {
    if (servers_.Serves(*order.test))
      CheckOnServer(order, *servers_.current(), CatalogOf(*order.test), settings_.force);
  }

  void Rehearse(const TrialOrder& order) override {
    const ResolvedCase& test = *order.test;
    if (!servers_.Serves(test) || test.spec.tables == 0) return;
    const std::string tables =
        Join({test.spec.shape(), test.spec.engine, kLayouts.Name(test.spec.layout)}, " ");
    const RehearsalTerms terms{order.decision.repeats_change ? 2 : 1, changed_.contains(tables)};
    if (!tried_.contains({tables, test.asked->mode, terms.times})) {
      for (const auto& part : test.asked->Parts())
        part->Rehearse(test.spec, *CatalogOf(test), terms);
      const std::optional<Load>& load = test.asked->strategy->load();
      if (const std::optional<Route> via = load ? load->RouteTo(test.spec) : std::nullopt)
        RehearseProxy(
            *servers_.current(), *CatalogOf(test), *via,
            test.needs().users_sql || test.spec.has_users_sql() ? Login::kTenant : Login::kAdmin);
      tried_.emplace(tables, test.asked->mode, terms.times);
    }
    if (test.needs().effect == Effect::kLastingChange) changed_.insert(tables);
  }

  void Prepare(const TrialOrder& order) override {
    const ResolvedCase& test = *order.test;
    const bool is_copy = servers_.Provide(order);
    try {
      servers_.current()->Refresh();
      if (Catalog* catalog = CatalogOf(test)) RemoveLeftoversOfOnlineAlter(*catalog);
      if (order.decision.starts_anew && !test.is_temporary()) ClearAway(order);
      CheckAsItIs(order);
      if (!is_copy && (order.catalog_recurs || order.needs_cold_start)) {
        TrialReport unused;
        Perform(order, SetupOf(order), unused,
                [](Topology& topology) { Trial(topology).PrepareCatalog(); });
        servers_.StartAfresh(order);
        CheckAsItIs(order);
      }
    } catch (const std::exception&) {
      CleanUpAfterFailure(*order.test);
      throw;
    }
  }

  void Run(const TrialOrder& order, TrialReport& report) override {
    try {
      Measure(order, report);
    } catch (const std::exception&) {
      CleanUpAfterFailure(*order.test);
      throw;
    }
  }

 private:
  using Work = std::function<void(Topology&)>;

  Catalog* CatalogOf(const ResolvedCase& test) {
    return test.needs().use == CatalogUse::kNone ? nullptr : &servers_.catalog(test.spec.prefix);
  }

  // Enough to get the catalog ready.
  TrialSetup SetupOf(const TrialOrder& order) const {
    const std::optional<Load>& load = order.test->asked->strategy->load();
    return {.spec = order.test->spec,
            .batching = load ? load->pacing.batching() : Connection::Batching::kOff,
            .worker_cpus = settings_.worker_cpus,
            .seed = settings_.seed,
            .arrival_seed = Random(settings_.seed, order.repetition).Next(),
            .parts = order.test->asked->Parts(/*with_operations=*/false),
            .most_tables = order.test->most_tables,
            .share = {0, order.test->asked->ranks},
            .other_ranks = settings_.other_ranks};
  }

  void ClearAway(const TrialOrder& order) {
    const ResolvedCase& test = *order.test;
    const std::optional<CatalogSpec> stored = CatalogOf(test)->stored();
    // No plan asks for this. It is checked here too, because this is where the harm would be done.
    if (stored && !owns_catalog_)
      throw Failure("catalog '{}' is not this run's to drop", stored->prefix);
    TrialSetup setup = SetupOf(order);
    setup.spec = stored.value_or(test.spec);
    TrialReport unused;
    Topology topology(*servers_.current(), CatalogOf(test), setup, {test.name, listener_, unused});
    Trial trial(topology);
    if (stored) RemoveCatalog(trial);
    AwaitPurge(trial);
  }

  // The plan's check again, with the tables that are really there and the settings in force.
  void CheckAsItIs(TrialOrder order) {
    const ResolvedCase& test = *order.test;
    Server& server = *servers_.current();
    ServerFacts facts = test.facts;
    facts.server = std::make_shared<ServerInfo>(server.info());
    test.asked->Check(test.spec, facts);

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
    for (const Finding& warning : CheckOnServer(order, server, catalog, settings_.force))
      listener_.Warn(warning);
  }

  void Measure(const TrialOrder& order, TrialReport& report) {
    const ResolvedCase& test = *order.test;
    Server& server = *servers_.current();
    report.context = DescribeServer(test, server);
    TrialSetup setup = SetupOf(order);
    setup.operations = test.asked->operations;
    setup.replica = test.asked->replica;
    if (test.asked->is_profiled) setup.profiler = profiling_.For(server);
    setup.scheduler = order.scheduler;
    setup.tuned_settings = order.tuned_settings;
    setup.spare = test.facts.spare;
    setup.spare.options.Add(profiling_.SandboxOptions());
    Perform(order, setup, report, [&](Topology& topology) { test.asked->strategy->Run(topology); });

    const Findings tested = ServerFindings(test, server);
    report.findings.insert(report.findings.begin(), tested.begin(), tested.end());
    if (Catalog* catalog = CatalogOf(test)) {
      has_catalog = catalog->stored().has_value();
      if (!test.is_temporary() && (catalog->has_changed() || test.needs().effect != Effect::kNone))
        has_changed = true;
      catalog->Forget();
    }
  }

  // Does `work` on the case's servers, and undoes its changes to their settings.
  void Perform(const TrialOrder& order, const TrialSetup& setup, TrialReport& report,
               const Work& work) {
    Server& server = *servers_.current();
    const ResolvedCase& test = *order.test;
    while (!Attempt(work, {server, CatalogOf(test), setup, {test.name, listener_, report}},
                    CatalogOf(test))) {
      listener_.Warn(kStartsOver("prefix"_a = setup.spec.prefix, "case"_a = test.name.Text()));
      report.results.clear();
      report.findings.clear();
      report.actions.clear();
      CheckAsItIs(order);
    }
    server.globals().Undo();
  }

  // False if the work relied on a completion mark that turned out wrong. The catalog has then been
  // listed, so that this happens only once. Any other failure is thrown.
  bool Attempt(const Work& work, Topology topology, Catalog* catalog) {
    const auto recount = [&] {
      catalog->Forget();
      return TablesOf(*catalog, listener_).size();
    };
    try {
      work(topology);
      topology.Close();
      return true;
    } catch (const CutShort&) {
      return true;
    } catch (const MissingRow&) {
      if (!catalog->trusts_mark()) throw;
      catalog->record().ForgetSeeds();
      recount();
    } catch (const Error&) {
      if (!topology.met_missing_table || catalog == nullptr || !catalog->trusts_mark()) throw;
      if (recount() == topology.setup().spec.tables) throw;
    }
    return false;
  }
  void CleanUpAfterFailure(const ResolvedCase& test) {
    Server* server = servers_.current();
    if (server == nullptr) return;
    if (const std::optional<Catalog>& catalog = servers_.open_catalog()) {
      has_catalog = catalog->stored().has_value();
      if (!test.is_temporary() && catalog->has_changed()) has_changed = true;
    }
    if (const auto death = server->can_restart() ? server->sandbox()->ExplainDeath() : std::nullopt)
      return listener_.Warn(kServerDied("reason"_a = *death));
    try {
      server->globals().Undo();
    } catch (const Failure& failure) {
      listener_.Warn(kNotUndone("reason"_a = failure.what()));
    }
  }

  const RunSettings& settings_;
  Listener& listener_;
  Profiling profiling_{settings_.profile};
  ServerSurvey survey_{settings_};
  ServerSupply servers_{settings_, survey_, profiling_.SandboxOptions(), listener_};
  std::map<std::string, std::vector<TenantClass>> introspected_;  // By data and engine.
  // Kinds of table, the modes that were rehearsed on them, and how often their SQL ran in a row.
  std::set<std::tuple<std::string, std::string, int>> tried_;
  std::set<std::string> changed_;  // The kinds that one of those changes for good.

  bool owns_catalog_ = false;  // Whether this run has seen the server without one.
};

}  // namespace

std::unique_ptr<Lab> MakeServerLab(const RunSettings& settings, Listener& listener) {
  return std::make_unique<ServerLab>(settings, listener);
}

}  // namespace mtbench
