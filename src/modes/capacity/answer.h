#pragma once

#include "modes/capacity/search.h"

namespace mtbench {

// What an answer is set against.
struct Basis {
  TodaysFleet today{};
  ServerMachine here{};
  bool has_logged_rate = false;
  bool has_given_rate = false;
  std::optional<Duration> logged_p99{};  // If the goal follows from it.
};

// Such as "at least 40 tenants".
std::string InWords(const Answer& answer);

void ReportAnswer(const Answer& answer, const Basis& basis, Result& row);
// These two bear on all answers of a case alike: the goal and the load; the twin and the machine.
Finding DefineFit(const Goal& goal, const Basis& basis);
Findings DescribeBasis(const Answer& answer, const Basis& basis);
// What to do about its cause, and what to plan for.
std::vector<Action> AdviseOnCapacity(const Answer& answer, const Basis& basis, bool is_tuned);
// The surveys that could tell more about the last limit. They run with the first settings.
Strings FindFollowUps(const Answer& answer, bool is_tuned);
// What tuned settings did to it.
Finding CompareAnswers(const Answer& before, const Answer& after);
void ConcludeCapacity(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
