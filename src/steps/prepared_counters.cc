#include "steps/prepared_counters.h"

namespace mtbench {
namespace {

constexpr Metric kPrepares{"prepares_per_op", Unit::kNumber, Better::kLower, "prepares/op"};
constexpr Metric kReprepares{"reprepares", Unit::kCount, Better::kLower, "re-prepares"};
constexpr Metric kPreparedCache{"prepared_cache", Unit::kCount, Better::kNeither,
                                "statements kept by a connection"};

constexpr FindingKind kPrepared{
    "prepared", "Prepared",
    "{prepares} statements for each transaction; a connection keeps {capacity}\n"
    "the server prepared {again} again, and gave up {failures} times (error 1615)"};

constexpr auto kFewPrepared =
    WarningKind("few_prepared",
                "each connection keeps {room} prepared statements, not {wanted}; that would take a "
                "max_prepared_stmt_count of {enough}");

}  // namespace

size_t RoomForPreparedStatements(Trial& trial, size_t wanted) {
  const uint64_t limit =
      trial.node().info().settings.Number("max_prepared_stmt_count").value_or(UINT32_MAX);
  const uint64_t taken =
      ReadGlobalStatus(trial.node().admin()).Number("Prepared_stmt_count").value_or(0);
  const size_t connections = trial.clients().size();
  const uint64_t room = (limit - std::min(limit, taken)) / 2 / connections;
  const uint64_t enough = taken + 2 * wanted * connections;
  if (room == 0) {
    throw Refusal(
        "the server's max_prepared_stmt_count of {} leaves no room for {} connections; raise it to "
        "{}, or leave --prepared out",
        limit, connections, enough);
  }
  if (room < wanted) {
    trial.recorder().Warn({kFewPrepared,
                           {{"room", std::to_string(room)},
                            {"wanted", std::to_string(wanted)},
                            {"enough", std::to_string(enough)}}});
  }
  return std::min<uint64_t>(wanted, room);
}

void PreparedCounters::Report(Result& result) {
  const double prepares =
      result.PerOperation(static_cast<double>(after_.prepared - before_.prepared));
  const std::optional<double> again = after_.status.RiseSince(before_.status, "Com_stmt_reprepare");
  const std::string code = std::to_string(kNeedsReprepare);
  const double failures = result.AllFigures().Find(metric::kErrorsByCode, code).value_or(0);
  result.figures.Set(kPrepares, prepares);
  result.figures.Set(kReprepares, again);
  result.figures.Set(kPreparedCache, capacity_);
  result.figures.Set(metric::kErrorsByCode, failures, {code});
  result.findings.push_back({kPrepared,
                             {{"prepares", as::Number(prepares)},
                              {"capacity", as::Count(capacity_)},
                              {"again", IfKnown(again, as::Count)},
                              {"failures", as::Count(failures)}}});
}

}  // namespace mtbench
