#include "modes/goals.h"

#include "mtbench/modes/mode.h"

namespace mtbench {
namespace {

// A projection multiplies the noise and the fixed costs of a measurement along with the rest.
constexpr uint64_t kFarthestProjection = 1000;

constexpr FindingKind kNoProjection{"no_projection", "Projected", "nothing, because {reason}",
                                    Severity::kCaveat, "{remedy}"};

bool MostTablesAreEmpty(const CatalogSpec& spec) {
  if (spec.rows > 0) return false;
  const auto is_empty = [](const TableDefinition& each) { return each.table.rows.empty(); };
  return 2 * spec.TablesWhere(is_empty).size() > spec.tables;
}

constexpr FindingKind kWorkNotDone{
    "work_not_done", "Not done",
    "{failed} of the transactions failed, and {empty} of the lookups found no row",
    Severity::kCaveat};

}  // namespace

Finding NoProjection(std::string reason, std::string remedy) {
  return {kNoProjection, {{"reason", std::move(reason)}, {"remedy", std::move(remedy)}}};
}

std::optional<Finding> ObjectionToProjecting(const CatalogSpec& spec, double tables) {
  if (MostTablesAreEmpty(spec))
    return NoProjection("all or most of the tables are empty", "give them rows with --tenant-rows");
  if (tables > static_cast<double>(kFarthestProjection * spec.tables))
    return NoProjection(
        fmt::format("it would reach over {} times as far as the {} tables that were measured",
                    FormatCount(kFarthestProjection), FormatCount(spec.tables)),
        "use more tables");
  return std::nullopt;
}

WorkGoal WorkGoal::Read(const Arguments& arguments) {
  return {arguments.Get(kGoalErrorsFlag) / 100, arguments.IsOn(flag::kForce)};
}

// In a customer's own rows, many lookups rightly find nothing.
bool WorkGoal::FindsTooLittle(const TrafficOutcome& outcome) const {
  return !allows_empty_lookups && outcome.has_generated_rows && outcome.empty_share > 0.5;
}

std::optional<std::string> WorkGoal::Objection(const TrafficOutcome& outcome) const {
  if (FindsTooLittle(outcome))
    return fmt::format(
        "{} of the lookups found no row among the generated ones, which is less work than in life. "
        "Choose rows with {{key:TABLE}}, raise --tenant-rows, or give a dump with real rows; if "
        "your lookups do find so little, add --force",
        FormatPercent(outcome.empty_share.value()));
  if (FailsTooOften(outcome))
    return fmt::format(
        "{} of the transactions were rejected or abandoned, and --goal-errors allows {:g}%. Mend "
        "the workload (--mode traffic shows which ones fail), or raise --goal-errors",
        FormatPercent(outcome.failed_share.value()), 100 * most_failed);
  return std::nullopt;
}

void ReportOutcome(const TrafficOutcome& outcome, Result& row) {
  outcome.SetIn(row.figures);
  if (outcome.failed_share > 0 || outcome.empty_share > 0)
    row.findings.push_back({kWorkNotDone,
                            {{"failed", as::Share(outcome.failed_share.value_or(0))},
                             {"empty", as::Share(outcome.empty_share.value_or(0))}}});
}

void GiveNoAnswer(Topology& topology, const Result& basis, const Labels& labels,
                  const TrafficOutcome& outcome, const std::string& objection) {
  Result& row = topology.Record("", basis.unit, {}, labels);
  row.InheritDoubts(basis);
  outcome.SetIn(row.figures);
  row.error = objection;
  row.measurement.failure = std::make_exception_ptr(Failure("no answer: {}", objection));
  std::rethrow_exception(row.measurement.failure);
}

}  // namespace mtbench
