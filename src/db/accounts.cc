#include "mtbench/db/accounts.h"

#include <fnmatch.h>

#include <random>

#include "mtbench/sql/script.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

// A pattern as in LIKE, taken apart.
struct Wildcards {
  explicit Wildcards(std::string_view pattern) {
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == '%' || pattern[i] == '_') {
        first = std::min(first, i);
        ++(pattern[i] == '%' ? percents : underscores);
        glob += pattern[i] == '%' ? '*' : '?';
        continue;
      }
      if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
      ++literals;
      glob += {'\\', pattern[i]};
    }
  }

  std::string glob;  // The same for fnmatch.
  size_t first = std::string_view::npos;
  size_t literals = 0;
  size_t percents = 0;
  size_t underscores = 0;
};

// All but those that only let an account watch the server, or set up its own session.
std::string HarmfulOf(std::string_view global_privileges) {
  Strings harmful;
  for (const std::string& privilege : Split(global_privileges, ',')) {
    if (!IsOneOf(Trim(privilege), {"USAGE", "PROCESS", "REPLICATION CLIENT", "BINLOG MONITOR",
                                   "SLAVE MONITOR", "SESSION_VARIABLES_ADMIN"}))
      harmful.emplace_back(Trim(privilege));
  }
  return Join(harmful, ", ");
}

// `on` and `to` are the places of those words.
bool StaysWithin(const Statement& grant, size_t on, size_t to, const std::string& prefix) {
  if (grant.Has({"OPTION"}, to)) return false;
  if (on > to) return true;                  // A role, whose privileges have lines of their own.
  if (!grant[to - 2].Is(".")) return false;  // A proxy.
  if (grant[to - 3].Is("*")) return HarmfulOf(grant.Text(1, on)).empty();
  const std::string schema = grant[to - 3].Unquoted();
  const std::string name = ReplaceAll(schema, "\\", "");
  return name == prefix || name.starts_with(prefix + "_") || MatchesPattern(schema, prefix + "_0");
}

// Those that the lines of SHOW GRANTS give, as SET ROLE takes them.
Strings RolesIn(const Strings& lines) {
  Strings roles;
  for (const std::string& line : lines) {
    const Statement grant(line);
    const size_t end = grant.Find(0, {"ON", "TO"});
    if (grant[0].Is("GRANT") && grant[end].Is("TO")) roles.emplace_back(grant.Text(1, end));
  }
  return roles;
}

// Nothing if the server checks no privileges.
std::optional<Strings> ShowGrants(Connection& connection) {
  Strings lines;
  const auto add = [&](Connection::Row row) { lines.emplace_back(row[0]); };
  if (connection.ForEachRowUnless({ErrorKind::kNoGrantTables}, "SHOW GRANTS", add)) return lines;
  return std::nullopt;
}

// The server lists every schema in which an account has a privilege, wherever that comes from.
void AddReach(Connection& session, const std::string& prefix,
              const std::function<bool(std::string_view)>& within, std::set<std::string>& reach) {
  for (const std::string& grant : GrantsBeyond(ShowGrants(session).value(), prefix))
    reach.insert(grant);
  if (!reach.empty()) return;
  session.ForEachRow("SHOW DATABASES", [&](Connection::Row row) {
    if (!within(row[0]) && !IsOpenToAll(row[0])) reach.insert(fmt::format("schema {}", row[0]));
  });
}

// Rows of mysql.db without a user open these to all, show in no account's grants, and outlast the
// schema `test`. An account that they do not apply to is denied, and not told that there is none.
bool MayMakeTestSchemas(Connection& session) {
  constexpr unsigned kUnknownDatabase = 1049;
  return session.Send("SHOW CREATE DATABASE test_mtbench_none").error == kUnknownDatabase;
}

}  // namespace

Grants::Grants(const Strings& lines, GrantRule rule) : rule_(rule) {
  for (const std::string& line : lines) {
    const size_t verb_end = line.find(' ');
    const size_t on = line.find(" ON ");
    const size_t scope_end = line.find(".* ", on);
    has_roles_ = has_roles_ || on == std::string::npos;
    if (scope_end == std::string::npos) continue;  // A role, a proxy, a table or a routine.

    Entry entry{.revokes = line.starts_with("REVOKE")};
    for (const std::string& privilege : Split(line.substr(verb_end, on - verb_end), ','))
      entry.privileges.emplace_back(Trim(privilege));
    const std::string scope = line.substr(on + 4, scope_end - on - 4);
    if (scope.size() > 2) entry.pattern = scope.substr(1, scope.size() - 2);
    entry.grantee = ReplaceAll(line.substr(scope_end), " WITH GRANT OPTION", "");
    entries_.push_back(std::move(entry));
  }
}

bool Grants::HasGlobal(std::string_view privilege) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.pattern.empty() && entry.Names(privilege);
  });
}

