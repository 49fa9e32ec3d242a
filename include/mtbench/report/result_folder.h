#pragma once

#include <optional>
#include <string>

#include "mtbench/base/files.h"
#include "mtbench/observe/result.h"

namespace mtbench {

// The folder of --out. Nothing in it changes until the first result; then what an earlier run left
// moves into `earlier-N/`. Main thread only.
class ResultFolder {
 public:
  static constexpr int kSeriesFormatVersion = 1;

  explicit ResultFolder(fs::path path) : path_(std::move(path)) {}

  const fs::path& path() const { return path_; }

  void SaveResult(const std::string& json);
  // One line of series.jsonl: what happened in a row's timed phase between two snapshots.
  void AppendInterval(const std::string& row, size_t repetition, const Snapshot& from,
                      const Snapshot& to, const Counters& more);
  // A new folder for the profiles of one row.
  fs::path MakeProfileFolder(const std::string& row, size_t repetition);

 private:
  void Open();

  fs::path path_;
  FileDescriptor series_;
};

// Throw UsageError unless the path could be written later. They leave nothing behind.
void CheckWritableFolder(const fs::path& folder);
void CheckWritableFile(const fs::path& file);

}  // namespace mtbench
