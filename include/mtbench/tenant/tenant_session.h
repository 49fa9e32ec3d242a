#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "mtbench/db/client.h"

namespace mtbench {

// Sends a user's SQL on a client that has the tenant login. With a binary log, a server lets only
// an administrator make or drop a trigger or a function. That runs none of its body, so the
// administrator does it then: in the session's schema, and with the tenant's account as definer.
// Borrows the client. For one thread.
class TenantSession {
 public:
  TenantSession(Client& client, Endpoint admin) : client_(client), admin_login_(std::move(admin)) {}

  // As those of Client. They allocate nothing, unless the statement fails.
  void Run(std::string_view sql) { RunUnless(std::nullopt, sql); }
  bool RunUnless(std::optional<ErrorKind> expected, std::string_view sql);

  Client& client() { return client_; }
  // For mtbench's own statements. It logs in when it is first needed.
  Client& admin();

 private:
  // Nothing if `sql` neither makes nor drops a trigger or a function.
  std::optional<std::string> ReadyAdminFor(std::string_view sql);

  Client& client_;
  Endpoint admin_login_;
  std::shared_ptr<Client> admin_;
};

}  // namespace mtbench
