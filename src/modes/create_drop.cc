#include "mtbench/modes/mode.h"
#include "mtbench/modes/shared_flags.h"
#include "mtbench/steps/row_loading.h"

namespace mtbench {
namespace {

class Create : public OneTrial {
 public:
  explicit Create(const Arguments& arguments) : options_(ReadWalkOptions(arguments)) {}

  Needs needs() const override { return {.use = CatalogUse::kCreates}; }

  void Measure(Trial& trial) const override {
    MeasureCreation(trial, "", options_);
    LoadRows(trial);
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& server) const override {
    return {CreateTableSql(spec, server)};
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

  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const ServerInfo& /*server*/) const override {
    return {options_.SampleSql()};
  }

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

  void Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const override {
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

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& server) const override {
    const RowSql rows = SampleRowSql(spec.TemplateOf(0));
    return {CreateTableSql(spec, server), rows.seed, rows.check, options_.SampleSql()};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return options_.RowLabels(); }

 private:
  Result& MeasureInserts(Trial& trial, const CatalogRows& rows) const {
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
  if (row.name().phase == "create") ConcludeCreation(row, conclusions);
  if (row.name().phase == "drop") ConcludeRemoval(row, conclusions);
}

}  // namespace

Mode CreateMode() {
  return {.name = "create",
          .summary = "Create the tables of a catalog, or the ones that it still lacks",
          .flags = {&kReconnectFlag, &kBystanderFlag},
          .make = Make<Create>,
          .conclude_row = ConcludeCreation};
}

Mode DropMode() {
  return {.name = "drop",
          .summary = "Drop a catalog, with its schemas, tablespaces and manifest",
          .flags = {&kDropByFlag, &kReconnectFlag, &kBystanderFlag},
          .make = Make<Drop>,
          .conclude_row = ConcludeRemoval};
}

Mode LifecycleMode() {
  return {.name = "lifecycle",
          .summary = "Create all tables, insert into each, check each row, drop each",
          .flags = {&kDropByFlag, &kReconnectFlag},
          .make = Make<Lifecycle>,
          .conclude_row = ConcludeLifecycle};
}

}  // namespace mtbench
