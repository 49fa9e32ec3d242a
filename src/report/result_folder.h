#pragma once

#include "mtbench/report/reporter.h"

namespace mtbench {

// Exclusive use of the folder of --out. Nothing in it changes until the first result; then what an
// earlier run left moves into `earlier-N/`, and all else stays. Main thread only.
class ResultFolder {
 public:
  static constexpr int kSeriesFormatVersion = 1;

  // Throws UsageError if the folder cannot be written, and Refusal if another run has it or
  // somebody's file is in the way. `sandbox` is the folder of --sandbox.
  ResultFolder(fs::path path, const std::optional<fs::path>& sandbox, bool with_report);

  const fs::path& path() const { return path_; }

  void Save(std::string_view file_name, const std::string& content);
  // As tuned.cnf, or under the first free name of tuned-2.cnf and so on. Gives the path.
  fs::path SaveOptionFile(const std::string& content);
  // One line of series.jsonl: what happened in a row's timed phase between two snapshots.
  void AppendInterval(const std::string& row, size_t repetition, const Snapshot& from,
                      const Snapshot& to, const Figures& more);
  // A new folder for the profiles of one row.
  fs::path MakeProfileFolder(const std::string& row, size_t repetition);

 private:
  void Open();

  fs::path path_;
  FileDescriptor lock_;
  std::optional<FolderIfUsed> made_;
  FileDescriptor series_;
  fs::path aside_;  // For what an earlier run left.
  bool has_option_file_ = false;
};

// Throws UsageError unless the file could be written later. Leaves nothing behind.
void CheckWritableFile(const fs::path& file);

// The whole run so far, written by Google Benchmark's own reporter. That library keeps the context
// in a global, so a key keeps the value that it first had in this process.
std::string ToBenchmarkJson(const RunRecord& record, const Rows& rows,
                            const Findings& over_all_cases);

// A document without rows, for what the library says of this machine. Call before the other.
std::string EmptyBenchmarkJson();

// The run as typed data, for tools/report and tools/compare. docs/output.md has the format.
inline constexpr std::string_view kRunFileName = "mtbench-run.json";

// `machine` is a Google Benchmark document, of which it takes the context.
std::string ToRunFile(const RunRecord& record, const Rows& rows, const Conclusions& conclusions,
                      const std::string& machine);

}  // namespace mtbench
