#include "modes/operations.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

class Create : public OneTrial {
 public:
  explicit Create(const Arguments& arguments) : options_(ReadWalkOptions(arguments)) {}

  Needs needs() const override { return {.use = CatalogUse::kCreates}; }

  void Measure(Trial& trial) const override {
    MeasureCreation(trial, "", options_);
    FillTenants(trial);
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return options_.RowLabels(); }

 private:
  WalkOptions options_;
};

class Drop : public OneTrial {
 public:
  explicit Drop(const Arguments& arguments) : options_(ReadRemovalOptions(arguments)) {}

  Needs needs() const override { return {.use = CatalogUse::kDrops}; }

  // A catalog that exists is dropped as it is, however little of it there is.
  void Prepare(Trial& trial) const override {
    if (!trial.catalog().stored() && trial.spec().tables > 0) BuildCatalog(trial);
  }

  void Measure(Trial& trial) const override { MeasureRemoval(trial, "", options_); }

  Strings SampleSql(const CatalogSpec& /*spec*/) const override { return {options_.SampleSql()}; }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return options_.RowLabels(); }

  // Somebody who only wants to clean up gets no tables built.
  uint64_t DefaultTables(const ServerInfo* /*server*/) const override { return 0; }

 private:
  RemovalOptions options_;
};

class Lifecycle : public OneTrial {
 public:
  explicit Lifecycle(const Arguments& arguments) : options_(ReadRemovalOptions(arguments)) {}

  Needs needs() const override {
    return {.use = CatalogUse::kBorrows, .effort = {.per_table = 0.5}};
  }

  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    CatalogRows(spec).ExplainUnfit(RowUse::kOne);
  }

  void Measure(Trial& trial) const override {
    const CatalogRows rows(trial.spec(), trial.setup().seed);
    WarnOfUnfitTables(trial, rows, RowUse::kOne);
    Measurement total;
    ErrorTally errors;
    for (const Result* phase :
         {&MeasureCreation(trial, "create", options_), &MeasureInserts(trial, rows),
          &MeasureSelects(trial, rows), &MeasureRemoval(trial, "drop", options_)}) {
      total.Append(phase->measurement);
      errors += phase->errors;
    }
    trial.topology().Record("total", "operation", total).errors = errors;
  }

  Strings SampleSql(const CatalogSpec& spec) const override {
    const RowSql rows = SampleRowSql(spec.TemplateOf(0));
    return {rows.seed, rows.check, options_.SampleSql()};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return options_.RowLabels(); }

 private:
  Result& MeasureInserts(Trial& trial, const CatalogRows& rows) const {
    CopyRealRows(trial);
    // A trigger may have made a table's first row, or that may need its parent's second.
    const TableAction insert =
        trial.spec().counts_tenants() ? SendUnless(ErrorKind::kRowRejected) : Send;
    Phase phase = EachTable(trial, "Inserting a row into each table", rows.TablesFor(RowUse::kOne),
                            rows.Seed(), insert, options_);
    if (rows.HasCircle()) SuspendForeignKeys(trial, phase);
    Result& result = MeasureAs(trial, "insert", phase);
    LoadRows(trial, result.measurement.operations < phase.lead.operations ? 1 : 0);
    return result;
  }

  Result& MeasureSelects(Trial& trial, const CatalogRows& rows) const {
    return MeasureAs(trial, "select",
                     EachTable(trial, "Checking the row of each table",
                               rows.TablesFor(RowUse::kOne), rows.Check(), FindOneRow, options_));
  }

  Result& MeasureAs(Trial& trial, const char* name, Phase phase) const {
    phase.name = name;
    ObserveAsUsual(trial, phase, options_);
    return trial.Measure(phase);
  }

  RemovalOptions options_;
};

void ConcludeLifecycle(const Row& row, Conclusions& conclusions) {
  if (row.name().phase == "create") conclusions.AddPace(row, "created");
  if (row.name().phase == "drop") conclusions.AddPace(row, "dropped");
}

constexpr FindingKind kProjection{
    "projection", "Projected",
    "{time} for {tables} tables like these, if the rate held (an extrapolation)"};

class Alter : public OneTrial {
 public:
  explicit Alter(const Arguments& arguments)
      : Alter(arguments, ReadSchemaChange(arguments, kAlterFlag)) {}

  Needs needs() const override { return {}; }

  void Measure(Trial& trial) const override {
    const CatalogSpec& spec = trial.spec();
    const std::optional<std::string> before = change_->Fingerprint(trial);
    Phase phase = change_->Begin(trial);
    ObserveAsUsual(trial, phase, options_);
    Result& result = trial.Measure(phase);
    double tables_per_second = result.measurement.PerSecond();
    if (result.unit == "tenant") {
      result.figures.Set(metric::kTenantRate, result.measurement.PerSecond());
      tables_per_second *= spec.tables_per_schema();
    } else if (phase.lead.operations == spec.tables) {
      CountInTenants(spec, result);
    }
    const bool changes_nothing = before && before == change_->Fingerprint(trial);
    if (!result.error) Project(spec, tables_per_second, changes_nothing, result);
  }

 private:
  Alter(const Arguments& arguments, const std::shared_ptr<const Operation>& change)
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
    if (objection) return result.Add(*objection);
    const double seconds = Ratio(project_to_, tables_per_second);
    result.figures.Set(kProjectedTables, project_to_);
    result.figures.Set(kProjectedSeconds, seconds);
    result.Add(kProjection("time"_a = as::RoughSeconds(seconds), "tables"_a = project_to_));
  }

  WalkOptions options_;
  std::shared_ptr<const Operation> change_;
  uint64_t project_to_;
};

}  // namespace

Mode CreateMode() {
  return {.name = "create",
          .summary = "Create the tables of a catalog, or the ones that it still lacks",
          .flags = {&kReconnectFlag, &kBystanderFlag},
          .runs_on_ranks = true,
          .make = Make<Create>,
          .paced = "created"};
}

Mode DropMode() {
  return {.name = "drop",
          .summary = "Drop a catalog, with its schemas, tablespaces and manifest",
          .flags = {&kDropByFlag, &kReconnectFlag, &kBystanderFlag},
          .runs_on_ranks = true,
          .make = Make<Drop>,
          .paced = "dropped"};
}

Mode LifecycleMode() {
  return {.name = "lifecycle",
          .summary = "Create all tables, insert into each, check each row, drop each",
          .flags = {&kDropByFlag, &kReconnectFlag},
          .make = Make<Lifecycle>,
          .conclude_row = ConcludeLifecycle};
}

Mode AlterMode() {
  return {.name = "alter",
          .summary = "Change every table, or run a migration in every tenant",
          .flags = {&kAlterFlag, &kAlterSqlFlag, &kMigrationFlag, &kAlterToolFlag, &kProjectToFlag,
                    &kBystanderFlag},
          .make = Make<Alter>,
          .paced = "changed"};
}

}  // namespace mtbench
