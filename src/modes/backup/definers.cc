#include "modes/backup/definers.h"

#include <random>
#include <set>

#include "mtbench/db/grants.h"

namespace mtbench {
namespace {

void RenameAdministrator(Connection& admin) {
  Endpoint renamed = admin.endpoint();
  renamed.user = fmt::format("mtbench_{:08x}", std::random_device()());
  admin.Execute(
      fmt::format("RENAME USER {}@localhost TO {}@localhost", admin.endpoint().user, renamed.user));
  admin.Open(renamed);
}

// Gives its name as SQL.
std::string CreateDefiner(Connection& admin, const std::string& definer) {
  const size_t at = definer.rfind('@');
  std::string user = QuoteText(definer.substr(0, at));
  // MariaDB's roles can define objects too.
  if (at == std::string::npos || at + 1 == definer.size()) {
    admin.Execute("CREATE ROLE " + user);
    return user;
  }
  const std::string account = user + "@" + QuoteText(definer.substr(at + 1));
  // An installer makes further administrators, such as root@127.0.0.1.
  admin.Execute("DROP USER IF EXISTS " + account);
  admin.Execute("CREATE USER " + account);
  return account;
}

}  // namespace

void ProvideDefiners(Node& empty, const CatalogContents& contents, const std::string& prefix) {
  std::set<std::string> definers;
  for (const std::optional<SchemaContents>& schema : contents) {
    if (schema) definers.insert(schema->definers.begin(), schema->definers.end());
  }
  if (definers.empty()) return;
  Connection& admin = empty.admin();
  RenameAdministrator(admin);
  const std::string schemas = QuoteName(AsPattern(prefix + "_") + "%");
  for (const std::string& definer : definers)
    admin.Execute(fmt::format("GRANT ALL ON {}.* TO {}", schemas, CreateDefiner(admin, definer)));
}

}  // namespace mtbench
