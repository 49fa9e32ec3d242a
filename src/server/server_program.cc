#include "mtbench/server/server_program.h"

#include <fnmatch.h>
#include <unistd.h>

#include "mtbench/base/process.h"
#include "mtbench/server/sandbox_settings.h"

namespace mtbench {
namespace {

std::optional<fs::path> Search(std::string_view name) {
  return FindProgram(name, {"/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin"});
}

fs::path FindInstalled() {
  for (const char* name : {"mariadbd", "mysqld"}) {
    if (const auto found = Search(name)) return *found;
  }
  throw Refusal(
      "no mariadbd or mysqld is installed for a sandbox; run tools/setup, name one with --mysqld, "
      "or name your own server with --host or --socket");
}

std::string WithUnderscores(std::string_view name) { return ReplaceAll(ToLower(name), "-", "_"); }

// The "port=#" of "  -P, --port=#   Port number". Descriptions name options too, but further in.
std::optional<std::string_view> SynopsisIn(std::string_view line) {
  const size_t dashes = line.find("--");
  if (!line.starts_with("  -") || dashes == std::string_view::npos) return std::nullopt;
  line.remove_prefix(dashes + 2);
  return line.substr(0, line.find(' '));
}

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
         "user chroot basedir daemonize core_file *syslog* log_error_services debug* gdb help "
         "verbose version bootstrap initialize* validate_config upgrade innodb_force_recovery "
         "tc_heuristic_recover"},
};

// These connect to nothing, and --replica goes by them.
constexpr std::string_view kApplierThreads =
    "slave_parallel_threads slave_parallel_workers replica_parallel_workers";

constexpr std::string_view kNamesOfPaths = "*dir *dirs *director* *path *file *filename *file_priv";

bool IsAmong(const std::string& name, std::string_view patterns) {
  const Strings each = Split(patterns, ' ');
  return std::ranges::any_of(each, [&](const std::string& pattern) {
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

fs::path ResolveServerProgram(const fs::path& name, std::string_view flag) {
  const fs::path program = name.has_parent_path() ? name : Search(name.string()).value_or(name);
  if (access(program.c_str(), X_OK) != 0 || fs::is_directory(program))
    throw UsageError("--{} {} is not a program; give the path of a mysqld or mariadbd", flag,
                     name.string());
  return fs::absolute(program);
}

ServerProgram ServerProgram::Find(const std::optional<fs::path>& path) {
  const fs::path program = path ? *path : FindInstalled();
  const Completed version = RunToEnd({.arguments = {program, "--no-defaults", "--version"}}, 20s);
  if (!version.succeeded || !Contains(version.output, " Ver "))
    throw Refusal("{} is not a working MySQL or MariaDB server; asked for its version, it said: {}",
                  program.string(), Trim(version.output));
  return {program, Dialect(version.output)};
}

fs::path ServerProgram::FindTool(Tool tool) const {
  const Strings names = dialect.NamesOf(tool);
  for (const std::string& name : names) {
    for (const fs::path& folder :
         {fs::canonical(path).parent_path(), base_folder() / "bin", base_folder() / "client"}) {
      if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
    }
  }
  throw Refusal("{} is not installed beside {}; install the {} package of {}", names.front(),
                path.string(), tool == Tool::kBackup ? "backup" : "client", dialect.Series());
}

ServerVocabulary ServerVocabulary::Of(const ServerProgram& program) {
  // Even for its help, a server writes a file into its data folder, and MariaDB opens tables there.
  // This one cannot exist.
  const Completed help =
      RunToEnd({.arguments = {program.path, "--no-defaults", "--datadir=/dev/null/none",
                              "--verbose", "--help"}},
               20s);
  ServerVocabulary vocabulary(program.dialect, help.output);
  if (vocabulary.groups_.empty() || vocabulary.options_.empty())
    throw Refusal(
        "`{} --verbose --help` lists no options, so those of a file cannot be vetted; give the "
        "settings with --server-option",
        program.path.string());
  return vocabulary;
}

ServerVocabulary::ServerVocabulary(const Dialect& dialect, std::string_view help)
    : dialect_(dialect) {
  constexpr std::string_view kGroups = "The following groups are read:";
  for (const std::string& line : Split(help, '\n')) {
    if (line.starts_with(kGroups)) groups_ = Split(Trim(line.substr(kGroups.size())), ' ');
    if (const auto synopsis = SynopsisIn(line)) Learn(*synopsis);
  }
}

void ServerVocabulary::Learn(std::string_view synopsis) {
  const std::string name = WithUnderscores(synopsis.substr(0, synopsis.find_first_of("[=")));
  const std::string_view value = synopsis.substr(name.size());
  options_[name] = {
      .name = name, .takes_text = Contains(value, "=name"), .needs_value = value.starts_with('=')};
}

bool ServerVocabulary::Reads(std::string_view group) const {
  return std::ranges::any_of(groups_, std::bind_front(EqualsIgnoreCase, group));
}

std::optional<KnownOption> ServerVocabulary::Find(std::string_view written) const {
  std::string name = WithUnderscores(written);
  if (constexpr std::string_view kLoose = "loose_"; name.starts_with(kLoose))
    name.erase(0, kLoose.size());
  if (auto option = Complete(name)) return option;

  for (const std::string_view modifier : {"skip_", "disable_", "enable_", "maximum_", "autoset_"}) {
    auto option =
        name.starts_with(modifier) ? Complete(name.substr(modifier.size())) : std::nullopt;
    if (!option) continue;
    option->modifier = modifier;
    return option;
  }
  return std::nullopt;
}

std::optional<KnownOption> ServerVocabulary::Complete(const std::string& name) const {
  const auto fits = [&](auto entry) {
    return entry != options_.end() && entry->first.starts_with(name);
  };
  const auto first = options_.lower_bound(name);
  if (!fits(first)) return std::nullopt;
  const bool abbreviates = dialect_.accepts_abbreviated_options() && !fits(std::next(first));
  if (first->first != name && !abbreviates) return std::nullopt;
  return first->second;
}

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
