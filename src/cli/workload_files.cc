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

// Gives the files of a log, or else a workload file's `text`.
std::vector<LogFile> OpenFiles(const std::vector<fs::path>& files,
                               std::optional<std::string>& text) {
  std::vector<LogFile> logs;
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
  if (logs.empty() && !text && !files.empty())
    throw UsageError("all files of --workload are empty");
  return logs;
}

}  // namespace

Workload ReadWorkloadFiles(const std::vector<fs::path>& paths, const Strings& classes,
                           const std::optional<FleetTraffic>& fleet) {
  const std::vector<fs::path> files = FilesAmong(paths);
  std::optional<std::string> text;
  const std::vector<LogFile> logs = OpenFiles(files, text);
  if (text) return {.script = std::make_shared<WorkloadScript>(*text, files.front())};
  if (logs.empty()) return {};
  return {.log = std::make_shared<QueryLog>(fleet ? QueryLog::OfTwin(logs, classes, *fleet)
                                                  : QueryLog::Read(logs, classes))};
}

std::vector<LogFile> ReadLogFiles(const std::vector<fs::path>& paths) {
  std::optional<std::string> text;
  std::vector<LogFile> logs = OpenFiles(FilesAmong(paths), text);
  if (text)
    throw UsageError("{} is no query log; give a slow or a general log, or leave --workload out",
                     paths.front().string());
  return logs;
}

}  // namespace mtbench
