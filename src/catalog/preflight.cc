#include "mtbench/catalog/preflight.h"

#include "mtbench/db/accounts.h"

namespace mtbench {
namespace {

Strings NeededOnSchemas(const Intent& intent, const Dialect& dialect) {
  Strings needed = intent.privileges;
  const auto add_if = [&](bool applies, const Strings& privileges) {
    for (const std::string& privilege : applies ? privileges : Strings())
      AddOnce(needed, privilege);
  };
  add_if(intent.creates(), {"SELECT", "INSERT", "UPDATE", "CREATE", "DROP"});
  add_if(intent.adds_triggers, {"TRIGGER"});
  for (const TenantClass& each : intent.spec.classes()) {
    const SchemaTemplate& contents = *each.contents;
    const bool has_routines =
        contents.Has(ObjectKind::kFunction) || contents.Has(ObjectKind::kProcedure);
    add_if(intent.drops && has_routines, {"ALTER ROUTINE"});
    add_if(contents.has_real_rows() && (intent.creates() || intent.changes_tables),
           {"ALTER", "DROP"});
    if (!intent.creates()) continue;
    add_if(contents.is_from_script() && !dialect.has_schema_comments(), {"ALTER"});
    // Only a new catalog's script runs as it was written.
    add_if(!contents.is_series && intent.new_catalog, {"ALTER", "INDEX", "DELETE"});
    add_if(
        dialect.enforces_references() && (!contents.is_series || HasForeignKey(contents.tables[0])),
        {"REFERENCES"});
    add_if(contents.Has(ObjectKind::kView), {"CREATE VIEW", "SHOW VIEW"});
    add_if(contents.Has(ObjectKind::kEvent), {"EVENT"});
    add_if(has_routines, {"CREATE ROUTINE", "ALTER ROUTINE", "EXECUTE"});
  }

  // Without the last two, routines and events are invisible, so no schema is safe to drop.
  add_if(intent.drops, {"SELECT", "DROP", "EXECUTE", "EVENT"});
  return needed;
}

// What follows ON in the GRANT that would reach `schema`.
std::string ScopeFor(const Grants& grants, const CatalogSpec& spec, const std::string& schema) {
  if (grants.rule() == GrantRule::kNoWildcardsAtAll) return QuoteName(schema) + ".*";
  const std::string stem = AsPattern(spec.prefix);
  return QuoteName(grants.PatternFor(schema, schema == spec.prefix ? stem : stem + "\\_%")) + ".*";
}

std::set<std::string> ScopesThatLack(const Strings& needed, const Grants& grants,
                                     const CatalogSpec& spec) {
  std::set<std::string> scopes;
  const auto look_at = [&](const std::string& schema) {
    const auto held = [&](const std::string& name) { return grants.HasOnSchema(name, schema); };
    if (!std::ranges::all_of(needed, held)) scopes.insert(ScopeFor(grants, spec, schema));
  };
  constexpr uint64_t kMostSchemasLookedAt = 10'000;
  look_at(spec.prefix);
  if (spec.AnyTemplate(&SchemaTemplate::is_guessed)) look_at(spec.ScratchName());
  for (uint64_t schema = 0; schema < std::min(spec.schemas(), kMostSchemasLookedAt); ++schema)
    look_at(spec.SchemaName(schema));
  look_at(spec.SchemaName(spec.schemas() - 1));
  return scopes;
}

std::string GrantAdvice(const Strings& privileges, const std::set<std::string>& scopes,
                        std::string_view account) {
  std::string advice = "An administrator can run:";
  for (const std::string& scope : scopes)
    advice += fmt::format("\n    GRANT {} ON {} TO {};", Join(privileges, ", "), scope, account);
  return advice;
}

using Weight = Problem::Weight;

class Inspection {
 public:
  Inspection(Connection& connection, const ServerInfo& server, const Intent& intent)
      : connection_(connection), server_(server), intent_(intent) {}

  std::vector<Problem> Run() {
    if (const auto grants = spec_.tables > 0 ? ReadGrants(connection_, server_) : std::nullopt)
      CheckPrivileges(*grants);
    if (const auto& obstacle = intent_.obstacle_to_users_sql)
      Add(Weight::kObstacle, "{}", *obstacle);
    CheckLock();
    CheckConnections();
    CheckDescriptors();
    CheckQueryCache();
    if (writes()) CheckReadOnly();
    if (writes()) CheckReplicas();
    if (creates()) {
      Extend(problems_, FindMismatches(server_.dialect, spec_));
      CheckEngine();
      CheckLayout();
      CheckPrimaryKey();
      CheckSpace();
    }
    return problems_;
  }

 private:
  bool creates() const { return intent_.creates(); }
  bool writes() const {
    const auto beyond_reading = [](const std::string& privilege) {
      // A dump needs the last three to read definitions.
      return !IsOneOf(privilege, {"SELECT", "SHOW VIEW", "TRIGGER", "EVENT"});
    };
    return creates() || intent_.drops || intent_.changes_tables ||
           std::ranges::any_of(intent_.privileges, beyond_reading);
  }

