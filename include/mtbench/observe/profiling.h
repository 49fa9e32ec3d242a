#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mtbench/observe/observer.h"
#include "mtbench/observe/profile_request.h"
#include "mtbench/server/node.h"

namespace mtbench {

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
