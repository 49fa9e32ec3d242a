#include "mtbench/experiment/server_lab.h"

#include "mtbench/catalog/scratch_schema.h"
#include "mtbench/experiment/trial_checks.h"
#include "mtbench/steps/removing.h"

namespace mtbench {
namespace {

constexpr std::array kDurabilitySettings = {"innodb_flush_log_at_trx_commit",
                                            "innodb_doublewrite",
                                            "innodb_flush_method",
                                            "log_bin",
                                            "sync_binlog",
                                            "sync_frm"};

constexpr std::array kOtherSettings = {"innodb_buffer_pool_size",
                                       "innodb_page_size",
                                       "innodb_file_per_table",
                                       "innodb_log_file_size",
                                       "innodb_redo_log_capacity",
                                       "innodb_stats_persistent",
                                       "innodb_open_files",
                                       "innodb_io_capacity",
                                       "innodb_use_fdatasync",
                                       "innodb_change_buffering",
                                       "innodb_adaptive_hash_index",
                                       "innodb_default_row_format",
                                       "table_open_cache",
                                       "table_open_cache_instances",
                                       "table_definition_cache",
                                       "tablespace_definition_cache",
                                       "schema_definition_cache",
                                       "open_files_limit",
                                       "max_connections",
                                       "performance_schema",
                                       "lower_case_table_names",
                                       "information_schema_stats_expiry",
                                       "thread_handling",
                                       "general_log"};

constexpr auto kServer = SetupKind("server", "Server", "{server} ({place}), {page_size} KiB pages");
constexpr auto kDurabilityInForce = SetupKind("durability", "Durability", "{level}{settings}");
constexpr auto kSettingsInForce = SetupKind("settings", "Settings", "{origin}: {settings}");
constexpr auto kOfTenants = SetupKind("schema", "Tenant", "{file}: {tables} and {others}{rows}");
constexpr auto kOfTables =
    SetupKind("schema", "Tables", "{engine}, of shape {shape}, {tables} to a schema{rows}");
constexpr auto kLoad = SetupKind("load", "Load", "{load}");

std::string Show(const std::vector<std::string>& names, const ServerInfo& server) {
  std::vector<std::string> settings;
  for (const std::string& name : names) {
    if (const auto value = server.settings.Text(name)) settings.push_back(name + "=" + *value);
  }
  return Join(settings, " ");
}

Finding DescribeSettings(const std::optional<SandboxSettings>& sandbox, const ServerInfo& server) {
  std::vector<std::string> names = {"innodb_buffer_pool_size", "table_open_cache",
                                    "table_definition_cache", "max_connections"};
  std::string origin = "the server's own";
  if (sandbox) {
    origin = sandbox->config_options.empty() ? "the server's defaults" : "from --server-config";
    if (sandbox->durability == Durability::kOff) origin += ", with the pool of --durability off";
    if (!sandbox->options.empty()) origin += ", and from options";
    for (const ServerOption& option : sandbox->options) {
      if (!option.HoldsSecret() && std::ranges::count(names, option.setting()) == 0)
        names.push_back(option.setting());
    }
  }
  return {kSettingsInForce, {{"origin", origin}, {"settings", Show(names, server)}}};
}

Finding DescribeSchema(const ResolvedCase& test) {
  const CatalogSpec& spec = test.spec;
  const Fact tables{"tables", FormatCountOf(spec.classes()[0].tables, "table")};
  const Fact rows{"rows", spec.rows == 0 ? ""
                                         : fmt::format(", {} or more in each table",
                                                       FormatCountOf(spec.rows, "generated row"))};
  if (!spec.counts_tenants())
    return {kOfTables, {{"engine", spec.engine}, {"shape", spec.shape()}, tables, rows}};
  const auto& script = test.asked->catalog.script;
  return {kOfTenants,
          {{"file", script ? fs::path(script->origin()).filename().string() : "the catalog's"},
           tables,
           {"others", FormatCountOf(spec.TemplateOf(0).others.size(), "other object")},
           rows}};
}

// What bears on a trial's figures besides the names of its rows: server, settings and disk.
Context DescribeServer(const ResolvedCase& test, Node& node) {
  const ServerInfo& server = node.info();
  const std::optional<SandboxSettings>& sandbox = test.prospect.sandbox;
  const std::string cipher = node.admin().cipher();
  const auto& folder = node.local().data_folder;
  Context context = {{"server", server.dialect.Name()},
                     {"server_version", server.version_text},
                     {"sandbox", sandbox ? "yes" : "no"},
                     {"transport", node.endpoint().is_tcp() ? "tcp" : "socket"},
                     {"tls_cipher", cipher.empty() ? "none" : cipher},
                     {"file_system", folder ? FileSystem(*folder).Type() : "unknown"}};
  if (sandbox) {
    context["durability"] = DurabilityNameOf(*sandbox);
    context["server_cpus"] = FormatCpuList(sandbox->cpus);
  }
  if (const CatalogSpec& spec = test.spec; test.needs().use != CatalogUse::kNone) {
    context.insert({{"engine", spec.engine},
                    {"shape", spec.shape()},
                    {"layout", kLayouts.Name(spec.layout)},
                    {"tables_per_schema", fmt::format("{}", spec.tables_per_schema())}});
    if (const SchemaTemplate& first = spec.TemplateOf(0); first.is_from_script())
      context["schema_digest"] = first.digest;
    if (spec.rows > 0) context["tenant_rows"] = std::to_string(spec.rows);
    if (spec.accounts) context["tenant_accounts"] = "yes";
    // The layout decides this one for the length of the case.
    if (!server.dialect.obeys_tablespace_clause() && spec.is_innodb())
      context["innodb_file_per_table"] = spec.layout == Layout::kFile ? "ON" : "OFF";
  }

  std::vector<std::string> names(kOtherSettings.begin(), kOtherSettings.end());
  names.insert(names.end(), kDurabilitySettings.begin(), kDurabilitySettings.end());
  for (const ServerOption& option : test.asked->sandbox.options)
    if (!option.HoldsSecret()) names.push_back(option.name());
  for (const ServerOption& option : test.asked->sandbox.config_options)
    names.push_back(option.name());
  for (const std::string& name : names) {
    if (const auto value = server.settings.Text(name)) context.try_emplace(name, *value);
  }
  return context;
}

// The server and the durability settings in force, for the summary.
Findings ServerFindings(const ResolvedCase& test, Node& node) {
  const ServerInfo& server = node.info();
  const std::optional<SandboxSettings>& sandbox = test.prospect.sandbox;
  std::string place = node.endpoint().Describe();
  if (sandbox) place = sandbox->folder ? "a sandbox" : "a throwaway sandbox";
  if (const auto& folder = node.local().data_folder) place += ", on " + FileSystem(*folder).Type();
  const std::string cipher = node.admin().cipher();
  place += cipher.empty() ? ", without TLS" : ", with TLS: " + cipher;

  Findings findings = {
      {kServer,
       {{"server", server.dialect.Name()},
        {"place", place},
        {"page_size", as::Count(Ratio(server.page_size(), kKiB))}}},
      {kDurabilityInForce,
       {{"level", sandbox ? DurabilityNameOf(*sandbox) + ": " : ""},
        {"settings", Show({kDurabilitySettings.begin(), kDurabilitySettings.end()}, server)}}},
      DescribeSettings(sandbox, server)};
  if (test.needs().use != CatalogUse::kNone) findings.push_back(DescribeSchema(test));
  const Strategy& strategy = *test.asked->strategy;
  if (const std::string load =
          strategy.load() ? strategy.sendable().Describe(test.asked->workers()) : "";
      !load.empty())
    findings.push_back({kLoad, {{"load", load}}});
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
  if (std::ranges::all_of(cases, needs_none)) return {};
  Catalog& catalog = nodes_->catalog(first.catalog.prefix);
  if (!catalog.stored()) return {};
  has_catalog_ = true;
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
