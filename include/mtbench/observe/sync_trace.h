#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "mtbench/observe/capture.h"
#include "mtbench/observe/observer.h"

namespace mtbench {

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
