#include "mtbench/observe/observers.h"

namespace mtbench {
namespace {

constexpr Metric kRowsExamined{"rows_examined_per_op", kNumber, kLower, "rows examined/op"};

// Of the clients' own statements: those within a program are in its CALL, and a look at the status
// or a DO is mtbench's.
std::optional<uint64_t> SumOfStatements(Connection& admin, std::string_view summary,
                                        std::string_view condition) {
  std::optional<uint64_t> sum;
  admin.ForEachRowUnless(
      {},
      fmt::format("SELECT SUM(sum_rows_examined) FROM "
                  "performance_schema.events_statements_summary_{}_by_event_name "
                  "WHERE {} AND count_star>0 AND event_name NOT LIKE 'statement/sp/%' AND "
                  "event_name NOT IN ('statement/sql/show_status', 'statement/sql/do')",
                  summary, condition),
      [&](Connection::Row row) { sum = ParseNumber<uint64_t>(row[0]); });
  return sum;
}

std::optional<uint64_t> RowsRead(Connection& session, std::string_view scope) {
  const NamedValues status(session, fmt::format("SHOW {} STATUS LIKE 'Rows%read'", scope));
  const std::optional<uint64_t> of_tables = status.Number("Rows_read");
  return of_tables ? std::optional(*of_tables + status["Rows_tmp_read"]) : std::nullopt;
}

}  // namespace

std::optional<uint64_t> ExaminedRows::OfServer() {
  // Each of mtbench's own looks examines hundreds.
  const std::optional<uint64_t> own = OfSessions({&admin_});
  const std::optional<uint64_t> all =
      has_counters_ ? RowsRead(admin_, "GLOBAL") : SumOfStatements(admin_, "global", "TRUE");
  return all ? std::optional(Less(*all, own.value_or(0))) : std::nullopt;
}

std::optional<uint64_t> ExaminedRows::OfSessions(const std::vector<Connection*>& sessions) {
  if (has_counters_) {
    const auto each = Map(sessions, [](Connection* own) { return RowsRead(*own, "SESSION"); });
    if (Includes(each, std::optional<uint64_t>())) return std::nullopt;
    return SumOf(each, [](std::optional<uint64_t> rows) { return rows.value(); });
  }
  const std::string ids = Join(
      Map(sessions,
          [](Connection* session) {
            session->Execute("DO 0");  // The server counts a statement only after it has answered.
            return std::to_string(session->id());
          }),
      ",");
  if (std::exchange(session_ids_, ids) != ids) {
    threads_ = "0";
    admin_.ForEachRowUnless(
        {},
        fmt::format("SELECT thread_id FROM performance_schema.threads WHERE processlist_id IN ({})",
                    ids),
        [&](Connection::Row row) { threads_.append(",").append(row[0]); });
  }
  return SumOfStatements(admin_, "by_thread", fmt::format("thread_id IN ({})", threads_));
}

std::shared_ptr<Observer> ObserveExaminedRows(Server& server, Clients& clients,
                                              SessionCounters::Sessions sessions) {
  if (sessions == SessionCounters::Sessions::kAmongOperations) return Observe({});
  const auto read = [counter = std::make_shared<ExaminedRows>(server.admin(), server.dialect()),
                     &clients, sessions] {
    if (sessions == SessionCounters::Sessions::kOutOfReach) return counter->OfServer();
    std::vector<Connection*> connections;
    for (Client& client : clients) connections.push_back(&client.connection());
    return counter->OfSessions(connections);
  };
  const auto readings = std::make_shared<std::array<std::optional<uint64_t>, 2>>();
  const auto report = [=](Result& row) {
    if (const auto& [before, after] = *readings; before && after >= before)
      row.figures.Set(kRowsExamined, row.PerOperation(static_cast<double>(*after - *before)));
  };
  return Observe({.start = [=] { readings->front() = read(); },
                  .stop = [=] { readings->back() = read(); },
                  .report = report});
}

}  // namespace mtbench
