#include "server/clone_folder.h"

#include "mtbench/base/process.h"

namespace mtbench {
namespace {

void RunCoreUtility(std::vector<std::string> words) {
  words.front() = FindProgram(words.front(), {"/bin"}).value_or(words.front());
  RunPatiently({.arguments = std::move(words)}, "cannot copy the sandbox's data", std::nullopt);
}

}  // namespace

void CloneFolder(const fs::path& from, const fs::path& to) {
  RunCoreUtility({"cp", "--archive", "--reflink=auto", "--no-target-directory", from, to});
}

void WriteOut(const fs::path& folder) { RunCoreUtility({"sync", "--file-system", folder}); }

}  // namespace mtbench
