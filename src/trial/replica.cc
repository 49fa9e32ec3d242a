#include "trial/replica.h"

#include "mtbench/observe/resources.h"
#include "mtbench/trial/verifying.h"

namespace mtbench {
namespace {

constexpr Metric kProvision{"provision_us", Unit::kMicros, Better::kLower, "time to provision",
                            /*is_carried=*/true};
constexpr Metric kAppliers{"replica_threads", Unit::kCount, Better::kNeither, "applier threads",
                           /*is_carried=*/true};
constexpr Metric kReplicaMemory{"replica_peak_rss_bytes", Unit::kBytes, Better::kLower,
                                "replica's peak memory", /*is_carried=*/true};
constexpr Metric kReplicaTables{"replica_verified_tables", Unit::kCount, Better::kNeither,
                                "tables verified on the replica"};
constexpr Metric kReplicaRows{"replica_verified_rows", Unit::kCount, Better::kNeither,
                              "rows verified on the replica"};

constexpr FindingKind kReplica{
    .id = "replica",
    .topic = "Replica",
    .wording =
        "provisioned in {time} from a cold copy; {threads} applier thread(s); peak memory {memory}",
    .is_carried = true};
constexpr FindingKind kFellBehind{
    "replica_lag", "",
    "The replica was up to {lag} behind, and caught up {catch_up} after the work had ended."};

uint64_t AppliersOf(const ServerInfo& server) {
  return std::max<uint64_t>(1,
                            server.settings.Number(server.dialect.applier_setting()).value_or(1));
}

}  // namespace

// Gives a row the figures of the replica itself.
class Replica::Description : public PeakMemory {
 public:
  explicit Description(Replica& replica) : PeakMemory(replica.node_->local()), replica_(replica) {}

  void Report(Result& result) override {
    const uint64_t threads = AppliersOf(replica_.node_->info());
    result.figures.Set(kProvision, Micros(replica_.provision_));
    result.figures.Set(kAppliers, threads);
    result.figures.Set(kReplicaMemory, bytes());
    result.findings.push_back({kReplica,
                               {{"time", as::Time(replica_.provision_)},
                                {"threads", as::Count(threads)},
                                {"memory", IfKnown(bytes(), as::Bytes)}}});
    replica_.last_row_ = &result;
  }

 private:
  Replica& replica_;
};

Replica::Replica(Topology& topology, const ReplicaRequest& request)
    : topology_(topology), login_(topology.primary()) {
  Node& primary = topology.primary();
  SandboxSettings settings = topology.SettingsOfSpare();
  settings.options.Add(
      primary.dialect().ApplierOptions(request.threads.value_or(AppliersOf(primary.info()))));
  settings.options.emplace_back("server_id",
                                primary.info().settings.Number("server_id") == 2 ? 3 : 2);

  topology.recorder().Note("Provisioning a replica from a copy of the sandbox");
  const Clock::time_point began = Clock::now();
  std::unique_ptr<Sandbox> copy = topology.MakeSpare(Topology::SpareData::kCopy, settings);
  login_.StartSource();
  topology.Reconnect();
  ChooseLayout(topology.setup().spec, primary.dialect(), primary.globals());
  node_ = std::make_unique<Node>(std::move(copy));
  login_.Attach(*node_);
  AwaitLevel();
  provision_ = Clock::now() - began;
}

std::shared_ptr<Heartbeat> Replica::MakeHeartbeat() {
  return std::make_shared<Heartbeat>(topology_.primary().endpoint(), *node_,
                                     std::string(kHeartbeatTable));
}

void Replica::AwaitLevel() {
  const std::shared_ptr<Heartbeat> heartbeat = MakeHeartbeat();
  heartbeat->Start();
  heartbeat->Stop();
  heartbeat->AwaitLastBeat();
}

Observers Replica::Watch() {
  AwaitLevel();
  return {std::make_shared<PeakMemory>(topology_.primary().local()),
          std::make_shared<Description>(*this), MakeHeartbeat()};
}

void Replica::VerifyAndDetach() {
  if (last_row_ != nullptr) {
    AwaitLevel();
    Topology alone(topology_, *node_);
    VerifyCopy(alone, ReadContents(topology_, "Reading the source's tables"),
               {"the replica", &kReplicaTables, &kReplicaRows}, *last_row_);
  }
  login_.Detach(*node_);
}

void ConcludeReplicas(const Rows& rows, Conclusions& conclusions) {
  std::vector<Cost> costs;
  for (const Row& row : rows) {
    const std::optional<double> provision = row.Typical(kProvision);
    if (!provision || row.first().is_probe) continue;
    const double lag = row.Typical(metric::kLongestLag).value();
    const double catch_up = row.Typical(metric::kCatchUp).value();
    conclusions.AddHeadline(
        row, {kFellBehind, {{"lag", as::Micros(lag)}, {"catch_up", as::Micros(catch_up)}}},
        metric::kLongestLag);
    const std::string mode = row.name().Kind();
    costs.insert(costs.end(), {{mode + ": provision", &row, *provision},
                               {mode + ": longest lag", &row, lag},
                               {mode + ": catch-up", &row, catch_up}});
  }
  ConcludeScaling(costs, conclusions);
}

}  // namespace mtbench
