#include "mtbench/run/context.h"

#include <array>

#include "mtbench/base/disk.h"
#include "mtbench/sandbox/server_options.h"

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

std::string CpusOrAny(const CpuList& cpus) { return cpus.empty() ? "any" : FormatCpuList(cpus); }

}  // namespace

std::map<std::string, std::string> DescribeClient(const Plan& plan) {
  std::vector<std::string> profiles;
  if (plan.profile.cpu) profiles.emplace_back("cpu");
  if (plan.profile.locks) profiles.emplace_back("locks");
  return {{"format_version", "1"},
          {"mtbench_version", MTBENCH_VERSION},
          {"connector", ConnectorName()},
          {"command_line", plan.command_line},
          {"cpu_model", CpuModel()},
          {"memory", FormatBytes(static_cast<double>(PhysicalMemoryBytes()))},
          {"seed", std::to_string(plan.seed)},
          {"allowed_cpus", FormatCpuList(AllowedCpus())},
          {"worker_cpus", CpusOrAny(plan.worker_cpus)},
          {"profiled", profiles.empty() ? "no" : Join(profiles, ",")}};
}

std::map<std::string, std::string> DescribeServer(const Case& test, Bench& bench) {
  const ServerInfo& server = bench.server();
  const std::string cipher = bench.admin().cipher();
  const auto& folder = bench.local().data_folder;
  std::map<std::string, std::string> context = {
      {"server", server.dialect.Name()},
      {"server_version", server.version_text},
      {"sandbox", bench.sandbox() != nullptr ? "yes" : "no"},
      {"transport", bench.admin().endpoint().is_tcp() ? "tcp" : "socket"},
      {"tls_cipher", cipher.empty() ? "none" : cipher},
      {"file_system", folder ? FileSystem(*folder).Type() : "unknown"}};
  if (bench.sandbox() != nullptr) {
    context["durability"] = kDurabilities.Name(test.sandbox.durability);
    context["server_cpus"] = CpusOrAny(test.sandbox.cpus);
  }
  if (test.mode->catalog_use != CatalogUse::kNone) {
    const CatalogSpec& spec = bench.spec();
    context.insert({{"engine", spec.engine},
                    {"shape", spec.shape.name},
                    {"layout", kLayouts.Name(spec.layout)},
                    {"tables_per_schema", std::to_string(spec.tables_per_schema)}});
    // The layout decides this one for the length of the case.
    if (!server.dialect.obeys_tablespace_clause() && spec.is_innodb())
      context["innodb_file_per_table"] = spec.layout == Layout::kFile ? "ON" : "OFF";
  }
  std::vector<std::string> names(kOtherSettings.begin(), kOtherSettings.end());
  names.insert(names.end(), kDurabilitySettings.begin(), kDurabilitySettings.end());
  for (const std::string& option : test.sandbox.options)
    if (!HoldsSecret(option)) names.push_back(option.substr(0, option.find('=')));
  for (const std::string& name : names) {
    if (const auto value = server.settings.Text(name)) context.try_emplace(name, *value);
  }
  return context;
}

std::vector<Finding> ServerFindings(const Case& test, Bench& bench) {
  const ServerInfo& server = bench.server();
  std::string where =
      bench.sandbox() != nullptr ? "a sandbox" : bench.admin().endpoint().Describe();
  if (const auto& folder = bench.local().data_folder) where += ", on " + FileSystem(*folder).Type();

  std::string durability =
      bench.sandbox() != nullptr ? kDurabilities.Name(test.sandbox.durability) + ":" : "";
  size_t shown = 0;
  for (const char* name : kDurabilitySettings) {
    const auto value = server.settings.Text(name);
    if (!value) continue;
    const char* gap = durability.empty() ? "" : " ";
    durability += fmt::format("{}{}={}", shown++ == 2 ? "\n" : gap, name, *value);
  }
  return {{"Server", fmt::format("{} ({}), {} KiB pages", server.dialect.Name(), where,
                                 server.page_size() / kKiB)},
          {"Durability", durability}};
}

}  // namespace mtbench
