#include "modes/goals.h"
#include "modes/operations.h"
#include "mtbench/modes/mode.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr FindingKind kProjection{
    "projection", "Projected",
    "{time} for {tables} tables like these, if the rate held (an extrapolation)"};
constexpr FindingKind kAlterPace{"alter_pace", "",
                                 "{operations} tables were altered at {rate} a second; 1 in 100 "
                                 "took over {p99}, against a median of {p50}."};
constexpr FindingKind kMigrationPace{"alter_pace", "",
                                     "{operations} tenants were migrated at {rate} a second; 1 in "
                                     "100 took over {p99}, against a median of {p50}."};

class Alter : public OneTrial {
 public:
  explicit Alter(const Arguments& arguments)
      : Alter(arguments, std::make_shared<SchemaChange>(arguments, kAlterFlag)) {}

  Needs needs() const override { return {}; }

  void Measure(Trial& trial) const override {
    const CatalogSpec& spec = trial.spec();
    Phase phase = change_->Begin(trial);
    ObserveAsUsual(trial, phase, options_);
    const std::optional<std::string> before = change_->Fingerprint(trial);
    Result& result = trial.Measure(phase);
    double tables_per_second = result.measurement.PerSecond();
    if (result.unit == "tenant") {
      result.figures.Set(kTenantRate, result.measurement.PerSecond());
      tables_per_second *= spec.tables_per_schema();
    } else if (phase.lead.operations == spec.tables) {
      CountInTenants(spec, result);
    }
    const bool changes_nothing = before && before == change_->Fingerprint(trial);
    if (!result.error) Project(spec, tables_per_second, changes_nothing, result);
  }

 private:
  Alter(const Arguments& arguments, const std::shared_ptr<const SchemaChange>& change)
      : OneTrial(change),
        options_(ReadWalkOptions(arguments)),
        change_(change),
        project_to_(arguments.Get(kProjectToFlag)) {}

  void Project(const CatalogSpec& spec, double tables_per_second, bool changes_nothing,
               Result& result) const {
    const std::optional<Finding> objection =
        changes_nothing ? NoProjection("the change left the first schema as it was",
                                       "run it on a catalog that has not had it yet")
                        : ObjectionToProjecting(spec, project_to_);
    if (objection) return result.findings.push_back(*objection);
    const double seconds = Ratio(project_to_, tables_per_second);
    result.figures.Set(kProjectedTables, project_to_);
    result.figures.Set(kProjectedSeconds, seconds);
    result.findings.push_back(
        {kProjection, {{"time", as::RoughSeconds(seconds)}, {"tables", as::Count(project_to_)}}});
  }

  WalkOptions options_;
  std::shared_ptr<const SchemaChange> change_;
  uint64_t project_to_;
};

void ConcludeAlter(const Row& row, Conclusions& conclusions) {
  conclusions.AddPace(row, row.first().unit == "tenant" ? kMigrationPace : kAlterPace);
}

}  // namespace

Mode AlterMode() {
  return {.name = "alter",
          .summary = "Change every table, or run a migration in every tenant",
          .flags = {&kAlterFlag, &kAlterSqlFlag, &kMigrationFlag, &kProjectToFlag, &kBystanderFlag},
          .make = Make<Alter>,
          .conclude_row = ConcludeAlter};
}

}  // namespace mtbench
