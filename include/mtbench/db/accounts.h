#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mtbench/db/connection.h"

namespace mtbench {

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
std::vector<std::string> FindReachBeyond(Connection& session, const std::string& prefix,
                                         const std::function<bool(std::string_view)>& within);

}  // namespace mtbench
