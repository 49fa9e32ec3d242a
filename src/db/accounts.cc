#include "mtbench/db/accounts.h"

#include <random>
#include <set>

#include "mtbench/db/grants.h"
#include "mtbench/sql/adaptation.h"

namespace mtbench {
namespace {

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

std::vector<std::string> FindReachBeyond(Connection& session, const std::string& prefix,
                                         const std::function<bool(std::string_view)>& within) {
  const std::optional<std::vector<std::string>> grants = ShowGrants(session);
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
