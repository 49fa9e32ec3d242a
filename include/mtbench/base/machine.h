#pragma once

#include <sys/types.h>

#include <cstddef>

#include "mtbench/base/files.h"

namespace mtbench {

// CPU numbers in ascending order. An empty list means "wherever the kernel likes".
using CpuList = std::vector<int>;

// Reads the form that taskset takes: "0-3,8".
std::optional<CpuList> ParseCpuList(std::string_view text);
std::string FormatCpuList(const CpuList& cpus);  // "any" for an empty one.

// The CPUs that a process may run on, or the calling thread.
CpuList AllowedCpus(pid_t pid = 0);

std::string HostName();
std::string CpuModel();
uint64_t PhysicalMemoryBytes();

// Confines the calling thread. False, with errno set, on failure. Safe between fork and exec.
bool ConfineTo(const CpuList& cpus);

// The limits that a container or a service manager has set for a process, in either version of
// control groups. Any group above its own can set them too.
class ControlGroup {
 public:
  static ControlGroup Of(pid_t pid) {
    return {fmt::format("/proc/{}/cgroup", pid), "/sys/fs/cgroup"};
  }

  // `membership` is a process's file "cgroup", and `root` is where the groups are mounted.
  ControlGroup(const fs::path& membership, const fs::path& root);

  // In CPUs. Nothing without a limit.
  std::optional<double> CpuQuota() const;
  // The limit, less what is in use and cannot be taken back. Nothing without a limit.
  std::optional<uint64_t> FreeMemoryBytes() const;

 private:
  std::vector<fs::path> folders_;
};

// How many CPUs' time this process can get: those that it may run on, or its quota.
double UsableCpus();

// What a new process could take without pushing others out: the kernel's estimate, or what this
// process's control group has left of its limit, if that is less.
uint64_t AvailableMemoryBytes();

// More than any server's defaults take. A hard limit can be a billion, and some allocate for it.
inline constexpr size_t kAmpleDescriptors = 65'536;

// Raises the limit on open files of this process, and so of those that it starts, as near to
// `wanted` as is allowed. Gives the limit then in force.
size_t RaiseDescriptorLimit(size_t wanted);

// Raises it far enough for so many sockets. Throws Refusal, with the limit that it takes, if that
// is not allowed.
void MakeRoomForSockets(size_t sockets);

}  // namespace mtbench
