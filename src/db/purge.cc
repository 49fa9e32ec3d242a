#include "mtbench/db/purge.h"

#include "mtbench/base/text.h"
#include "mtbench/db/server_error.h"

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
    // done. MariaDB's word is no help: it also calls the pauses between its batches idle.
    return HasLongHistory(connection) && (dialect.is_mariadb() || !ReportsIdlePurge(connection));
  } catch (const ServerError&) {
    return false;
  }
}

}  // namespace mtbench
