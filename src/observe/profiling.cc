#include "mtbench/observe/profiling.h"

#include "mtbench/base/helper_tool.h"
#include "observe/profile_captures.h"
#include "observe/wait_summaries.h"

namespace mtbench {
namespace {

constexpr Metric kProfiled{"profiled", Unit::kFlag, Better::kNeither, "profiled"};
constexpr FindingKind kCostOfProfile{"profiled", "Profiled",
                                     "which costs some throughput; the pictures are in\n{folder}",
                                     Severity::kCaveat};
constexpr FindingKind kStartNeedsEbpf{"locks_unknown", "Lock waits",
                                      "unknown: only eBPF sees a server that is starting",
                                      Severity::kCaveat, "run as root, with bpftrace"};

void Require(std::string_view tool, const std::vector<std::string>& check) {
  if (const auto complaint = RunHelperTool(tool, check))
    throw Refusal("cannot profile: {}", *complaint);
}

class ProfiledMark : public Observer {
 public:
  explicit ProfiledMark(fs::path folder) : folder_(std::move(folder)) {}

  void Report(Result& result) override {
    result.profiles = {folder_};
    result.figures.Set(kProfiled, 1);
    result.findings.push_back({kCostOfProfile, {{"folder", folder_.string()}}});
  }

 private:
  fs::path folder_;
};

class NoLocksAtStart : public Observer {
 public:
  void Report(Result& result) override { result.findings.emplace_back(kStartNeedsEbpf); }
};

std::shared_ptr<Observer> ObserveLocks(const ProfileTarget& target, bool by_ebpf,
                                       const fs::path& folder) {
  if (by_ebpf) return CaptureLocks(target.pid.value(), folder, target.admin);
  if (target.admin == nullptr) return std::make_shared<NoLocksAtStart>();
  return ObserveWaitSummaries(*target.admin, folder);
}

}  // namespace

Profiling::Profiling(ProfileRequest request) : request_(request) {
  if (request.cpu) Require("flamegraph", {"--check"});
  if (!request.locks) return;
  Require("flamegraph", {"--check-renderer"});
  if (request.lock_source == LockSource::kEbpf) Require("contention", {"--check"});
  if (request.lock_source == LockSource::kAuto)
    ebpf_complaint_ = RunHelperTool("contention", {"--check"});
}

bool Profiling::MayUseEbpf() const {
  return request_.lock_source != LockSource::kPerformanceSchema && !ebpf_complaint_;
}

ServerOptions Profiling::SandboxOptions() const {
  if (!request_.locks || MayUseEbpf()) return {};
  // A lock that is made while its instrument is off may never be timed.
  return {"performance_schema=ON", "performance_schema_instrument=wait/synch/%=ON"};
}

Profiler Profiling::For(Node& node) const {
  if (!request_.any()) return {};
  const LocalServer& local = node.local();
  if (!local.pid && (request_.cpu || request_.lock_source == LockSource::kEbpf)) {
    throw Refusal(
        "cannot profile: the server is not a process on this machine that this user may inspect. "
        "Run mtbench there as root, or ask for `--profile locks` alone, which can use "
        "performance_schema");
  }
  if (request_.cpu) Require("flamegraph", {"--check", "--pid", std::to_string(*local.pid)});
  if (request_.locks && !(local.pid && MayUseEbpf()))
    EnableWaitInstruments(node.admin(), node.info(), node.globals());

  return [request = request_, may_use_ebpf = MayUseEbpf()](const ProfileTarget& target,
                                                           const fs::path& folder, bool is_brief) {
    const bool by_ebpf = target.pid && may_use_ebpf;
    Observers observers;
    if (request.locks) observers.push_back(ObserveLocks(target, by_ebpf, folder));
    // A server that is starting has no statements whose time could be split.
    const bool splits_time = !(request.locks && by_ebpf) && target.admin != nullptr;
    // In a virtual machine, the higher rate can cost a tenth of the throughput.
    const int hertz = is_brief ? 499 : 97;
    if (request.cpu)
      observers.push_back(CaptureCpu(target.pid.value(), folder, hertz, splits_time));
    observers.push_back(std::make_shared<ProfiledMark>(folder));
    return observers;
  };
}

}  // namespace mtbench
