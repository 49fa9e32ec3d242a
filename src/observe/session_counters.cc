#include "mtbench/observe/session_counters.h"

namespace mtbench {

NamedValues SessionCounters::Read(std::string_view pattern) const {
  const std::string sql = fmt::format("SHOW {} STATUS LIKE {}",
                                      is_server_wide() ? "GLOBAL" : "SESSION", QuoteText(pattern));
  if (is_server_wide()) return {admin_, sql};
  NamedValues sum;
  for (Client& client : clients_) sum.Add({client.connection(), sql});
  return sum;
}

}  // namespace mtbench