bool Grants::HasOnSchema(std::string_view privilege, std::string_view schema) const {
  bool granted = HasGlobal(privilege);
  for (const Entry& entry : entries_) {
    if (!entry.Names(privilege) || !Applies(entry, schema)) continue;
    if (entry.revokes) return false;
    granted = true;
  }
  return granted;
}

std::string Grants::PatternFor(std::string_view schema, std::string_view proposed) const {
  for (const Entry& entry : entries_) {
    if (Applies(entry, schema) && RankOf(entry.pattern) >= RankOf(proposed)) return entry.pattern;
  }
  return std::string(proposed);
}

std::set<std::string> Grants::Patterns() const {
  std::set<std::string> patterns;
  for (const Entry& entry : entries_) {
    if (!entry.pattern.empty() && !entry.revokes) patterns.insert(entry.pattern);
  }
  return patterns;
}

bool Grants::Entry::Names(std::string_view privilege) const {
  return Includes(privileges, privilege) || Includes(privileges, "ALL PRIVILEGES");
}

Grants::Rank Grants::RankOf(std::string_view pattern) const {
  const Wildcards parts(pattern);
  if (rule_ == GrantRule::kFewestMatches)
    return {parts.percents == 0, parts.literals, parts.underscores};
  return {pattern != "%", parts.first, 0};
}

bool Grants::Matches(const Entry& entry, std::string_view schema) const {
  if (rule_ == GrantRule::kNoWildcardsAtAll) return entry.pattern == schema;
  return MatchesPattern(entry.pattern, schema);
}

// One grant applies for the account, and one for each role. MySQL shows the roles' as its own.
bool Grants::Applies(const Entry& entry, std::string_view schema) const {
  if (!Matches(entry, schema)) return false;
  if (has_roles_ && rule_ != GrantRule::kFewestMatches) return true;
  return std::ranges::none_of(entries_, [&](const Entry& rival) {
    return rival.grantee == entry.grantee && Matches(rival, schema) &&
           RankOf(rival.pattern) > RankOf(entry.pattern);
  });
}

std::string AsPattern(std::string_view name) { return ReplaceAll(name, "_", "\\_"); }

bool MatchesPattern(std::string_view pattern, std::string_view schema) {
  return fnmatch(Wildcards(pattern).glob.c_str(), std::string(schema).c_str(), 0) == 0;
}

Strings GrantsBeyond(const Strings& lines, const std::string& prefix) {
  constexpr size_t kLongestList = 60;
  Strings beyond;
  for (const std::string& line : lines) {
    const Statement grant(line);
    const size_t on = grant.Find(0, {"ON"});
    const size_t to = grant.Find(0, {"TO"});
    if (!grant[0].Is("GRANT") || StaysWithin(grant, on, to, prefix)) continue;
    std::string what = HarmfulOf(grant.Text(1, std::min(on, to)));
    if (what.empty()) what = "USAGE";
    beyond.push_back(fmt::format("{}{} {}{}", what.substr(0, kLongestList),
                                 what.size() > kLongestList ? "..." : "",
                                 grant.Text(std::min(on, to), to + 2),
                                 grant.Has({"OPTION"}, to) ? ", with the right to grant it" : ""));
  }
  return beyond;
}

std::optional<Grants> ReadGrants(Connection& connection, const ServerInfo& server) {
  const auto lines = ShowGrants(connection);
  if (!lines) return std::nullopt;
  const bool has_wildcards = !server.settings.IsOn("partial_revokes");
  return Grants(*lines, has_wildcards ? server.dialect.grant_rule() : GrantRule::kNoWildcardsAtAll);
}

Account Account::Of(Connection& session) {
  const std::string both = session.Value("SELECT CURRENT_USER()").value_or("@");
  const size_t at = both.rfind('@');
  return {both.substr(0, at), both.substr(at + 1)};
}

std::string Account::Sql() const { return QuoteName(user) + "@" + QuoteName(host); }

std::string RandomPassword() {
  std::random_device entropy;
  return fmt::format("Aa1-{:08x}{:08x}{:08x}", entropy(), entropy(), entropy());
}

Strings FindReachBeyond(Connection& session, const std::string& prefix,
                        const std::function<bool(std::string_view)>& within) {
  const std::optional<Strings> grants = ShowGrants(session);
  if (!grants) return {"everything, since the server runs with --skip-grant-tables"};
  std::set<std::string> reach;
  AddReach(session, prefix, within, reach);
  for (const std::string& roles : RolesIn(*grants)) {
    Connection in_role(session.endpoint());
    if (in_role.Send("SET ROLE " + roles).error == 0) AddReach(in_role, prefix, within, reach);
  }
  if (reach.empty() && prefix != "test" && MayMakeTestSchemas(session))
    reach.insert("the schemas test\\_%, by rows of mysql.db that name no user");
  return {reach.begin(), reach.end()};
}

}  // namespace mtbench
