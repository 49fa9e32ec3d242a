#include "modes/upgrade/stages.h"

#include <iomanip>
#include <map>
#include <sstream>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

// These messages are written at any log_error_verbosity, and their codes in any language.
constexpr const char* kInnoDbStarts = "[MY-013576]";
constexpr const char* kInnoDbStarted = "[MY-013577]";
constexpr const char* kServerUpgrade = "[MY-013381]";  // Both "started" and "completed".

struct Moment {
  std::string code;
  Duration time;
};

// 2026-01-31T12:20:51.248489Z 1 [System] [MY-013576] [InnoDB] ...
std::optional<Moment> ReadMoment(const std::string& line) {
  std::istringstream words(line);
  std::tm minute{};
  double seconds = 0;
  if (!(words >> std::get_time(&minute, "%Y-%m-%dT%H:%M:") >> seconds)) return std::nullopt;
  const size_t code = line.find("[MY-");
  if (code == std::string::npos) return std::nullopt;
  return Moment{line.substr(code, line.find(']', code) + 1 - code),
                std::chrono::seconds(timegm(&minute)) + FromSeconds(seconds)};
}

}  // namespace

std::vector<Stage> StagesOfStart(std::istream& log, Duration whole) {
  std::map<std::string, std::vector<Duration>> times;
  for (std::string line; std::getline(log, line);) {
    if (const auto moment = ReadMoment(line)) times[moment->code].push_back(moment->time);
  }
  const auto& starts = times[kInnoDbStarts];
  const auto& started = times[kInnoDbStarted];
  const auto& upgrade = times[kServerUpgrade];
  if (starts.empty() || started.empty()) return {};

  std::vector<Stage> stages = {{"innodb", "InnoDB starts", started.front() - starts.front()}};
  if (!upgrade.empty()) {
    stages.push_back({"dictionary", "the data dictionary is built or upgraded",
                      upgrade.front() - started.front()});
    stages.push_back({"server", "system tables are upgraded, and others checked",
                      upgrade.back() - upgrade.front()});
  }
  for (const Stage& stage : stages) whole -= stage.time;
  stages.push_back({"rest", "all else, from loading to the first answer", whole});
  return stages;
}

// Phase 4/8: Running 'mysql_fix_privilege_tables'
void ToolStages::Read(const std::string& line, Clock::time_point now) {
  constexpr std::string_view kPhase = "Phase ";
  const size_t slash = line.find('/');
  const size_t colon = line.find(": ");
  if (!line.starts_with(kPhase) || slash > colon || colon == std::string::npos) return;
  EndStage(now);
  stages_.push_back({"tool_phase_" + line.substr(kPhase.size(), slash - kPhase.size()),
                     Printable(line.substr(colon + 2))});
}

std::vector<Stage> ToolStages::Finish(Clock::time_point now) {
  EndStage(now);
  return std::move(stages_);
}

void ToolStages::EndStage(Clock::time_point now) {
  if (!stages_.empty()) stages_.back().time = now - last_start_;
  last_start_ = now;
}

}  // namespace mtbench
