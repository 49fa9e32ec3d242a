#pragma once

#include "steps/transaction_runner.h"

namespace mtbench {

TrafficOutcome OutcomeOf(const TrafficPlan& plan, const TransactionTally& tally);

// Gives each transaction of `whole` a row. `timed` has
// their tallies, and `untimed` those of all earlier phases.
void RecordTransactionRows(Trial& trial, const TrafficPlan& plan,
                           const std::vector<TransactionTally>& timed,
                           const std::vector<TransactionTally>& untimed, Result& whole);

// Gives `row` a doubt for each transaction that failed or found nothing. Throws Failure if all
// failed.
void CheckTallies(const TrafficPlan& plan, const std::vector<TransactionTally>& timed, Result& row);

}  // namespace mtbench
