#include "mtbench/catalog/ddl.h"

#include "modes/all_modes.h"
#include "modes/shared_flags.h"

namespace mtbench {
namespace {

class Lifecycle : public Workload {
 public:
  explicit Lifecycle(const Arguments& arguments) : options_(ReadRemovalOptions(arguments)) {}

  Needs needs() const override { return {.use = CatalogUse::kBorrows}; }

  void Run(Trial& trial) const override {
    const RowSql rows = RowSqlOf(trial.spec().shape);
    Measurement total;
    ErrorTally errors;
    for (const Result* phase :
         {&MeasureCreation(trial, "create", options_),
          &MeasureRows(trial, "insert", "Inserting a row into each table", rows.seed, Send),
          &MeasureRows(trial, "select", "Checking the row of each table", rows.check, FindOneRow),
          &MeasureRemoval(trial, "drop", options_)}) {
      total.Append(phase->measurement);
      errors += phase->errors;
    }
    trial.Record("total", "operation", total).errors = errors;
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& dialect) const override {
    const RowSql rows = RowSqlOf(spec.shape);
    return {CreateTableSql(spec, dialect), rows.seed, rows.check, options_.SampleSql()};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return options_.RowLabels(); }

 private:
  Result& MeasureRows(Trial& trial, const char* name, const char* title, const std::string& sql,
                      const TableAction& action) const {
    Phase phase =
        EachTable(trial, title, IndexSet::FirstOf(trial.spec().tables), sql, action, options_);
    phase.name = name;
    ObserveAsUsual(trial, phase, options_);
    return trial.Measure(phase);
  }

  RemovalOptions options_;
};

void ConcludeLifecycle(const Row& row, Conclusions& conclusions) {
  if (row.name().phase == "create") conclusions.AddPace(row, kCreationPace);
  if (row.name().phase == "drop") conclusions.AddPace(row, kRemovalPace);
}

}  // namespace

Mode LifecycleMode() {
  return {.name = "lifecycle",
          .summary = "Create all tables, insert into each, check each row, drop each",
          .flags = {&kDropByFlag, &kReconnectFlag},
          .make = Make<Lifecycle>,
          .conclude_row = ConcludeLifecycle};
}

}  // namespace mtbench
