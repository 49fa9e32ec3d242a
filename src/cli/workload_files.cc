#include "cli/options.h"

namespace mtbench {
namespace {

std::string WholeWorkloadFile(const TextFile& file) {
  std::string text;
  const Blocks blocks = file.Read();
  for (std::string_view block; !(block = blocks()).empty(); text += block) {
    if (text.size() + block.size() > WorkloadFile::kMostBytes)
      throw UsageError("it is no query log, and is over the limit of {} MiB for a workload file",
                       WorkloadFile::kMostBytes / kMiB);
  }
  return WithSqlLineEnds(text);
}

// A folder stands for all the files in it.
std::vector<fs::path> FilesAmong(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    std::set<fs::path> inside;
    std::error_code no_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, no_folder))
      inside.insert(entry.path());
    if (inside.empty()) inside.insert(path);
    for (const fs::path& file : inside) {
      if (!AddOnce(files, file))
        throw UsageError("--workload has {} twice; give it once", file.string());
    }
  }
  return files;
}

}  // namespace

Workload ReadWorkloadFiles(const std::vector<fs::path>& paths, const Strings& classes) {
  const std::vector<fs::path> files = FilesAmong(paths);
  std::vector<LogFile> logs;
  std::optional<std::string> text;
  for (const fs::path& path : files) {
    try {
      const TextFile file(path);
      if (const auto log = LogFile::Of(file, path)) {
        if (const LogFormat format = logs.emplace_back(*log).format; format != logs.front().format)
          throw UsageError(
              "a slow and a general log have the same statements; give only the slow one");
      } else if (files.size() == 1) {
        text = WholeWorkloadFile(file);
      } else if (!file.Read()().empty()) {  // A rotation can leave an empty one.
        throw UsageError(
            "it is no query log, and --workload takes either one workload file or the files of one "
            "log");
      }
    } catch (const UsageError& error) {
      throw UsageError("cannot use {}: {}", path.string(), error.what());
    }
  }
  if (text) return {.script = std::make_shared<WorkloadScript>(*text, files.front())};
  if (logs.empty() && !files.empty()) throw UsageError("all files of --workload are empty");
  if (logs.empty()) return {};
  return {.log = std::make_shared<QueryLog>(QueryLog::Read(logs, classes))};
}

}  // namespace mtbench
