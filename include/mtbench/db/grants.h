#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "mtbench/db/server_info.h"

namespace mtbench {

// The privileges of the current account, from the lines of SHOW GRANTS. A plain value.
// Where those leave open which grant applies, it takes the hopeful view: this is for advice, and
// whatever guards data must ask the server.
class Grants {
 public:
  Grants(const std::vector<std::string>& lines, GrantRule rule);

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
    std::vector<std::string> privileges{};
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

// Of the lines of SHOW GRANTS: the roles that they give, as SET ROLE takes them; and those grants,
// without passwords, that let an account change or read something outside the catalog with this
// prefix. A pattern that covers the catalog passes, whatever else it may match.
std::vector<std::string> RolesIn(const std::vector<std::string>& lines);
std::vector<std::string> GrantsBeyond(const std::vector<std::string>& lines,
                                      const std::string& prefix);

// Both give nothing if the server checks no privileges.
std::optional<std::vector<std::string>> ShowGrants(Connection& connection);
std::optional<Grants> ReadGrants(Connection& connection, const ServerInfo& server);

}  // namespace mtbench
