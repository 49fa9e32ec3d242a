#pragma once

#include <deque>
#include <memory>

#include "mtbench/experiment/case.h"
#include "mtbench/experiment/run_settings.h"
#include "mtbench/server/sandbox_survey.h"

namespace mtbench {

// Works out the prospects of cases, without starting or changing anything.
class ProspectFinder {
 public:
  explicit ProspectFinder(const RunSettings& settings) : settings_(settings) {}

  // Throws Refusal if the case can have no sandbox. A user's own server must have been seen.
  Prospect Foresee(const Case& test);
  // From now on, prospects have what the server of `test` says of itself.
  void See(const Case& test, const ServerInfo& server);

  const SandboxSurvey& SurveyOf(const Case& test);

 private:
  template <typename Value>
  using BySettings = std::deque<std::pair<SandboxSettings, Value>>;

  const RunSettings& settings_;
  BySettings<SandboxSurvey> surveys_;
  BySettings<std::shared_ptr<const ServerInfo>> seen_;
};

}  // namespace mtbench
