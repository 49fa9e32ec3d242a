#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/report/benchmark_json.h"
#include "mtbench/report/console.h"
#include "mtbench/report/result_folder.h"

namespace mtbench {

struct OutputRequest {
  bool NeedsStandardOutput() const { return json_on_stdout || (!folder && !json_file); }

  std::optional<fs::path> folder;
  std::optional<fs::path> sandbox;  // The folder may lie within this one.
  std::optional<fs::path> json_file;
  bool html_report = false;
  bool json_on_stdout = false;
  bool quiet = false;
};

// Takes each case's report, prints its summary and saves the results so far. Main thread only.
class Reporter {
 public:
  // Throws UsageError if an output could not be written.
  Reporter(OutputRequest request, size_t repetitions, Console& console);

  Console& console() { return console_; }
  ResultFolder* folder() { return folder_ ? &*folder_ : nullptr; }
  const std::vector<CaseReport>& reports() const { return reports_; }

  void Add(CaseReport report);
  void Skip(const std::string& name, const std::string& reason);

  // Prints what the cases show together, and saves once more. Does nothing if no case was added.
  void Finish(const std::vector<Finding>& conclusions);

 private:
  void Print(const std::string& text) const;
  void AddFindings(const std::string& owner, const std::vector<Finding>& findings);
  std::string Save(bool last);
  void WriteHtmlReport() const;

  OutputRequest request_;
  size_t repetitions_;
  Console& console_;
  std::optional<ResultFolder> folder_;
  std::vector<CaseReport> reports_;
  Context context_;
  size_t findings_ = 0;
  size_t skips_ = 0;
};

}  // namespace mtbench
