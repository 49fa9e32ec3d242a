#pragma once

#include "steps/transaction_runner.h"

namespace mtbench {

TrafficOutcome OutcomeOf(const TrafficPlan& plan, const TransactionTally& tally);

// Gives each transaction of `whole` a row, and warns of those that came to little. `timed` has
// their tallies, and `untimed` those of all earlier phases.
void RecordTransactionRows(Trial& trial, const TrafficPlan& plan,
                           const std::vector<TransactionTally>& timed,
                           const std::vector<TransactionTally>& untimed, Result& whole);

// Warns of transactions that failed or found nothing. Throws Failure if all failed.
void CheckTallies(Trial& trial, const TrafficPlan& plan,
                  const std::vector<TransactionTally>& timed);

}  // namespace mtbench
