#pragma once

#include <sys/types.h>

#include <nlohmann/json_fwd.hpp>

#include "mtbench/observe/observers.h"
#include "mtbench/results/conclusions.h"

namespace mtbench {

// A capture tool that is attached to a process, and records between Start and Stop. If it is
// destroyed early it detaches and writes nothing. Each call throws Failure with what the tool said.
class Capture : public Observer {
 public:
  // Returns once the probes are attached.
  Capture(std::string_view tool, pid_t pid, const std::optional<fs::path>& folder,
          const Strings& more_arguments = {});

  void Start() override { Ask("start", "started"); }
  void Stop() override { Ask("stop", "stopped"); }
  // Waits until the files are written, and gives what else the tool printed.
  std::string Finish();

 private:
  void Ask(std::string_view request, std::string_view answer);
  // Reads until the line `answer`, or else to the end of the output.
  bool Await(std::string_view answer, Duration patience);
  Failure Complaint() const;

  std::string tool_;
  Process process_;
  std::string output_;
};

// How long one sync of a 4 KiB append takes in `folder`, by a scratch file that has no name and so
// cannot be left behind. The mean, because a run pays for the slow ones too. Nothing if this user
// may not write there.
std::optional<Duration> ProbeSyncLatency(const fs::path& folder);

// A server's sync calls during one phase, as tools/syncs saw them in the kernel.
struct TracedSyncs {
  std::map<std::string, double> by_kind;  // Of file: redo, tablespace, directory, ...
  double total = 0;
  // Those that statements wait for: the ones that their own threads make, and the redo log's.
  double awaited = 0;
  double awaited_us = 0;  // Their durations, summed.
  double busy_us = 0;     // The time in which at least one of them was under way.
};

// Reports `syncs_per_op` by tracing, in place of the status counters' lower bound.
class SyncTrace : public Capture {
 public:
  // Why tracing is not possible here, or nothing if it is.
  static std::optional<std::string> Obstacle();

  explicit SyncTrace(pid_t server) : Capture("syncs", server, std::nullopt) {}
  void Report(Result& result) override;

  const TracedSyncs& syncs() const { return syncs_; }

 private:
  TracedSyncs syncs_;
};

// What the threads that serve clients did during a phase, summed. No moment is in two parts, and a
// part that the capture cannot see is absent.
struct SessionTime {
  double cpu_us = 0;
  std::optional<double> cpu_wait_us{};
  std::optional<double> locks_us{};
  std::optional<double> syncs_us{};
  std::optional<double> page_reads_us{};
};

// Gives the row a figure for each part, and one for the rest, which add up to its mean latency.
// Returns the microseconds that they are shares of. If `time` cannot be the row's own, it gives
// the row a caveat instead, and returns nothing.
std::optional<double> ReportTimeSplit(const SessionTime& time, Result& result);

// Says where most of a profiled row's time went, over its repetitions.
void ConcludeTimeSplit(const Row& row, Conclusions& conclusions);

// Where the CPU time of a cpu.json went, by stage of the server's work. If the row has a time
// split, shares are of its latency, and background threads are apart; else they are of all samples.
Findings CpuByStage(const nlohmann::json& profile, const Result& result);

// The same by function.
Finding HottestCode(const nlohmann::json& profile, const Result& result);

// One row of locks.json.
struct LockWait {
  std::string kind;
  std::string name;
  std::string caller;  // Empty if unknown.
  uint64_t waits = 0;
  double total_us = 0;
  double statement_us = 0;  // For how long it kept statements blocked, if the source can tell.
  std::string stage{};      // Of the server's work; empty if unknown.
};

inline constexpr FindingKind kLockWaits{"lock_waits", "Lock waits", ""};

// A finding with the costliest few of `waits` as its details. They are ranked by their share of
// `latency_us`, the whole of a row's time split, or without one by the time of all threads.
Finding LongestWaits(const FindingKind& kind, std::vector<LockWait> waits,
                     std::optional<double> latency_us);

// Names the lock that a profiled row waited for the most, over its repetitions, if that took
// enough of its time to matter.
void ConcludeLockWaits(const Row& row, Conclusions& conclusions);

enum class LockSource { kAuto, kEbpf, kPerformanceSchema };
inline constexpr Choices<LockSource, 3> kLockSources{{"auto", "ebpf", "performance-schema"}};

struct ProfileRequest {
  bool any() const { return cpu || locks; }

  bool cpu = false;
  bool locks = false;
  LockSource lock_source = LockSource::kAuto;
};

struct ProfileTarget {
  std::optional<pid_t> pid;
  Connection* admin;  // Null for a server that does not answer yet.
};

// Attaches the profilers for one phase, which will write into the given folder.
using Profiler =
    std::function<Observers(const ProfileTarget& target, const fs::path& folder, bool is_brief)>;

// Decides how to meet --profile with the tools and the permissions at hand.
class Profiling {
 public:
  // Throws Refusal, naming the command that mends it, if a tool or a permission is missing.
  explicit Profiling(ProfileRequest request);

  // What a sandbox must be started with.
  ServerOptions SandboxOptions() const;

  // Empty if no profile was asked for. Throws Refusal if this server cannot be profiled. The result
  // also serves sandboxes beside it.
  Profiler For(Server& server) const;

  // Why eBPF is not used, if it was only preferred and is not to be had.
  const std::optional<std::string>& ebpf_complaint() const { return ebpf_complaint_; }

 private:
  bool MayUseEbpf() const {
    return request_.lock_source != LockSource::kPerformanceSchema && !ebpf_complaint_;
  }

  ProfileRequest request_;
  std::optional<std::string> ebpf_complaint_;
};

}  // namespace mtbench
