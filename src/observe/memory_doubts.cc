#include "observe/memory_doubts.h"

namespace mtbench {
namespace {

// Below this, a few threads' stacks and buffers make much of the growth.
constexpr uint64_t kLeastGrowth = 16 * kMiB;
// What a start alone can come to: MySQL 8 creates its dictionary's tables, and reads their pages.
constexpr EarlierWork kWorkOfStart{.tables_created = 50, .pool_bytes = 32 * kMiB};
// Earlier work of a tenth of the phase's can hide about a tenth of the growth.
constexpr uint64_t kPhaseOverEarlierWork = 10;

constexpr FindingKind kMadeTablesBefore{
    "memory_per_table", "Server memory",
    "unknown: the server has made {tables} tables since its start, and reuses their memory",
    Severity::kCaveat, "a newly started server gives it, or ten times as many tables"};
constexpr FindingKind kPoolWasInUse{
    "memory_per_table", "Server memory",
    "unknown: the buffer pool already held {pool}, and the server reuses memory", Severity::kCaveat,
    "a new sandbox gives it"};
constexpr FindingKind kGrewTooLittle{
    "memory_per_table", "Server memory",
    "unknown: it grew by less than {least}, where fixed costs weigh too much", Severity::kCaveat,
    "more tables give it"};

}  // namespace

std::optional<Finding> DoubtMemoryGrowth(const EarlierWork& earlier, uint64_t tables,
                                         uint64_t growth) {
  if (earlier.tables_created > kWorkOfStart.tables_created + tables / kPhaseOverEarlierWork)
    return Finding(kMadeTablesBefore, {{"tables", as::Count(earlier.tables_created)}});
  if (earlier.pool_bytes > kWorkOfStart.pool_bytes + growth / kPhaseOverEarlierWork)
    return Finding(kPoolWasInUse, {{"pool", as::Bytes(earlier.pool_bytes)}});
  if (growth < kLeastGrowth) return Finding(kGrewTooLittle, {{"least", as::Bytes(kLeastGrowth)}});
  return std::nullopt;
}

}  // namespace mtbench
