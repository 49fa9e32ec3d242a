#pragma once

#include <set>
#include <tuple>

#include "mtbench/db/server_info.h"

namespace mtbench {

// The privileges of the current account, from the lines of SHOW GRANTS. A plain value.
// Where those leave open which grant applies, it takes the hopeful view: this is for advice, and
// whatever guards data must ask the server.
class Grants {
 public:
  Grants(const Strings& lines, GrantRule rule);

  // Privileges are named as in GRANT. Grants on single tables do not count.
  bool HasGlobal(std::string_view privilege) const;
  bool HasOnSchema(std::string_view privilege, std::string_view schema) const;

  // The pattern on which a GRANT takes effect for `schema`: `proposed`, unless the account has a
  // grant that would win over that.
  std::string PatternFor(std::string_view schema, std::string_view proposed) const;

  // The schemas, or patterns of them, that have a grant of their own.
  std::set<std::string> Patterns() const;

  GrantRule rule() const { return rule_; }

 private:
  using Rank = std::tuple<bool, size_t, size_t>;  // The highest wins.

  struct Entry {
    bool Names(std::string_view privilege) const;

    bool revokes = false;
    Strings privileges{};
    std::string pattern{};  // Empty for *.*
    std::string grantee{};
  };

  Rank RankOf(std::string_view pattern) const;
  bool Matches(const Entry& entry, std::string_view schema) const;
  bool Applies(const Entry& entry, std::string_view schema) const;

  GrantRule rule_;
  std::vector<Entry> entries_;
  bool has_roles_ = false;
};

// A name as a part of such a pattern as GRANT and LIKE take, in which its underscores are plain.
std::string AsPattern(std::string_view name);
// Whether a pattern matches the name of a schema.
bool MatchesPattern(std::string_view pattern, std::string_view schema);
// Those of the `lines` of SHOW GRANTS that reach beyond the schemas of `prefix`, in words and
// without passwords. A pattern that covers the catalog passes, whatever else it may match.
Strings GrantsBeyond(const Strings& lines, const std::string& prefix);
// Nothing if the server checks no privileges.
std::optional<Grants> ReadGrants(Connection& connection, const ServerInfo& server);

struct Account {
  // The one whose privileges the session has.
  static Account Of(Connection& session);

  std::string Sql() const;  // `user`@`host`

  std::string user;
  std::string host;
};

// Of 28 characters, which a replica and any plugin that judges passwords accept.
std::string RandomPassword();

// What the session's account can reach besides the schemas that are `within`, in words: by its own
// grants, by any role that it could take, and by what the server grants to all. `prefix` starts
// the name of each of those schemas. Changes nothing.
Strings FindReachBeyond(Connection& session, const std::string& prefix,
                        const std::function<bool(std::string_view)>& within);

}  // namespace mtbench
