#pragma once

#include <sys/types.h>

#include "mtbench/observe/counters.h"

namespace mtbench {

// A capture tool that is attached to a process, and records between Start and Stop. If it is
// destroyed early it detaches and writes nothing. Each call throws Failure with what the tool said.
class Capture {
 public:
  // Returns once the probes are attached.
  Capture(std::string_view tool, pid_t pid, const std::optional<fs::path>& folder,
          const std::vector<std::string>& more_arguments = {});

  void Start() { Ask("start", "started"); }
  void Stop() { Ask("stop", "stopped"); }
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
  // Those that statements wait for: the ones that their own threads make, and those of the redo
  // log.
  double awaited = 0;
  double awaited_us = 0;  // Their durations, summed.
  double busy_us = 0;     // The time in which at least one of them was under way.
};

// Reports `syncs_per_op` by tracing, in place of the status counters' lower bound.
class SyncTrace : public Observer {
 public:
  // Why tracing is not possible here, or nothing if it is.
  static std::optional<std::string> Obstacle();

  explicit SyncTrace(pid_t server) : capture_("syncs", server, std::nullopt) {}

  void Start() override { capture_.Start(); }
  void Stop() override { capture_.Stop(); }
  void Report(Result& result) override;

  const TracedSyncs& syncs() const { return syncs_; }

 private:
  Capture capture_;
  TracedSyncs syncs_;
};

}  // namespace mtbench
