#pragma once

#include "mtbench/results/conclusions.h"
#include "mtbench/steps/statement_comparison.h"

namespace mtbench {

// What an upgrade breaks.

// The accounts whose plugin the server lacks or has turned off, with that plugin.
using LockedOutAccounts = std::map<std::string, std::string>;
LockedOutAccounts FindLockedOutAccounts(Connection& admin);

// Names those that could log in `before` the upgrade of this copy. It drops the tenant login if
// that is among them, so that it can be made anew.
void ReportLockedOutAccounts(const LockedOutAccounts& before, Server& upgraded, Result& downtime);

// Says so if the upgraded copy cannot make a new tenant of each class.
void TrySignUps(Trial& upgraded, Result& downtime);

// Records the row `statements`. Both servers have copies of the catalog. `is_log` keeps the texts
// of errors out of it, since they may hold a customer's values.
void ReportStatements(StatementComparison& comparison, bool is_log, Server& older, Trial& upgraded);

// The headlines of all three.
void ConcludeBreakage(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
