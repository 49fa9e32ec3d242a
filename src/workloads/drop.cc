#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/mode.h"
#include "mtbench/workloads/removal.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

class Drop : public Workload {
 public:
  explicit Drop(const Arguments& arguments) : options_(arguments) {}

  void Check(Bench& bench) const override {
    CatalogSpec spec = bench.spec();
    if (const auto& stored = bench.catalog().stored(); !stored) {
      spec.tables = std::max(spec.tables, spec.tables_per_schema * 1'000'000);
      bench.catalog().RefuseIfNamesAreTaken(spec);
    } else if (stored->tables != spec.tables) {
      throw Refusal("catalog '{}' has {} tables, not {}, and is dropped whole; leave --tables out",
                    spec.prefix, stored->tables, spec.tables);
    }
  }

  void Run(Bench& bench) const override {
    // A catalog that exists is dropped as it is, however little of it there is.
    if (!bench.catalog().stored() && bench.spec().tables > 0) BuildCatalog(bench);
    MeasureRemoval(bench, "", options_);
  }

  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const Dialect& /*dialect*/) const override {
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
          .catalog_use = CatalogUse::kDrops,
          .flags = {&kDropByFlag, &kReconnectFlag, &kBystanderFlag},
          .make = Make<Drop>};
}

}  // namespace mtbench
