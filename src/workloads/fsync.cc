#include "mtbench/catalog/ddl.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/mode.h"
#include "mtbench/workloads/removal.h"
#include "mtbench/workloads/sync_model.h"

namespace mtbench {
namespace {

std::optional<double> ProbeIn(const std::optional<fs::path>& data_folder) {
  const auto latency = data_folder ? ProbeSyncLatency(*data_folder) : std::nullopt;
  return latency ? std::optional(Micros(*latency)) : std::nullopt;
}

void RestartSandbox(Bench& bench, bool suppress_syncs) {
  bench.sandbox()->Stop();
  bench.sandbox()->set_suppresses_syncs(suppress_syncs);
  bench.sandbox()->Start();
  bench.Reconnect();
}

// Only the syncs go; every setting stays, so that the difference is theirs alone.
const Result& RunWithoutSyncs(Bench& bench) {
  bench.Settle();
  RestartSandbox(bench, true);
  const Result& result = MeasureCreation(bench, "unsynced", {});
  RemoveCatalog(bench);
  RestartSandbox(bench, false);
  return result;
}

class Fsync : public Workload {
 public:
  explicit Fsync(const Arguments& /*arguments*/) {}

  void Check(Bench& bench) const override {
    if (bench.sandbox() != nullptr) FindSyncSuppressor();
  }

  void Run(Bench& bench) const override {
    SyncEvidence evidence{.probe_us = ProbeIn(bench.local().data_folder)};
    const auto obstacle =
        bench.local().pid ? SyncTrace::Obstacle() : "the server's process is not visible from here";
    const auto trace = obstacle ? nullptr : std::make_shared<SyncTrace>(*bench.local().pid);
    Result& result = MeasureCreation(bench, "create", {}, trace ? Observers{trace} : Observers{});
    RemoveCatalog(bench);

    evidence.tables = static_cast<double>(result.measurement.operations);
    evidence.per_second = result.measurement.PerSecond();
    evidence.machine_busy = result.machine_busy();
    if (trace) {
      evidence.traced = trace->syncs();
    } else {
      result.findings.push_back({"Traced syncs", "unknown: " + *obstacle});
      if (result.counters.contains("syncs_per_op"))
        evidence.counted_per_table = result.counters["syncs_per_op"];
    }
    const bool suppressed = bench.sandbox() != nullptr && bench.sandbox()->suppresses_syncs();
    if (bench.sandbox() != nullptr && !suppressed) {
      const Result& unsynced = RunWithoutSyncs(bench);
      evidence.unsynced_per_second = unsynced.measurement.PerSecond();
      evidence.machine_busy = evidence.machine_busy || unsynced.machine_busy();
    }

    SyncVerdict verdict = JudgeSyncs(evidence);
    result.counters.merge(verdict.counters);
    for (Finding& finding : verdict.findings) bench.Conclude(std::move(finding));
    const bool claims_durability =
        !suppressed && bench.server().settings.Number("innodb_flush_log_at_trx_commit") == 1;
    if (claims_durability && result.counters.contains("syncs_per_op") &&
        result.counters["syncs_per_op"] == 0) {
      bench.Warn("the settings claim durability, but no sync was seen; this is no durable run");
    }
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& dialect) const override {
    return {CreateTableSql(spec, dialect)};
  }
};

}  // namespace

Mode FsyncMode() {
  return {.name = "fsync",
          .summary = "Find out whether the disk's syncs limit CREATE TABLE",
          .catalog_use = CatalogUse::kBorrows,
          .default_threads = 1,
          .make = Make<Fsync>};
}

}  // namespace mtbench
