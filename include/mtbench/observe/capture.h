#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/error.h"
#include "mtbench/base/process.h"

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

}  // namespace mtbench
