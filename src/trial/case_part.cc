#include "mtbench/trial/case_part.h"

namespace mtbench {

void Needs::Add(const Needs& more) {
  effect = std::max(effect, more.effect);
  Extend(privileges, more.privileges);
  users_sql = users_sql || more.users_sql;
  trusts_mark = trusts_mark && more.trusts_mark;
  restarts = restarts || more.restarts;
  second_server = second_server || more.second_server;
  server_tools = server_tools || more.server_tools;
  spare_connections += more.spare_connections;
  least_tables = std::max(least_tables, more.least_tables);
  least_tenants = std::max(least_tenants, more.least_tenants);
  effort = {effort.time + more.effort.time, effort.per_table + more.effort.per_table,
            effort.creates + more.effort.creates, effort.starts + more.effort.starts};
}

Strings NamesOf(const Operations& operations) {
  return Map(operations, [&](const auto& operation) { return operation->name(); });
}

bool AnyLastingChange(const Operations& operations) {
  return std::ranges::any_of(
      operations, [](const auto& each) { return each->needs().effect == Effect::kLastingChange; });
}

}  // namespace mtbench
