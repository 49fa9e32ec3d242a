#include "mtbench/steps/replica.h"

#include "mtbench/observe/heartbeat.h"
#include "mtbench/observe/peak_memory.h"
#include "mtbench/results/scaling.h"
#include "mtbench/server/replication.h"
#include "mtbench/steps/second_server.h"
#include "mtbench/steps/verifying.h"
#include "mtbench/trial/trial_copy.h"

namespace mtbench {
namespace {

constexpr Metric kProvision{"provision_us", Unit::kMicros, Better::kLower, "time to provision"};
constexpr Metric kAppliers{"replica_threads", Unit::kCount, Better::kNeither, "applier threads"};
constexpr Metric kReplicaMemory{"replica_peak_rss_bytes", Unit::kBytes, Better::kLower,
                                "replica's peak memory"};
constexpr Metric kReplicaTables{"replica_verified_tables", Unit::kCount, Better::kNeither,
                                "tables verified on the replica"};
constexpr Metric kReplicaRows{"replica_verified_rows", Unit::kCount, Better::kNeither,
                              "rows verified on the replica"};

constexpr FindingKind kReplica{"replica", "Replica",
                               "provisioned in {time} from a cold copy; {threads} applier "
                               "thread(s); peak memory {memory}"};
constexpr FindingKind kFellBehind{
    "replica_lag", "",
    "The replica was up to {lag} behind, and caught up {catch_up} after the work had ended."};

// The replica's part in a phase and its row.
class ReplicaWatch : public PeakMemory {
 public:
  using PeakMemory::PeakMemory;

  void Report(Result& result) override { row_ = &result; }
  Result* row() const { return row_; }  // Null unless the phase did some work.

 private:
  Result* row_ = nullptr;
};

class Replica {
 public:
  Replica(Trial& trial, const ReplicaRequest& request) : trial_(trial), login_(trial.node()) {
    const SandboxSettings settings = SettingsFor(request);
    RequireRoomBeside(trial, settings);
    trial.Note("Provisioning a replica from a copy of the sandbox");
    provision_ = TimeOnce([&] { Provision(settings); }).elapsed;
  }

  void Watch(Phase& phase) {
    AwaitLevel();
    watch_ = std::make_shared<ReplicaWatch>(node_->local());
    phase.observers.insert(
        phase.observers.end(),
        {std::make_shared<PeakMemory>(trial_.node().local()), watch_, MakeHeartbeat()});
  }

  void Verify() {
    if (!watch_ || watch_->row() == nullptr) return;
    Result& result = *watch_->row();
    Describe(result);
    AwaitLevel();
    Trial on_replica(trial_, *node_);
    VerifyCopy(on_replica, ReadContents(trial_, "Reading the source's tables"),
               {"the replica", &kReplicaTables, &kReplicaRows}, result);
  }

  void Detach() { login_.Detach(*node_); }

 private:
  SandboxSettings SettingsFor(const ReplicaRequest& request) {
    const ServerInfo& source = trial_.node().info();
    const uint64_t threads = request.threads.value_or(AppliersOf(source));
    SandboxSettings settings = SettingsBeside(trial_);
    for (const std::string& option : source.dialect.ApplierOptions(threads))
      settings.options.push_back(option);
    settings.options.push_back(
        fmt::format("server_id={}", source.settings.Number("server_id") == 2 ? 3 : 2));
    return settings;
  }

  static uint64_t AppliersOf(const ServerInfo& server) {
    return std::max<uint64_t>(1,
                              server.settings.Number(server.dialect.applier_setting()).value_or(1));
  }

  void Provision(const SandboxSettings& settings) {
    std::unique_ptr<Sandbox> copy = CopySandbox(trial_, settings);
    login_.StartSource();
    trial_.Reconnect();
    trial_.catalog().ChooseLayout(trial_.spec(), trial_.node().globals());
    node_ = std::make_unique<Node>(std::move(copy));
    login_.Attach(*node_);
    AwaitLevel();
  }

  std::shared_ptr<Heartbeat> MakeHeartbeat() {
    return std::make_shared<Heartbeat>(trial_.node().endpoint(), *node_,
                                       std::string(kHeartbeatTable));
  }

  // Until it has applied all that the source has done.
  void AwaitLevel() {
    const std::shared_ptr<Heartbeat> heartbeat = MakeHeartbeat();
    heartbeat->Start();
    heartbeat->Stop();
    heartbeat->AwaitLastBeat();
  }

  void Describe(Result& result) const {
    const uint64_t threads = AppliersOf(node_->info());
    result.figures.Set(kProvision, Micros(provision_));
    result.figures.Set(kAppliers, threads);
    result.figures.Set(kReplicaMemory, watch_->bytes());
    result.findings.push_back({kReplica,
                               {{"time", as::Time(provision_)},
                                {"threads", as::Count(threads)},
                                {"memory", IfKnown(watch_->bytes(), as::Bytes)}}});
  }

  Trial& trial_;
  ReplicationLogin login_;
  std::unique_ptr<Node> node_;
  Duration provision_{};
  std::shared_ptr<ReplicaWatch> watch_;
};

}  // namespace

void RunWithReplica(Trial& trial, const ReplicaRequest& request,
                    const std::function<void()>& work) {
  Replica replica(trial, request);
  trial.AmendPhases([&](Phase& phase) { replica.Watch(phase); });
  work();
  trial.AmendPhases({});
  replica.Verify();
  replica.Detach();
}

void ConcludeReplicas(const Rows& rows, Conclusions& conclusions) {
  std::vector<Cost> costs;
  for (const Row& row : rows) {
    const std::optional<double> provision = row.Typical(kProvision);
    if (!provision) continue;
    const double lag = row.Typical(metric::kLongestLag).value();
    const double catch_up = row.Typical(metric::kCatchUp).value();
    conclusions.AddHeadline(
        row, {kFellBehind, {{"lag", as::Micros(lag)}, {"catch_up", as::Micros(catch_up)}}},
        metric::kLongestLag);
    const std::string& mode = row.name().mode;
    costs.insert(costs.end(), {{mode + ": provision", &row, *provision},
                               {mode + ": longest lag", &row, lag},
                               {mode + ": catch-up", &row, catch_up}});
  }
  ConcludeScaling(costs, conclusions);
}

}  // namespace mtbench
