#include "mtbench/catalog/ddl.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/mode.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

class Create : public Workload {
 public:
  explicit Create(const Arguments& arguments) : options_(arguments) {}

  void Run(Bench& bench) const override { MeasureCreation(bench, "", options_); }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& dialect) const override {
    return {CreateTableSql(spec, dialect)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return options_.RowLabels(); }

 private:
  WalkOptions options_;
};

}  // namespace

Mode CreateMode() {
  return {.name = "create",
          .summary = "Create the tables of a catalog, or the ones that it still lacks",
          .catalog_use = CatalogUse::kCreates,
          .flags = {&kReconnectFlag, &kBystanderFlag},
          .make = Make<Create>};
}

}  // namespace mtbench
