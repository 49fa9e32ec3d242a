#include "trial/replica.h"

namespace mtbench {
namespace {

constexpr Metric kProvision{"provision_us", kMicros, kLower, "time to provision",
                            /*is_carried=*/true};
constexpr Metric kAppliers{"replica_threads", kCount, kNeither, "applier threads",
                           /*is_carried=*/true};
constexpr Metric kReplicaMemory{"replica_peak_rss_bytes", kBytes, kLower, "replica's peak memory",
                                /*is_carried=*/true};
constexpr Metric kReplicaTables{"replica_verified_tables", kCount, kNeither,
                                "tables verified on the replica"};
constexpr Metric kReplicaRows{"replica_verified_rows", kCount, kNeither,
                              "rows verified on the replica"};

constexpr FindingKind kReplica{
    .id = "replica",
    .topic = "Replica",
    .wording =
        "provisioned in {time} from a cold copy; {threads} applier thread(s); peak memory {memory}",
    .is_carried = true};
constexpr FindingKind kFellBehind{"replica_lag", "",
                                  "The replica was up to {lag} behind[ in {phase}], and caught up "
                                  "{catch_up} after the work had ended."};

uint64_t AppliersOf(const ServerInfo& server) {
  return std::max<uint64_t>(1,
                            server.settings.Number(server.dialect.applier_setting()).value_or(1));
}

}  // namespace

SandboxSettings Replica::SettingsIn(const Topology& topology) {
  const ServerInfo& primary = topology.primary().info();
  SandboxSettings settings = topology.SettingsOfSpare();
  settings.options.Add(primary.dialect.ApplierOptions(
      topology.setup().replica.value().threads.value_or(AppliersOf(primary))));
  settings.options.emplace_back("server_id", primary.settings.Number("server_id") == 2 ? 3 : 2);
  return settings;
}

Replica::Replica(Topology& topology, std::unique_ptr<Sandbox> copy, Clock::time_point began)
    : topology_(topology), server_(std::make_unique<Server>(std::move(copy))) {
  // Each start begins a new log.
  topology.replication().Attach(*server_, {EndOfBinaryLog(topology.primary().admin()).file});
  AwaitLevel();
  provision_ = Clock::now() - began;
}

void Replica::AwaitLevel() { AwaitReplica(topology_.primary().endpoint(), *server_); }

Observers Replica::Watch() {
  AwaitLevel();
  const auto memory = std::make_shared<PeakMemory>(server_->local());
  return {std::make_shared<PeakMemory>(topology_.primary().local()),
          Observe({.start = [memory] { memory->Start(); },
                   .stop = [memory] { memory->Stop(); },
                   .report = [this, memory](Result& row) { Describe(memory->bytes(), row); }}),
          ObserveLag(topology_.primary().endpoint(), *server_)};
}

void Replica::Describe(std::optional<double> memory, Result& row) {
  const uint64_t threads = AppliersOf(server_->info());
  row.figures.Set(kProvision, Micros(provision_));
  row.figures.Set(kAppliers, threads);
  row.figures.Set(kReplicaMemory, memory);
  row.Add(kReplica("time"_a = provision_, "threads"_a = threads,
                   "memory"_a = IfKnown(memory, as::Bytes)));
  last_row_ = &row;
}

void Replica::VerifyAndStop() {
  if (last_row_ != nullptr) {
    AwaitLevel();
    Topology alone(topology_, *server_);
    VerifyCopy(alone, ReadContents(topology_, "Reading the source's tables"),
               {"the replica", &kReplicaTables, &kReplicaRows}, *last_row_);
  }
  StopReplication(*server_);
}

void ConcludeReplicas(const Rows& rows, Conclusions& conclusions) {
  std::vector<Cost> costs;
  for (const Row& row : rows) {
    const std::optional<double> provision = row.Typical(kProvision);
    if (!provision || row.first().is_probe) continue;
    const double lag = row.Typical(metric::kLongestLag).value();
    const double catch_up = row.Typical(metric::kCatchUp).value();
    const Finding fell = kFellBehind("lag"_a = as::Micros(lag), "catch_up"_a = as::Micros(catch_up),
                                     "phase"_a = row.name().phase);
    if (row.first().summarised) conclusions.AddHeadline(row, fell, metric::kLongestLag);
    const std::string mode = row.name().Kind();
    Extend(costs, {{mode + ": provision", &row, *provision},
                   {mode + ": longest lag", &row, lag},
                   {mode + ": catch-up", &row, catch_up}});
  }
  ConcludeScaling(costs, conclusions);
}

}  // namespace mtbench