  template <typename... Args>
  void Add(Weight weight, fmt::format_string<Args...> format, Args&&... args) {
    problems_.push_back({weight, fmt::format(format, std::forward<Args>(args)...)});
  }

  // What the account lacks, each with the statements that would grant it.
  void CheckPrivileges(const Grants& grants) {
    const auto [user, host] = Account::Of(connection_);
    const std::string account = QuoteText(user) + "@" + QuoteText(host);

    // The advice lists all that is needed, since a new grant takes the place of a wider one.
    const Strings needed = NeededOnSchemas(intent_, server_.dialect);
    if (std::set<std::string> scopes = ScopesThatLack(needed, grants, spec_); !scopes.empty()) {
      const bool has_wildcards = grants.rule() != GrantRule::kNoWildcardsAtAll;
      if (constexpr size_t kMostListed = 12; !has_wildcards && scopes.size() > kMostListed)
        scopes = {"*.*"};
      Add(intent_.drops ? Weight::kObstacle : Weight::kRisk, "the account lacks privileges{}. {}",
          has_wildcards ? "" : ", and with partial_revokes=ON a grant has no wildcards",
          GrantAdvice(needed, scopes, account));
    }
    const bool tablespaces = spec_.layout == Layout::kGeneral &&
                             server_.dialect.Supports(spec_.layout) && (creates() || intent_.drops);
    if (tablespaces && !(grants.HasGlobal("CREATE TABLESPACE") && grants.HasGlobal("PROCESS")))
      Add(Weight::kRisk, "the general layout needs global privileges. {}",
          GrantAdvice({"CREATE TABLESPACE", "PROCESS"}, {"*.*"}, account));
    // With SUPER it reaches beyond the catalog, and must make another account for a user's SQL.
    if (intent_.adds_triggers && settings_.IsOn("log_bin") &&
        !settings_.IsOn("log_bin_trust_function_creators") && !grants.HasGlobal("SUPER"))
      Add(Weight::kRisk,
          "with a binary log, a trigger needs log_bin_trust_function_creators=ON or SUPER (error "
          "1419). {}",
          spec_.has_users_sql()
              ? "Set that, or use an account with SUPER that can also create accounts"
              : GrantAdvice({"SUPER"}, {"*.*"}, account));
  }

  void CheckLock() {
    if (!intent_.unlocked) return;
    Add(Weight::kRisk,
        "the server denies GET_LOCK, so nothing keeps another mtbench off catalog '{}' or the "
        "settings that this one changes; make sure that none runs",
        spec_.prefix);
  }

  void CheckConnections() {
    const uint64_t limit = settings_["max_connections"];
    uint64_t free = AwaitFreeConnections(connection_, limit, intent_.connections);
    const uint64_t per_user = connection_.Number("SELECT @@max_user_connections");
    if (per_user != 0) free = std::min(free, per_user - 1);
    if (limit != 0 && intent_.connections > free)
      Add(Weight::kRisk,
          "{} connections are needed and only {} are free; use fewer --threads or --connections, "
          "or raise {}",
          intent_.connections, free,
          per_user != 0 && free == per_user - 1 ? "max_user_connections" : "max_connections");
  }

  // A server that lacks descriptors shrinks its table cache to exactly what they allow.
  void CheckDescriptors() {
    const uint64_t descriptors = settings_["open_files_limit"];
    const uint64_t cache = settings_["table_open_cache"];
    const uint64_t connections = settings_["max_connections"];
    if (server_.dialect.LooksShrunk(cache, descriptors, connections))
      Add(Weight::kCaveat,
          "table_open_cache is {}, all that an open_files_limit of {} allows; if you asked for "
          "more, raise the server's descriptor limit (ulimit -n, LimitNOFILE)",
          cache, descriptors);
  }

  void CheckQueryCache() {
    const bool is_bypassed = server_.dialect.sessions_bypass_query_cache() && !intent_.has_proxy;
    if (!is_bypassed && settings_.Text("query_cache_type") == "ON")
      Add(Weight::kRisk,
          "the query cache would answer selects without opening a table; set query_cache_type=OFF");
  }

  void CheckReadOnly() {
    for (const char* setting : {"innodb_read_only", "super_read_only", "read_only"}) {
      if (!settings_.IsOn(setting)) continue;
      // An administrator can write past plain read_only, but it usually marks a replica.
      Add(setting == std::string_view("read_only") ? Weight::kRisk : Weight::kObstacle,
          "the server has {}=ON, and this run writes; use a server that takes writes, or a mode "
          "that only reads an existing catalog",
          setting);
      return;
    }
  }

  void CheckReplicas() {
    const std::string tables = FormatCount(creates() ? intent_.tables_to_create : spec_.tables);
    for (const std::string& followers : DescribeFollowers(connection_, server_))
      Add(Weight::kRisk, "{} would replay the {} {} tables; {}", followers,
          creates() || intent_.drops ? "DDL of" : "changes to", tables,
          intent_.has_proxy ? "make sure that they serve nobody else"
                            : "detach them, or use another server");
  }

