#pragma once

#include <sys/types.h>

#include "mtbench/observe/counters.h"

namespace mtbench {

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
  Profiler For(Node& node) const;

  // Why eBPF is not used, if it was only preferred and is not to be had.
  const std::optional<std::string>& ebpf_complaint() const { return ebpf_complaint_; }

 private:
  bool MayUseEbpf() const;

  ProfileRequest request_;
  std::optional<std::string> ebpf_complaint_;
};

}  // namespace mtbench
