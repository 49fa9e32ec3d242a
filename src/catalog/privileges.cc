#include "catalog/privileges.h"

#include <algorithm>
#include <set>

namespace mtbench {
namespace {

using Names = std::vector<std::string>;

Names NeededOnSchemas(const Intent& intent, const Dialect& dialect) {
  Names needed = intent.privileges;
  const auto add_if = [&](bool applies, const Names& privileges) {
    for (const std::string& privilege : privileges) {
      if (applies && std::count(needed.begin(), needed.end(), privilege) == 0)
        needed.push_back(privilege);
    }
  };
  add_if(intent.creates(), {"SELECT", "INSERT", "UPDATE", "CREATE", "DROP"});
  add_if(intent.adds_triggers, {"TRIGGER"});
  for (const TenantClass& each : intent.spec.classes()) {
    const SchemaTemplate& contents = *each.contents;
    const bool has_routines =
        contents.Has(ObjectKind::kFunction) || contents.Has(ObjectKind::kProcedure);
    add_if(intent.drops && has_routines, {"ALTER ROUTINE"});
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

std::set<std::string> ScopesThatLack(const Names& needed, const Grants& grants,
                                     const CatalogSpec& spec) {
  std::set<std::string> scopes;
  const auto look_at = [&](const std::string& schema) {
    const auto held = [&](const std::string& name) { return grants.HasOnSchema(name, schema); };
    if (!std::all_of(needed.begin(), needed.end(), held))
      scopes.insert(ScopeFor(grants, spec, schema));
  };
  constexpr uint64_t kMostSchemasLookedAt = 10'000;
  look_at(spec.prefix);
  if (spec.AnyTemplate(&SchemaTemplate::is_sketch)) look_at(spec.DraftName());
  for (uint64_t schema = 0; schema < std::min(spec.schemas(), kMostSchemasLookedAt); ++schema)
    look_at(spec.SchemaName(schema));
  look_at(spec.SchemaName(spec.schemas() - 1));
  return scopes;
}

std::string GrantAdvice(const Names& privileges, const std::set<std::string>& scopes,
                        std::string_view account) {
  std::string advice = "An administrator can run:";
  for (const std::string& scope : scopes)
    advice += fmt::format("\n    GRANT {} ON {} TO {};", Join(privileges, ", "), scope, account);
  return advice;
}

}  // namespace

std::vector<Problem> FindMissingPrivileges(const Grants& grants, std::string_view current_user,
                                           const ServerInfo& server, const Intent& intent) {
  using enum Problem::Weight;
  const CatalogSpec& spec = intent.spec;
  const size_t at = current_user.rfind('@');
  const std::string account =
      QuoteText(current_user.substr(0, at)) + "@" + QuoteText(current_user.substr(at + 1));
  std::vector<Problem> problems;

  // The advice lists all that is needed, since a new grant takes the place of a wider one.
  const Names needed = NeededOnSchemas(intent, server.dialect);
  if (std::set<std::string> scopes = ScopesThatLack(needed, grants, spec); !scopes.empty()) {
    std::string cause = "the account lacks privileges";
    if (grants.rule() == GrantRule::kNoWildcardsAtAll) {
      cause += ", and with partial_revokes=ON a grant has no wildcards";
      if (constexpr size_t kMostListed = 12; scopes.size() > kMostListed) scopes = {"*.*"};
    }
    problems.push_back(
        {intent.drops ? kObstacle : kRisk, cause + ". " + GrantAdvice(needed, scopes, account)});
  }

  const bool tablespaces = spec.layout == Layout::kGeneral &&
                           server.dialect.Supports(spec.layout) &&
                           (intent.creates() || intent.drops);
  if (tablespaces && !(grants.HasGlobal("CREATE TABLESPACE") && grants.HasGlobal("PROCESS"))) {
    problems.push_back(
        {kRisk, "the general layout needs global privileges. " +
                    GrantAdvice({"CREATE TABLESPACE", "PROCESS"}, {"*.*"}, account)});
  }

  if (intent.adds_triggers && server.settings.IsOn("log_bin") &&
      !server.settings.IsOn("log_bin_trust_function_creators") && !grants.HasGlobal("SUPER")) {
    // With SUPER it reaches beyond the catalog, and must make another account for a user's SQL.
    const std::string advice =
        spec.has_users_sql()
            ? "Set that, or use an account with SUPER that can also create accounts"
            : GrantAdvice({"SUPER"}, {"*.*"}, account);
    problems.push_back({kRisk,
                        "with a binary log, a trigger needs log_bin_trust_function_creators=ON or "
                        "SUPER (error 1419). " +
                            advice});
  }
  return problems;
}

}  // namespace mtbench
