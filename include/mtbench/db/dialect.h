#pragma once

#include <compare>

#include "mtbench/db/connection.h"

namespace mtbench {

// Where InnoDB keeps a table: in a file of its own, in its schema's tablespace, or in the system's.
enum class Layout { kFile, kGeneral, kSystem };
inline constexpr Choices<Layout, 3> kLayouts{{"file", "general", "system"}};

// How a server picks among the schema grants that match a name. It applies only one of them.
enum class GrantRule {
  kLatestWildcard,   // MySQL
  kFewestMatches,    // MariaDB
  kNoWildcardsAtAll  // MySQL with partial_revokes=ON
};

struct Version {
  int series_major = 0;
  int series_minor = 0;
  int patch = 0;

  auto operator<=>(const Version&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

inline constexpr std::string_view kSqlMode = "NO_ENGINE_SUBSTITUTION";
// Sent once on every connection. Each server runs only the commented parts that it knows.
inline constexpr std::string_view kSessionSetup =
    "SET autocommit=1, sql_quote_show_create=1, sql_safe_updates=0, "
    "sql_select_limit=18446744073709551615, sql_big_selects=1, foreign_key_checks=1, "
    "wait_timeout=2147483, character_set_client=utf8mb4, character_set_connection=utf8mb4, "
    "character_set_results=utf8mb4"
    " /*!50708 , max_execution_time=0 */ /*M!100102 , max_statement_time=0, query_cache_type=0 */";
// Goes with it if the account may set this.
inline constexpr std::string_view kPrivilegedSessionSetup =
    " /*!80030 , sql_generate_invisible_primary_key=0 */";

// Whether that set-up replaces the server's own value of a setting, named with underscores.
bool IsSetInEverySession(std::string_view setting);

// The programs that come with a server.
enum class Tool { kClient, kDump, kUpgrade, kBackup };

// A place in a server's binary log.
struct LogPosition {
  std::string file;
  uint64_t offset = 4;  // That of the first event.
};

// What differs between servers. Nothing else can ask which one it faces. A plain value.
class Dialect {
 public:
  // From SELECT VERSION() or `mysqld --version`. Throws Refusal for what it cannot work with.
  explicit Dialect(std::string_view version_text);

  std::string Name() const;    // "MySQL 8.4.2"
  std::string Series() const;  // "MySQL 8.4"

  // Whether definitions live in InnoDB tables rather than in a .frm file each.
  bool has_data_dictionary() const { return IsMySqlFrom({8, 0, 0}); }
  bool crashes_at_start_with_many_tables() const;

  bool Supports(Layout layout) const { return layout != Layout::kGeneral || !is_mariadb(); }
  // Whether a TABLESPACE clause places a table. If not, the global innodb_file_per_table does.
  bool obeys_tablespace_clause() const { return !is_mariadb(); }
  std::string_view DropTablespaceSuffix() const;
  // Lists the names of general tablespaces.
  std::string ListTablespacesSql() const;

  // Lists the names of the settings that differ from their defaults. MySQL 5.7 rejects it.
  std::string_view ListChangedSettingsSql() const;

  // Gives the number of the server's CPUs, or no row, or an error.
  std::string_view CountCpusSql() const;

  bool has_schema_comments() const { return is_mariadb() && version_ >= Version{10, 5, 0}; }

  // Whether a foreign key needs the REFERENCES privilege on its parent.
  bool enforces_references() const { return !is_mariadb(); }

  GrantRule grant_rule() const {
    return is_mariadb() ? GrantRule::kFewestMatches : GrantRule::kLatestWildcard;
  }

  // Whether kSessionSetup turns the query cache off. The same words would be an error on MySQL 8.
  bool sessions_bypass_query_cache() const { return is_mariadb(); }
  // Whether InnoDB's status calls purge idle only when it is done. MariaDB's also does so in the
  // pauses between its batches.
  bool tells_when_purge_is_done() const { return !is_mariadb(); }
  // Whether it runs the inside of /*!50100 ... */, or with `mariadb_only` of /*M!100100 ... */.
  bool RunsComment(int version, bool mariadb_only) const;

  // What a .frm file takes besides the table's own columns and keys.
  uint64_t frm_base_bytes() const { return is_mariadb() ? 1024 : 8192; }

  // Whether a script makes a new data folder, rather than the server itself.
  bool has_install_script() const { return is_mariadb(); }
  bool has_binary_log_by_default() const { return IsMySqlFrom({8, 0, 0}); }
  // Whether the start of an option's name will do, if no other option starts so.
  bool accepts_abbreviated_options() const { return is_mariadb(); }
  // How many files of innodb_log_file_size make the redo log, unless an option says otherwise.
  uint64_t redo_files() const { return is_mariadb() && version_ >= Version{10, 5, 0} ? 1 : 2; }
  // Server options, as NAME=VALUE: for a redo log of this size in all, and for writing it through
  // the page cache with no hand-off to other threads.
  std::string RedoSizeOption(uint64_t bytes) const;
  Strings CheapRedoOptions() const;

  // Whether it has the status counter Rows_read. If not, performance_schema tells the rows
  // examined.
  bool counts_rows_read() const { return is_mariadb(); }
  // Whether a plain EXPLAIN has a column for them.
  bool explains_partitions() const { return !is_mariadb(); }

  // Status counters whose sum is the server's own count of its sync calls.
  Strings SyncCounters() const;

  // MySQL divides table_open_cache among its instances; MariaDB gives each instance that many.
  bool divides_table_cache() const { return !is_mariadb(); }
  // The descriptors that a server wants at start-up for a table_open_cache of `cache`.
  uint64_t DescriptorsFor(uint64_t cache, uint64_t connections) const;
  // Whether `cache` is what a server that is short of descriptors cuts its setting down to.
  bool LooksShrunk(uint64_t cache, uint64_t descriptors, uint64_t connections) const;
  uint64_t max_table_open_cache() const { return is_mariadb() ? 1'048'576 : 524'288; }
  uint64_t max_table_definition_cache() const { return is_mariadb() ? 2'097'152 : 524'288; }

  // Why its vendor does not support an upgrade in place to `newer`, and which path works.
  std::optional<std::string> ObstacleToUpgrade(const Dialect& newer) const;
  // Whether a tool must finish an upgrade to this server, which does not do so by itself.
  bool needs_upgrade_tool() const { return !IsMySqlFrom({8, 0, 16}); }

  // The names under which a tool may be installed, and the options with which it meets a demand
  // for TLS, as NAME=VALUE or NAME.
  Strings NamesOf(Tool tool) const;
  Strings ToolTlsOptions(const Endpoint& server) const;
  // Keeps a dump from the state of replication, which it would read under a global lock.
  Strings LockFreeDumpOptions() const;
  // Makes a dump note its place in the binary log, as a comment.
  std::string_view dump_position_option() const {
    return IsMySqlFrom({8, 0, 26}) ? "source-data=2" : "master-data=2";
  }
  // Whether it backs up its files with Tool::kBackup, or with its clone plugin.
  bool has_backup_tool() const { return is_mariadb(); }
  bool has_clone_plugin() const { return IsMySqlFrom({8, 0, 17}); }

  // For a replica: a statement that points it at a place in a binary log, one that waits a second
  // at most until it has come to a place, and the word for it in START and SHOW.
  std::string FollowSql(const Endpoint& source, const LogPosition& from) const;
  std::string AwaitPositionSql(const LogPosition& position) const;
  std::string_view replica_word() const { return IsMySqlFrom({8, 0, 23}) ? "REPLICA" : "SLAVE"; }
  // The setting for its number of applier threads, and the options for so many that commit in the
  // source's order.
  std::string_view applier_setting() const;
  Strings ApplierOptions(uint64_t threads) const;
  // Lists the user and host of each account that is not for the socket alone.
  std::string ListNetworkAccountsSql() const;

  bool operator==(const Dialect&) const = default;

 private:
  enum class Flavor { kMySql, kMariaDb };

  bool is_mariadb() const { return flavor_ == Flavor::kMariaDb; }
  // True for MySQL from `version` on, and never for MariaDB.
  bool IsMySqlFrom(Version version) const { return !is_mariadb() && version_ >= version; }

  Flavor flavor_;
  Version version_;
};

}  // namespace mtbench
