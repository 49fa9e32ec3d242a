#pragma once

#include <sys/types.h>

#include <csignal>

#include "mtbench/base/lists.h"
#include "mtbench/base/machine.h"
#include "mtbench/base/units.h"

namespace mtbench {

// The kernel gives times in ticks, mostly of 10 ms.
Duration FromTicks(uint64_t ticks);

// From /proc/PID/stat.
struct ProcessStat {
  // Nothing if the process is gone or hidden.
  static std::optional<ProcessStat> Read(pid_t pid);
  static std::optional<ProcessStat> Parse(std::string_view line);

  pid_t parent = 0;
  bool is_kernel_thread = false;
  Duration cpu{};
  Duration cpu_of_ended_children{};
  Duration started{};  // After boot.
};

// What some processes have done since they started.
struct ProcessEffort {
  // Of these and their descendants. A process that is gone or hidden adds nothing.
  static ProcessEffort Of(const std::vector<pid_t>& pids);

  // Whether more has happened since `earlier` than an idle server's timers and log lines account
  // for in `period`.
  bool IsProgressFrom(const ProcessEffort& earlier, Duration period) const;

  Duration cpu{};
  uint64_t bytes = 0;  // Read and written.
};

// Tells processes that hang from those whose work takes long, like a start with a million tables.
class Watchdog {
 public:
  Watchdog(std::vector<pid_t> pids, Duration patience)
      : pids_(std::move(pids)), patience_(patience), at_last_progress_(ProcessEffort::Of(pids_)) {}

  // Whether they have made no progress for `patience`. Cheap enough to call in a polling loop.
  bool HasStalled();

 private:
  std::vector<pid_t> pids_;
  Duration patience_;
  ProcessEffort at_last_progress_;
  Clock::time_point last_progress_ = Clock::now();
  Clock::time_point last_look_ = last_progress_;
};

struct Command {
  Strings arguments{};    // The first is the program's path. No shell is involved.
  Strings environment{};  // NAME=VALUE, on top of this process's own.
  fs::path log{};         // Gets both output streams. If empty, a pipe does.
  fs::path input{};       // If empty, a pipe.
  CpuList cpus{};
  int end_signal = SIGKILL;  // What the child gets when its Process, or mtbench itself, is gone.
};

// Owns a child process, in a process group of its own so that Ctrl-C reaches mtbench alone.
// The kernel ties the child's life to the thread that started it, so that must outlive it.
class Process : Uncopyable {
 public:
  explicit Process(const Command& command);
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const {
    if (!exit_status_) kill(-pid_, signal);
  }

  // The exit status (128+N after signal N), or nothing if the child still runs after `timeout`.
  std::optional<int> Wait(Duration timeout);

  bool WriteLine(std::string_view line) const { return input_.Write(std::string(line) + "\n"); }

  // Nothing at the end of the output, or after `timeout`.
  std::optional<std::string> ReadLine(Duration timeout);

 private:
  pid_t pid_ = -1;
  int end_signal_;
  std::optional<int> exit_status_;
  FileDescriptor input_;
  FileDescriptor output_;
  std::string unread_;
};

struct Completed {
  bool succeeded = false;
  std::string output;
};

// Runs a short command to its end, which must come within `timeout`.
Completed RunToEnd(const Command& command, Duration timeout);

// How long a tool may go without progress. The work of its server counts as progress too, if that
// serves nobody else.
struct StallLimit {
  Duration patience;
  std::optional<pid_t> server{};
};

// Runs a command for as long as it takes, unless the run is interrupted. If it fails or stalls,
// this throws Failure with `complaint` and its last lines, but for those that `on_line` clears.
void RunPatiently(const Command& command, std::string_view complaint,
                  const std::optional<StallLimit>& limit,
                  const std::function<void(std::string& line)>& on_line = {});

// Unwinding a long capture with DWARF takes minutes.
inline constexpr std::chrono::minutes kPatienceForTool(30);
// For a tool to start or to obey, on a loaded machine. The tools give up on a stuck bpftrace or
// perf after 10 s.
inline constexpr std::chrono::seconds kPatienceForAnswer(60);

// For a script of tools/: beside the program as `mtbench-NAME` once installed, or in the source
// tree. Throws Refusal if the script is in neither place.
Command ToolCommand(std::string_view name, const Strings& arguments);

// A file of bench/tenants/, in the installation or in the source tree. Throws Refusal.
fs::path FindExample(std::string_view name);

// Runs a tool to its end. Gives its complaint if it failed, and nothing if it did not.
std::optional<std::string> RunHelperTool(std::string_view name, const Strings& arguments);

}  // namespace mtbench
