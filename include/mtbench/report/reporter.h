#pragma once

#include "mtbench/report/console.h"
#include "mtbench/report/result_folder.h"
#include "mtbench/report/summary.h"

namespace mtbench {

// All that a run has produced so far.
struct RunRecord {
  size_t repetitions = 1;
  Context context;                 // The client's, and that of the first trial with each key.
  std::deque<TrialReport> trials;  // Each with only the context in which it differs.
  std::vector<std::string> warnings;
  std::vector<Skip> skipped;
};

struct OutputRequest {
  bool NeedsStandardOutput() const { return json_on_stdout || (!folder && !file); }

  std::optional<fs::path> folder;
  std::optional<fs::path> sandbox;  // The folder may lie within this one.
  std::optional<fs::path> file;
  bool file_is_text = false;  // Whether that gets what people read.
  bool html_report = false;
  bool json_on_stdout = false;
  bool quiet = false;
};

// Prints a run as it goes, and saves its results. Main thread only.
class Reporter : public Listener {
 public:
  using Concluder = std::function<Conclusions(const Rows&)>;

  // `record` has what is known before the first trial. Throws UsageError if an output could not be
  // written.
  Reporter(OutputRequest request, RunRecord record, Concluder conclude, Console& console);

  void Begin(const RunStep& step) override;
  void Note(std::string_view text) override { console_.Note(text); }
  void Warn(const Finding& warning) override;
  void Show(const std::optional<Progress>& progress) override;
  void AddInterval(const std::string& row, size_t repetition, const Snapshot& from,
                   const Snapshot& to, const Figures& more) override;
  fs::path MakeProfileFolder(const std::string& row, size_t repetition) override;
  void Add(TrialReport report) override;
  void Add(Skip skip) override;

  // Prints what the trials show together, and saves once more. Does nothing if there was none.
  void Finish();

 private:
  Conclusions Conclude(const Rows& rows) const;
  void Print(const std::string& text);
  void PrintAsItIs(const std::string& text);
  bool IsSaveDue() const;
  // Gives the Google Benchmark JSON.
  std::string Save(const Rows& rows, const Conclusions& conclusions, bool last);
  void WriteHtmlReport() const;

  OutputRequest request_;
  RunRecord record_;
  Concluder conclude_;
  Console& console_;
  std::optional<ResultFolder> folder_;
  SetupNotice setup_;
  std::string printed_;  // Only if a file is to get it.
  Findings step_warnings_;
  std::string machine_;
  size_t saved_trials_ = 0;
  Clock::time_point saved_at_;
};

}  // namespace mtbench
