#include "experiment/server_context.h"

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

constexpr FindingKind kServer{"server", "Server", "{server} ({place}), {page_size} KiB pages"};
constexpr FindingKind kDurabilityInForce{"durability", "Durability", "{level}{settings}"};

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
                    {"shape", spec.shape.name},
                    {"layout", kLayouts.Name(spec.layout)},
                    {"tables_per_schema", std::to_string(spec.tables_per_schema)}});
    if (spec.design) context["schema_digest"] = spec.design->digest;
    if (spec.rows > 0) context["tenant_rows"] = std::to_string(spec.rows);
    if (spec.accounts) context["tenant_accounts"] = "yes";
    // The layout decides this one for the length of the case.
    if (!server.dialect.obeys_tablespace_clause() && spec.is_innodb())
      context["innodb_file_per_table"] = spec.layout == Layout::kFile ? "ON" : "OFF";
  }

  std::vector<std::string> names(kOtherSettings.begin(), kOtherSettings.end());
  names.insert(names.end(), kDurabilitySettings.begin(), kDurabilitySettings.end());
  for (const std::string& option : test.asked->sandbox.options)
    if (!HoldsSecret(option)) names.push_back(option.substr(0, option.find('=')));
  for (const std::string& option : test.asked->sandbox.config_options)
    names.push_back(option.substr(0, option.find('=')));
  for (const std::string& name : names) {
    if (const auto value = server.settings.Text(name)) context.try_emplace(name, *value);
  }
  return context;
}

Findings ServerFindings(const ResolvedCase& test, const Node& node) {
  const ServerInfo& server = node.info();
  const std::optional<SandboxSettings>& sandbox = test.prospect.sandbox;
  std::string place = sandbox ? "a sandbox" : node.endpoint().Describe();
  if (const auto& folder = node.local().data_folder) place += ", on " + FileSystem(*folder).Type();

  std::string settings;
  size_t shown = 0;
  for (const char* name : kDurabilitySettings) {
    if (const auto value = server.settings.Text(name))
      settings += fmt::format("{}{}={}", shown++ == 2 ? '\n' : ' ', name, *value);
  }
  return {{kServer,
           {{"server", server.dialect.Name()},
            {"place", place},
            {"page_size", as::Count(Ratio(server.page_size(), kKiB))}}},
          {kDurabilityInForce,
           {{"level", sandbox ? DurabilityNameOf(*sandbox) + ": " : ""},
            {"settings", std::string(Trim(settings))}}}};
}

}  // namespace mtbench
