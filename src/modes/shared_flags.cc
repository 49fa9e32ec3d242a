#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

const Flag kReachFlag(
    "reach", takes::List(takes::OneOf("HOW", kReaches)), Reach::kUse,
    "use: change schema on a pooled connection; connect: log in for each transaction");
const Flag kPreparedFlag("prepared", takes::Nothing(), "Use server-side prepared statements");
const auto kPreparedCacheFlag =
    Flag("prepared-cache", takes::List(takes::Count(1, 4096)), 256,
         "How many of them a connection keeps")
        .OnlyWith("--prepared", [](const Arguments& given) { return given.IsOn(kPreparedFlag); });

// A projection multiplies the noise and the fixed costs of a measurement along with the rest.
constexpr uint64_t kFarthestProjection = 1000;

constexpr auto kNoProjection =
    CaveatKind("no_projection", "Projected", "nothing, because {reason}", "{remedy}");

bool MostTablesAreEmpty(const CatalogSpec& spec) {
  if (spec.rows.any()) return false;
  const auto is_empty = [](const TableDefinition& each) { return !each.table.has_own_rows(); };
  return !spec.AnyTemplate(&SchemaTemplate::has_originals) &&
         2 * spec.TablesWhere(is_empty).size() > spec.tables;
}

constexpr auto kOnGeneratedRows =
    CaveatKind("generated_rows", "Rests on",
               "generated rows, on which your queries may get other plans and do other work",
               "give --tenant a dump with a customer's rows");
constexpr auto kWorkNotDone =
    CaveatKind("work_not_done", "Not done",
               "{failed} of the transactions failed, and {empty} of the lookups found no row");

}  // namespace

Pacing ReadPacing(const Arguments& arguments, const Flag<Duration>& time,
                  const Flag<Arrivals>& arrivals) {
  const Duration warmup = std::min(arguments.Get(time), arguments.Get(kWarmupFlag));
  return {.time = arguments.Get(time),
          .warmup = arguments.Find(kWarmupFlag).value_or(warmup),
          .arrivals = arguments.Get(arrivals),
          .connections = arguments.Find(kConnectionsFlag),
          .via = arguments.Find(kViaFlag)};
}

RowAccess ReadRowAccess(const Arguments& arguments) {
  return {.op = arguments.Get(kOpFlag),
          .placement = arguments.Get(kPlacementFlag),
          .active = arguments.Find(kActiveFlag)};
}

Popularity ReadPopularity(const Arguments& arguments) {
  return {.distribution = arguments.Get(kDistributionFlag),
          .zipf_exponent = arguments.Get(kZipfExponentFlag),
          .pareto_share = arguments.Get(kParetoShareFlag) / 100};
}

FlagList WithWorkloadFlags(FlagList own) {
  Extend(own, {&kWorkloadFlag, &kWarmupFlag, &kConnectionsFlag, &kReachFlag, &kPreparedFlag,
               &kPreparedCacheFlag, &kDistributionFlag, &kZipfExponentFlag, &kParetoShareFlag});
  return own;
}

Load ReadApplication(const Arguments& arguments, const Flag<Duration>& time) {
  // A short connection is open only during its unit, so an application has as many as it needs.
  constexpr size_t kLeastShortConnections = 16;
  Pacing pacing = ReadPacing(arguments, time);
  auto workload = arguments.AttachedTo<Workload>(kWorkloadFlag);
  workload.reach = arguments.Find(kReachFlag);
  workload.popularity = ReadPopularity(arguments);
  if (arguments.IsOn(kPreparedFlag)) workload.prepared = arguments.Get(kPreparedCacheFlag);
  if (const QueryLog* log = workload.log.get()) {
    if (workload.prepared)
      throw UsageError("the statements of a log have their values in them; leave --prepared out");
    if (!workload.reach) workload.reach = log->is_pooled ? Reach::kUse : Reach::kConnect;
    if (!arguments.Has(kConnectionsFlag) && log->connections > 0)
      pacing.connections = std::clamp<size_t>(
          log->connections, log->is_pooled ? 1 : kLeastShortConnections, kMostWorkers);
  }
  return {pacing, workload};
}

WalkOptions ReadWalkOptions(const Arguments& arguments) {
  return {.reconnect = arguments.IsOn(kReconnectFlag), .bystander = arguments.IsOn(kBystanderFlag)};
}

RemovalOptions ReadRemovalOptions(const Arguments& arguments) {
  return {ReadWalkOptions(arguments), arguments.Get(kDropByFlag)};
}

Finding NoProjection(std::string_view reason, std::string_view remedy) {
  return kNoProjection("reason"_a = reason, "remedy"_a = remedy);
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

std::optional<std::string> WorkGoal::Objection(const TrafficOutcome& outcome) const {
  if (!is_forced && outcome.fidelity && outcome.fidelity->objection)
    return *outcome.fidelity->objection + "; or add --force";
  if (IsUnlikeLife(outcome))
    return fmt::format(
        "{} of the lookups found no row among the generated ones, which is less work than in life. "
        "Choose rows with {{key:TABLE}}, raise --tenant-rows, or give a dump with real rows; if "
        "your lookups do find so little, add --force",
        FormatPercent(outcome.missed_share.value()));
  if (FailsTooOften(outcome))
    return fmt::format(
        "{} of the transactions were rejected or abandoned, and --goal-errors allows {:g}%. Mend "
        "the workload (--mode traffic shows which ones fail), or raise --goal-errors",
        FormatPercent(outcome.failed_share.value()), 100 * most_failed);
  return std::nullopt;
}

void ReportOutcome(const TrafficOutcome& outcome, Result& row) {
  outcome.SetIn(row.figures);
  if (outcome.has_generated_rows) {
    row.figures.Set(kHasGeneratedRows, 1);
    row.Add(kOnGeneratedRows);
  }
  if (outcome.fidelity) Extend(row.findings, outcome.fidelity->findings);
  if (outcome.failed_share > 0 || (outcome.empty_share > 0 && !outcome.fidelity))
    row.Add(kWorkNotDone("failed"_a = as::Share(outcome.failed_share.value_or(0)),
                         "empty"_a = as::Share(outcome.empty_share.value_or(0))));
}

void GiveNoAnswer(Topology& topology, const Result& basis, const Labels& labels,
                  const TrafficOutcome& outcome, const std::string& objection) {
  Result& row = topology.Record("", basis.unit, {}, labels);
  row.InheritDoubts(basis);
  outcome.SetIn(row.figures);
  if (outcome.fidelity) Extend(topology.recorder().report.findings, outcome.fidelity->findings);
  row.error = objection;
  row.measurement.failure = std::make_exception_ptr(Failure("no answer: {}", objection));
  std::rethrow_exception(row.measurement.failure);
}

}  // namespace mtbench
