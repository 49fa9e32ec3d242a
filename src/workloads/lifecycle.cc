#include "mtbench/catalog/ddl.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/mode.h"
#include "mtbench/workloads/removal.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

class Lifecycle : public Workload {
 public:
  explicit Lifecycle(const Arguments& arguments) : options_(arguments) {}

  void Run(Bench& bench) const override {
    const RowSql rows = RowSqlOf(bench.spec().shape);
    Measurement total;
    ErrorTally errors;
    for (const Result* phase :
         {&MeasureCreation(bench, "create", options_),
          &MeasureRows(bench, "insert", "Inserting a row into each table", rows.seed, Send),
          &MeasureRows(bench, "select", "Checking the row of each table", rows.check, FindOneRow),
          &MeasureRemoval(bench, "drop", options_)}) {
      total.Append(phase->measurement);
      errors += phase->errors;
    }
    bench.Record({.name = "total", .unit = "operation"}, total).errors = errors;
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& dialect) const override {
    const RowSql rows = RowSqlOf(spec.shape);
    return {CreateTableSql(spec, dialect), rows.seed, rows.check, options_.SampleSql()};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return options_.RowLabels(); }

 private:
  Result& MeasureRows(Bench& bench, const char* name, const char* activity, const std::string& sql,
                      const TableAction& action) const {
    Phase phase =
        EachTable(bench, activity, IndexSet::FirstOf(bench.spec().tables), sql, action, options_);
    phase.name = name;
    ObserveAsUsual(bench, phase, options_);
    return bench.Measure(phase);
  }

  RemovalOptions options_;
};

}  // namespace

Mode LifecycleMode() {
  return {.name = "lifecycle",
          .summary = "Create all tables, insert into each, check each row, drop each",
          .catalog_use = CatalogUse::kBorrows,
          .flags = {&kDropByFlag, &kReconnectFlag},
          .make = Make<Lifecycle>};
}

}  // namespace mtbench
