#include "mtbench/experiment/prospect_finder.h"

namespace mtbench {
namespace {

template <typename Entries>
auto* ValueFor(const SandboxSettings& settings, const Entries& entries) {
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const auto& entry) { return entry.first == settings; });
  return found == entries.end() ? nullptr : &found->second;
}

}  // namespace

Prospect ProspectFinder::Foresee(const Case& test) {
  const auto* seen = ValueFor(test.sandbox, seen_);
  if (settings_.own_server)
    return {.server = seen_.at(0).second, .timeout = settings_.timeout, .spare = test.sandbox};

  const SandboxSurvey& survey = SurveyOf(test);
  SandboxSettings sandbox = test.sandbox;
  // Once there is data, it settles the page size.
  if (survey.record) sandbox.page_size = survey.record->page_size;
  if (!sandbox.page_size && !seen_.empty()) sandbox.page_size = seen_.front().second->page_size();
  return {.server = seen != nullptr ? *seen : std::make_shared<ServerInfo>(survey.program.dialect),
          .sandbox = sandbox,
          .room = settings_.ShareOf(survey.RoomWith(sandbox)),
          .is_new = !survey.record,
          .timeout = settings_.timeout};
}

void ProspectFinder::See(const Case& test, const ServerInfo& server) {
  if (ValueFor(test.sandbox, seen_) == nullptr)
    seen_.emplace_back(test.sandbox, std::make_shared<ServerInfo>(server));
}

const SandboxSurvey& ProspectFinder::SurveyOf(const Case& test) {
  SandboxSettings without_options = test.sandbox;
  without_options.options.clear();
  if (const SandboxSurvey* known = ValueFor(without_options, surveys_)) return *known;
  return surveys_.emplace_back(without_options, SandboxSurvey(without_options)).second;
}

}  // namespace mtbench
