#include "modes/backup/global_lock.h"

#include "mtbench/observe/peak_memory.h"
#include "mtbench/steps/impact.h"

namespace mtbench {
namespace {

constexpr Metric kTablesOpen{"open_tables", Unit::kCount, Better::kNeither, "tables open before"};

constexpr FindingKind kLockTaken{
    "global_lock", "Lock",
    "FLUSH TABLES WITH READ LOCK, with {tables} tables open, and UNLOCK TABLES at once"};
constexpr FindingKind kLockTook{
    "global_lock", "", "FLUSH TABLES WITH READ LOCK took {time}, with {tables} tables open."};

}  // namespace

void MeasureGlobalLock(Trial& trial) {
  Activity lock = Once("lock", [](Client& client) {
    client.Run(kGlobalLockSql);
    client.Run("UNLOCK TABLES");
  });
  lock.clients = std::make_shared<Clients>();
  lock.clients->emplace_back(trial.node().endpoint(), Connection::Batching::kOff);

  Phase phase{.name = "lock",
              .title = "Taking the global read lock",
              .lead = lock,
              .observers = {std::make_shared<PeakMemory>(trial.node().local())},
              .is_profiled = false};  // It is over too soon.
  AddBystander(trial, phase, Bystander::kWriter);
  const uint64_t open = ReadGlobalStatus(trial.node().admin()).Number("Open_tables").value_or(0);
  phase.figures.Set(kTablesOpen, open);

  Result& result = trial.Measure(phase);
  result.judged_by = &metric::kWallTime;
  result.findings.insert(result.findings.begin(), {kLockTaken, {{"tables", as::Count(open)}}});
}

void ConcludeGlobalLock(const Row& row, Conclusions& conclusions) {
  if (const std::optional<double> open = row.Typical(kTablesOpen)) {
    conclusions.AddHeadline(row,
                            {kLockTook,
                             {{"time", as::Micros(row.Typical(metric::kWallTime).value())},
                              {"tables", as::Count(*open)}}},
                            metric::kWallTime);
  }
}

}  // namespace mtbench
