#include "modes/all_modes.h"
#include "mtbench/catalog/ddl.h"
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

}  // namespace

Mode CreateMode() {
  return {.name = "create",
          .summary = "Create the tables of a catalog, or the ones that it still lacks",
          .flags = {&kReconnectFlag, &kBystanderFlag},
          .make = Make<Create>,
          .conclude_row = ConcludeCreation};
}

}  // namespace mtbench
