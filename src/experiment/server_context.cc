#include "experiment/server_context.h"

#include <algorithm>

#include "mtbench/server/server_options.h"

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

}  // namespace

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

}  // namespace mtbench
