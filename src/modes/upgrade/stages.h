#pragma once

#include <istream>
#include <string>
#include <vector>

#include "mtbench/base/units.h"

namespace mtbench {

// A part of an upgrade, as the server or its tool tells of it.
struct Stage {
  std::string key;
  std::string title;
  Duration time{};
};

// Divides a start that took `whole` by the times in its log. Gives none for a log that does not
// mark them, as only that of MySQL from 8.0 on does.
std::vector<Stage> StagesOfStart(std::istream& log, Duration whole);

// Divides the run of mariadb-upgrade by when it prints its phases.
class ToolStages {
 public:
  void Read(const std::string& line, Clock::time_point now);
  std::vector<Stage> Finish(Clock::time_point now);

 private:
  void EndStage(Clock::time_point now);

  std::vector<Stage> stages_;
  Clock::time_point last_start_;
};

}  // namespace mtbench