  void CheckEngine() {
    Strings engines;
    for (const auto& row : connection_.Rows("SHOW ENGINES")) {
      if (row[1] != "YES" && row[1] != "DEFAULT") continue;
      if (EqualsIgnoreCase(row[0], spec_.engine)) return;
      engines.push_back(row[0]);
    }
    Add(Weight::kObstacle, "the server has no engine '{}'; it has {}", spec_.engine,
        Join(engines, ", "));
  }

  void CheckLayout() {
    if (!spec_.is_innodb() || !server_.dialect.Supports(spec_.layout)) return;
    if (!server_.dialect.obeys_tablespace_clause() && !intent_.may_set_globals &&
        settings_.IsOn("innodb_file_per_table") != (spec_.layout == Layout::kFile))
      Add(Weight::kObstacle,
          "the {} layout needs innodb_file_per_table={} on this server; add --allow-set-global to "
          "let mtbench set it for the run",
          kLayouts.Name(spec_.layout), spec_.layout == Layout::kFile ? "ON" : "OFF");
  }

  void CheckPrimaryKey() {
    // A tenant's script has been tried on this server, and its tables are as that made them.
    const auto lacks_key = [](const SchemaTemplate& each) {
      return each.is_series && !each.tables[0].has_primary_key;
    };
    if (!spec_.AnyTemplate(lacks_key)) return;
    if (settings_.IsOn("sql_generate_invisible_primary_key") &&
        connection_.Value("SELECT @@SESSION.sql_generate_invisible_primary_key") == "1")
      Add(Weight::kRisk,
          "the server would add a primary key to shape '{}'; use --shape int-pk, or grant "
          "SESSION_VARIABLES_ADMIN so that mtbench can turn that off",
          spec_.shape());
    for (const char* setting : {"sql_require_primary_key", "innodb_force_primary_key"}) {
      if (settings_.IsOn(setting))
        Add(Weight::kRisk,
            "the server has {}=ON, and shape '{}' has no primary key; use --shape int-pk or sbtest",
            setting, spec_.shape());
    }
    if (IsOneOf(settings_.Text("pxc_strict_mode").value_or(""), {"ENFORCING", "MASTER"}))
      Add(Weight::kRisk,
          "pxc_strict_mode denies writes to shape '{}', which has no primary key; use --shape "
          "int-pk",
          spec_.shape());
  }

  void CheckSpace() {
    if (!intent_.usable_disk) return;
    Storage storage = Storage::Of(server_);
    storage.second_server = intent_.second_server;
    if (const auto lack = ExplainLackOfSpace(spec_, intent_.tables_to_create, storage,
                                             *intent_.usable_disk, {.layout = intent_.new_catalog}))
      Add(Weight::kRisk, "{}", *lack);
  }

  Connection& connection_;
  const ServerInfo& server_;
  const NamedValues& settings_ = server_.settings;
  const Intent& intent_;
  const CatalogSpec& spec_ = intent_.spec;
  std::vector<Problem> problems_;
};

}  // namespace

std::vector<Problem> FindMismatches(const Dialect& dialect, const CatalogSpec& spec) {
  constexpr uint64_t kMostTablesForRestart = 8000;
  const std::string layout = kLayouts.Name(spec.layout);
  std::vector<Problem> problems;
  if (!spec.is_innodb() && spec.layout != Layout::kFile) {
    problems.push_back(
        {Weight::kObstacle,
         fmt::format("the {} layout is InnoDB's; use --layout file with {}", layout, spec.engine)});
  } else if (!dialect.Supports(spec.layout)) {
    problems.push_back(
        {Weight::kObstacle, fmt::format("{} has no {} tablespaces; use --layout file or system",
                                        dialect.Series(), layout)});
  }
  constexpr size_t kLongestAccount = 32;
  if (spec.accounts && spec.SchemaName(spec.schemas() - 1).size() > kLongestAccount)
    problems.push_back({Weight::kObstacle,
                        fmt::format("an account's name has at most {} characters; shorten --prefix",
                                    kLongestAccount)});
  if (dialect.crashes_at_start_with_many_tables() && spec.tables > kMostTablesForRestart)
    problems.push_back(
        {Weight::kRisk, fmt::format("{} may crash at its next start once it has more than about {} "
                                    "tables (MySQL bug 115517); upgrade it, or use fewer --tables",
                                    dialect.Name(), FormatCount(kMostTablesForRestart))});
  return problems;
}

Strings Judge(const std::vector<Problem>& problems, bool force) {
  Strings refused;
  Strings warnings;
  for (const auto& [weight, text] : problems) {
    if (weight == Weight::kCaveat || (weight == Weight::kRisk && force)) {
      warnings.push_back(text);
    } else {
      refused.push_back(
          weight == Weight::kRisk ? text + "\n    (--force goes ahead in spite of this)" : text);
    }
  }
  if (refused.size() == 1) throw Refusal("{}", refused.front());
  if (!refused.empty())
    throw Refusal("{} things stand in the way:\n  - {}", refused.size(), Join(refused, "\n  - "));
  return warnings;
}

std::vector<Problem> FindProblems(Connection& connection, const ServerInfo& server,
                                  const Intent& intent) {
  return Inspection(connection, server, intent).Run();
}

}  // namespace mtbench
