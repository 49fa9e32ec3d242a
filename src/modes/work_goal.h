#pragma once

#include "mtbench/flags/arguments.h"
#include "mtbench/flags/value_types.h"
#include "mtbench/steps/traffic.h"

namespace mtbench {

inline const auto kGoalErrorsFlag =
    Flag("goal-errors", takes::Percent(0),
         "How many transactions in 100 may be rejected or abandoned")
        .WithDefault(1);

// How much of its work a load must do, for an answer to rest on it. A transaction that is rejected
// and a lookup that finds nothing are both cheaper than the real thing.
struct WorkGoal {
  static WorkGoal Read(const Arguments& arguments);

  bool FailsTooOften(const TrafficOutcome& outcome) const {
    return outcome.failed_share > most_failed;
  }
  bool FindsTooLittle(const TrafficOutcome& outcome) const;
  // Why there can be no answer, and what to do. Nothing if there can.
  std::optional<std::string> Objection(const TrafficOutcome& outcome) const;

  double most_failed = 0.01;
  bool allows_empty_lookups = false;
};

// Gives an answer's row the two shares, and says so if either is above zero.
void ReportOutcome(const TrafficOutcome& outcome, Result& row);

// Records the answer's row as failed, with the two shares, the doubts of `basis`, and no answer.
// Throws Failure.
[[noreturn]] void GiveNoAnswer(Topology& topology, const Result& basis, const Labels& labels,
                               const TrafficOutcome& outcome, const std::string& objection);

}  // namespace mtbench
