#include "server/clone_folder.h"

#include "mtbench/base/error.h"
#include "mtbench/base/process.h"
#include "mtbench/base/signals.h"

namespace mtbench {
namespace {

void RunCoreUtility(std::vector<std::string> words) {
  words.front() = FindProgram(words.front(), {"/bin"}).value_or(words.front());
  Process process({.arguments = std::move(words)});
  std::optional<std::string> complaint;
  for (bool ended = false; !ended;) {
    ThrowIfInterrupted();
    ended = process.Wait(std::chrono::milliseconds(5)).has_value();
    while (const auto line = process.ReadLine(std::chrono::milliseconds(5)))
      complaint = complaint.value_or(*line);
  }
  if (process.Wait({}) != 0)
    throw Failure("cannot copy the sandbox's data: {}", complaint.value_or(""));
}

}  // namespace

void CloneFolder(const fs::path& from, const fs::path& to) {
  RunCoreUtility({"cp", "--archive", "--reflink=auto", "--no-target-directory", from, to});
}

void WriteOut(const fs::path& folder) { RunCoreUtility({"sync", "--file-system", folder}); }

}  // namespace mtbench
