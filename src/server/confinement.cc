#include "mtbench/server/confinement.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "mtbench/base/text.h"
#include "mtbench/server/server_options.h"

namespace mtbench {
namespace {

constexpr std::string_view kMovedInside = "moved inside";
constexpr std::string_view kOtherPaths = "left out (other paths)";
constexpr std::string_view kSecrets = "left out (logins, keys, secrets)";

struct Rule {
  std::string_view change;
  std::string_view names;  // Shell patterns, with spaces between. The first rule that fits counts.
};

// None of these is passed on. That is all it takes to move a file inside: a server's own default
// is in its data folder, or in the TMPDIR that the sandbox gives it.
constexpr std::array kRules = {
    Rule{kMovedInside,
         "datadir socket pid_file *tmpdir log_error log_basename log_bin_index log_tc log_isam "
         "log_ddl_recovery general_log_file slow_query_log_file log_slow_query_file "
         "aria_log_dir_path innodb_*_dir innodb_undo_directory innodb_*data_file_path "
         "innodb_buffer_pool_filename secure_file_priv"},
    Rule{"left out (replication, clusters)",
         "wsrep* galera* group_replication* ndb* rpl_* relay_log* report_* replicat* *replica "
         "replica_* *_replica_* *slave* master_* binlog_do_db binlog_ignore_db *read_only"},
    Rule{"left out (network)",
         "port port_* *_port *_address *_host *_url *_socket *networking admin_* extra_* mysqlx* "
         "proxy_protocol* feedback* telemetry* ssl ssl_* tls_* require_secure_transport"},
    // A plugin could write or listen anywhere, by options that no help lists.
    Rule{"left out (plugins, init scripts)", "*plugin_load* plugin_dir init_* *_cmd *_command"},
    Rule{kSecrets,
         "*keyring* *encrypt* *_key_path des_key_file skip_grant_tables *authentication* "
         "offline_mode"},
    Rule{"left out (how the process runs)",
         "user chroot basedir daemonize core_file *syslog* log_error_services debug* "
         "gdb help verbose version bootstrap initialize* validate_config upgrade "
         "innodb_force_recovery tc_heuristic_recover"},
};

// These connect to nothing, and --replica goes by them.
constexpr std::string_view kApplierThreads =
    "slave_parallel_threads slave_parallel_workers replica_parallel_workers";

constexpr std::string_view kNamesOfPaths = "*dir *dirs *director* *path *file *filename *file_priv";

bool IsAmong(const std::string& name, std::string_view patterns) {
  const std::vector<std::string> each = Split(patterns, ' ');
  return std::any_of(each.begin(), each.end(), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

// The net for options that no rule has heard of. A server works in its data folder, so a value
// without any of these cannot lead out of it.
bool MayBePath(const KnownOption& known, std::string_view value) {
  if (known.name == "performance_schema_instrument") return false;
  return value.find_first_of("/~") != std::string_view::npos || Contains(value, "..") ||
         (known.takes_text && IsAmong(known.name, kNamesOfPaths));
}

// The names of zones are in tables that a new server has empty, and it would not start.
bool NamesTimeZone(const KnownOption& known, std::string_view value) {
  return known.name == "default_time_zone" && !Contains(value, ":") &&
         !EqualsIgnoreCase(value, "SYSTEM");
}

}  // namespace

Confined Confine(const KnownOption& known, const std::optional<std::string>& value) {
  const std::string option = known.modifier + known.name + (value ? "=" + *value : "");
  // Any value is a file's name to the server, even OFF. Leaving it out would turn the log off.
  if (known.name == "log_bin" && known.modifier.empty()) return {"log_bin=binlog", kMovedInside};
  if (IsAmong(known.name, kApplierThreads)) return {option};

  for (const Rule& rule : kRules) {
    if (IsAmong(known.name, rule.names)) return {std::nullopt, rule.change};
  }
  if (ServerOption(option).HoldsSecret()) return {std::nullopt, kSecrets};
  if (NamesTimeZone(known, value.value_or("")))
    return {std::nullopt, "left out (a sandbox knows no time zone by name)"};
  if (MayBePath(known, value.value_or(""))) return {std::nullopt, kOtherPaths};
  return {option};
}

}  // namespace mtbench
