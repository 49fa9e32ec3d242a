#include <algorithm>

#include "modes/all_modes.h"
#include "modes/cache/cost_report.h"
#include "modes/cache/limits.h"
#include "modes/cache/survey.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

const auto kTimePerPointFlag = kTimeFlag.WithDefault(std::chrono::seconds(2));

constexpr int kUsualPoints = 25;  // With the turns that give the cost of a miss.

class Cache : public OneTrial {
 public:
  explicit Cache(const Arguments& arguments)
      : access_(ReadRowAccess(arguments)), time_(arguments.Get(kTimePerPointFlag)) {}

  Needs needs() const override {
    Needs needs = access_.needs();
    needs.effort = {kUsualPoints * time_};
    return needs;
  }

  StrategyTraits traits() const override { return {.sized_by_server = true, .is_search = true}; }

  void Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const override {
    CatalogRows(spec).ExplainUnfit(access_.use());
  }

  void Prepare(Trial& trial) const override {
    BuildCatalog(trial);
    access_.Furnish(trial);
    access_.SeedRows(trial, access_.UsableOf(trial.spec()), std::nullopt);
  }

  void Measure(Trial& trial) const override { SurveyCaches(trial, access_, time_); }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    return {access_.SampleSql(spec)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"op", kOps.Name(access_.op)}};
  }

  // Enough to get well past both table caches, unless that would take very long to build.
  uint64_t DefaultTables(const ServerInfo* server) const override {
    if (server == nullptr) return kDefaultTables;
    return std::clamp<uint64_t>(2 * CacheLimits(*server).definitions, kDefaultTables, 20'000);
  }

 private:
  RowAccess access_;
  Duration time_;
};

}  // namespace

Mode CacheMode() {
  return {.name = "cache",
          .summary = "Find where each table cache gives out, and what a miss costs",
          .default_threads = 1,
          .flags = {&kTimePerPointFlag, &kOpFlag, &kActiveFlag, &kPlacementFlag},
          .in_checkup = {{kTimeFlag, std::chrono::milliseconds(500)}},
          .make = Make<Cache>,
          .conclude_row = ConcludeCosts};
}

}  // namespace mtbench
