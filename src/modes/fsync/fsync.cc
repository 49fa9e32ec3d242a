#include "modes/all_modes.h"
#include "modes/fsync/sync_model.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/observe/sync_counters.h"
#include "mtbench/steps/removing.h"

namespace mtbench {
namespace {

constexpr FindingKind kNotTraced{"traced_syncs_unknown", "Traced syncs", "unknown: {reason}",
                                 Severity::kCaveat};

constexpr auto kLoadsNoRows =
    WarningKind("loads_no_rows", "--mode fsync only creates, so it loads no --tenant-rows");
constexpr auto kNoSyncSeen = WarningKind(
    "no_sync_seen", "the settings claim durability, but no sync was seen; this is no durable run");

std::optional<double> ProbeIn(const std::optional<fs::path>& data_folder) {
  const auto latency = data_folder ? ProbeSyncLatency(*data_folder) : std::nullopt;
  return latency ? std::optional(Micros(*latency)) : std::nullopt;
}

void RestartSandbox(Trial& trial, bool suppress_syncs) {
  Sandbox& sandbox = *trial.node().sandbox();
  sandbox.Stop();
  sandbox.set_suppresses_syncs(suppress_syncs);
  sandbox.Start();
  trial.topology().Reconnect();
  trial.OpenClients();
}

// Only the syncs go; every setting stays, so that the difference is theirs alone.
const Result& RunWithoutSyncs(Trial& trial) {
  AwaitPurge(trial);
  RestartSandbox(trial, true);
  const Result& result = MeasureCreation(trial, "unsynced", {});
  RemoveCatalog(trial);
  RestartSandbox(trial, false);
  return result;
}

class Fsync : public OneTrial {
 public:
  explicit Fsync(const Arguments& /*arguments*/) {}

  Needs needs() const override {
    return {.use = CatalogUse::kBorrows, .effort = {.per_table = 1, .starts = 2}};
  }

  void Check(const CatalogSpec& /*spec*/, const Prospect& prospect) const override {
    if (prospect.can_restart()) FindSyncSuppressor();
  }

  void Measure(Trial& trial) const override {
    if (trial.spec().rows > 0) trial.recorder().Warn(kLoadsNoRows);
    const Node& node = trial.node();
    SyncEvidence evidence{.probe_us = ProbeIn(node.local().data_folder)};
    const auto obstacle =
        node.local().pid ? SyncTrace::Obstacle() : "the server's process is not visible from here";
    const auto trace = obstacle ? nullptr : std::make_shared<SyncTrace>(*node.local().pid);
    Result& result = MeasureCreation(trial, "create", {}, trace ? Observers{trace} : Observers{});
    RemoveCatalog(trial);

    evidence.tables = static_cast<double>(result.measurement.operations);
    evidence.per_second = result.measurement.PerSecond();
    evidence.machine_busy = result.machine_busy();
    if (trace) {
      evidence.traced = trace->syncs();
    } else {
      result.findings.push_back({kNotTraced, {{"reason", *obstacle}}});
      evidence.counted_per_table = result.figures.Find(metric::kSyncs);
    }
    if (node.can_restart() && !node.suppresses_syncs()) {
      const Result& unsynced = RunWithoutSyncs(trial);
      evidence.unsynced_per_second = unsynced.measurement.PerSecond();
      evidence.machine_busy = evidence.machine_busy || unsynced.machine_busy();
    }

    const SyncVerdict verdict = JudgeSyncs(evidence);
    result.figures.SetAll(verdict.figures);
    for (const Finding& finding : verdict.findings) trial.recorder().Conclude(finding);
    const bool claims_durability =
        !node.suppresses_syncs() &&
        node.info().settings.Number("innodb_flush_log_at_trx_commit") == 1;
    if (claims_durability && result.figures.Find(metric::kSyncs) == 0) {
      result.doubts.emplace_back(kNoSyncSeen);
    }
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& server) const override {
    return {CreateTableSql(spec, server)};
  }
};

}  // namespace

Mode FsyncMode() {
  return {.name = "fsync",
          .summary = "Find out whether the disk's syncs limit CREATE TABLE",
          .default_threads = 1,
          .company = Company::kNone,
          .make = Make<Fsync>,
          .conclude_row = ConcludeSyncs};
}

}  // namespace mtbench
