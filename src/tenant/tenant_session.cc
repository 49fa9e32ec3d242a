#include "mtbench/tenant/tenant_session.h"

#include "mtbench/db/accounts.h"
#include "mtbench/sql/statement.h"

namespace mtbench {

bool TenantSession::RunUnless(std::optional<ErrorKind> expected, std::string_view sql) {
  constexpr unsigned kNeedsSuperWithBinaryLog = 1419;
  Client* sender = &client_;
  unsigned error = sender->connection().Send(sql).error;
  std::optional<std::string> for_admin;
  if (error == kNeedsSuperWithBinaryLog) for_admin = ReadyAdminFor(sql);
  if (for_admin) {
    sender = &admin();
    sql = *for_admin;
    error = sender->connection().Send(sql).error;
  }
  if (error == 0) return true;
  if (sender->connection().LastError(sql).kind() == expected) return false;
  sender->Recover(sql, error);
  return true;
}

Client& TenantSession::admin() {
  if (!admin_) admin_ = std::make_shared<Client>(admin_login_, Connection::Batching::kOff);
  return *admin_;
}

// The head is written anew. The server takes nothing after it for more than this one object.
std::optional<std::string> TenantSession::ReadyAdminFor(std::string_view sql) {
  const Statement statement(sql);
  const std::optional<Subject> subject = Subject::Of(statement);
  if (!subject || !statement[0].IsAny({"CREATE", "DROP"})) return std::nullopt;
  const auto& [kind, name] = subject->object;
  if (kind != ObjectKind::kTrigger && kind != ObjectKind::kFunction) return std::nullopt;

  Connection& session = client_.connection();
  const std::vector<std::string> state =
      session.Rows("SELECT DATABASE(), @@sql_mode, @@character_set_client, @@collation_connection")
          .at(0);
  const std::string& schema = state[0];
  if (subject->schema.value_or(schema) != schema)
    throw Failure("{}.{} is outside the tenant's schema; take it out", *subject->schema, name);

  std::string head = "DROP";
  if (statement[0].Is("CREATE")) {
    head = fmt::format("CREATE {}DEFINER={}", statement[1].Is("OR") ? "OR REPLACE " : "",
                       Account::Of(session).Sql());
  }
  admin().Run("USE " + QuoteName(schema));
  admin().Run(fmt::format("SET sql_mode={}, character_set_client={}, collation_connection={}",
                          QuoteText(state[1]), QuoteText(state[2]), QuoteText(state[3])));
  const char* condition = statement[0].Is("DROP") ? "IF EXISTS " : "IF NOT EXISTS ";
  return fmt::format("{} {} {}{}.{} {}", head, kObjectKinds.Name(kind),
                     statement[subject->name - 1].Is("EXISTS") ? condition : "", QuoteName(schema),
                     QuoteName(name), statement.Text(subject->name_end, statement.size()));
}

}  // namespace mtbench
