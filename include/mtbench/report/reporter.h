#pragma once

#include <memory>

#include "mtbench/results/conclusions.h"

namespace mtbench {

// Standard error: notes, warnings, errors and progress. On a terminal, progress is one line that is
// redrawn; elsewhere it is a plain line every few seconds. Main thread only.
class Console {
 public:
  explicit Console(bool quiet);

  void Note(std::string_view text);
  void Warn(const std::string& text);  // Once for each text.
  void Fail(std::string_view text);

  void Begin(const RunStep& step);
  void Show(const Progress& progress);
  void EndProgress();

  const Strings& warnings() const { return warnings_; }

 private:
  void Print(std::string_view prefix, std::string_view text);
  std::string DescribePlace(const Progress& progress) const;

  bool quiet_;
  bool terminal_;
  bool bar_is_drawn_ = false;
  std::optional<Duration> last_line_;
  RunStep step_;
  Clock::time_point step_began_;
  Strings warnings_;
};

// All that a run has produced so far.
struct RunRecord {
  size_t repetitions = 1;
  Context context;                 // The client's, and that of the first trial with each key.
  std::deque<TrialReport> trials;  // Each with only the context in which it differs.
  Strings warnings;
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
  // Prints what the trials show together, and saves once more. Does nothing if there was none.
  virtual void Finish() = 0;
};

using Concluder = std::function<Conclusions(const Rows&)>;

// `record` has what is known before the first trial. Throws UsageError for an unwritable output.
std::unique_ptr<Reporter> MakeReporter(OutputRequest request, RunRecord record, Concluder conclude,
                                       Console& console);

}  // namespace mtbench
