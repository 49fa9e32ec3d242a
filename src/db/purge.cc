#include "mtbench/db/purge.h"

namespace mtbench {
namespace {

bool HasLongHistory(Connection& connection) {
  constexpr uint64_t kShort = 50;
  const auto length = connection.Value(
      "SELECT count FROM information_schema.innodb_metrics WHERE name='trx_rseg_history_len'");
  return ParseNumber<uint64_t>(length.value_or("")) > kShort;
}

bool ReportsIdlePurge(Connection& connection) {
  bool idle = false;
  connection.ForEachRow("SHOW ENGINE INNODB STATUS", [&](Connection::Row row) {
    idle = Contains(row.back(), "state: running but idle");
  });
  return idle;
}

}  // namespace

bool IsPurging(Connection& connection, const Dialect& dialect) {
  try {
    // MySQL shortens the history only now and then, so it can stay long well after the work is
    // done.
    return HasLongHistory(connection) &&
           !(dialect.tells_when_purge_is_done() && ReportsIdlePurge(connection));
  } catch (const ServerError&) {
    return false;
  }
}

}  // namespace mtbench
