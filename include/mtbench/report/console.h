#pragma once

#include "mtbench/results/result.h"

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

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void Print(std::string_view prefix, std::string_view text);
  std::string DescribePlace(const Progress& progress) const;

  bool quiet_;
  bool terminal_;
  bool bar_is_drawn_ = false;
  std::optional<Duration> last_line_;
  RunStep step_;
  Clock::time_point step_began_;
  std::vector<std::string> warnings_;
};

}  // namespace mtbench
