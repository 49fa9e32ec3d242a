#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/cpus.h"
#include "mtbench/base/files.h"
#include "mtbench/base/units.h"

namespace mtbench {

struct Command {
  std::vector<std::string> arguments{};    // The first is the program's path. No shell is involved.
  std::vector<std::string> environment{};  // NAME=VALUE, on top of this process's own.
  fs::path log{};                          // Gets both output streams. If empty, a pipe does.
  fs::path input{};                        // If empty, a pipe.
  CpuList cpus{};
  int end_signal = SIGKILL;  // What the child gets when its Process, or mtbench itself, is gone.
};

// Owns a child process, in a process group of its own so that Ctrl-C reaches mtbench alone.
// The kernel ties the child's life to the thread that started it, so that must outlive it.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;

  // The exit status (128+N after signal N), or nothing if the child still runs after `timeout`.
  std::optional<int> Wait(Duration timeout);

  bool WriteLine(std::string_view line) const;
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

}  // namespace mtbench
