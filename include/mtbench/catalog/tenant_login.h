#pragma once

#include "mtbench/catalog/manifest.h"
#include "mtbench/db/accounts.h"

namespace mtbench {

// Whose SQL a connection is for.
enum class Login {
  kAdmin,      // mtbench's own, on the account that it was given.
  kTenant,     // A user's.
  kOfCatalog,  // That which makes and fills the catalog's tables, so it depends on the catalog.
};

// The login for all SQL that a user wrote, which the server lets reach only a catalog's schemas and
// its draft. That is the given account if it is already so confined. Otherwise it is a temporary
// one, which is recorded beside the manifest before it is made. Its password is new in each run,
// and is stored nowhere. Borrows all; not thread-safe.
class TenantLogin {
 public:
  TenantLogin(Connection& admin, const ServerInfo& server, const Manifest& manifest,
              std::string prefix)
      : admin_(admin), server_(server), manifest_(manifest), prefix_(std::move(prefix)) {}

  // Why a catalog of so many schemas can have none, and how to mend that. Changes nothing.
  std::optional<std::string> FindObstacle(uint64_t schemas);

  // For a catalog of so many schemas. The manifest's schema must exist. Throws Refusal.
  Endpoint Provide(uint64_t schemas);

  // Drops the temporary accounts and their record, which stays if one of them does. Gives those
  // that the server did not let it drop.
  std::vector<Account> Remove();

 private:
  std::vector<std::string> ReachOf(Connection& session, uint64_t schemas, bool with_manifest) const;
  std::string AdviceOnAccounts() const;
  std::vector<Account> Recorded();
  void MakeAccount();
  void GrantSchemas(uint64_t schemas);
  Endpoint Temporary() const;

  Connection& admin_;
  const ServerInfo& server_;
  const Manifest& manifest_;
  std::string prefix_;
  bool admin_is_confined_ = false;  // As far as is known.
  std::optional<Account> account_;  // The temporary one, once it has `password_`.
  std::string password_;
  std::optional<uint64_t> granted_;  // For how many schemas.
};

// Patterns for GRANT that match the schemas <prefix>_0 up to the one before `schemas`, no higher
// one, and none of `strangers`. They are few, since a server goes through all grants in turn.
std::set<std::string> PatternsOfSchemas(const std::string& prefix, uint64_t schemas,
                                        const std::vector<std::string>& strangers);

}  // namespace mtbench
