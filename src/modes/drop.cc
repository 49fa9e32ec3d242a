#include "modes/all_modes.h"
#include "mtbench/modes/shared_flags.h"
#include "mtbench/steps/removing.h"

namespace mtbench {
namespace {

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

}  // namespace

Mode DropMode() {
  return {.name = "drop",
          .summary = "Drop a catalog, with its schemas, tablespaces and manifest",
          .flags = {&kDropByFlag, &kReconnectFlag, &kBystanderFlag},
          .make = Make<Drop>,
          .conclude_row = ConcludeRemoval};
}

}  // namespace mtbench
