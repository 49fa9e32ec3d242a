#include "modes/alter/migrate.h"

#include "mtbench/steps/tenant_by_tenant.h"

#include "modes/alter/projection.h"

namespace mtbench {
namespace {

class Migrate : public Workload {
 public:
  Migrate(UserScript script, const WalkOptions& options, uint64_t project_to)
      : options_(options),
        project_to_(project_to),
        script_(std::make_shared<UserScript>(std::move(script))) {}

  Needs needs() const override {
    return {.privileges = {"ALTER", "CREATE", "DROP", "INDEX", "INSERT"},
            .writes = true,
            .migration = script_};
  }

  void Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const override {
    if (spec.has_tenants()) return;
    throw UsageError(
        "{} names its own tables, so it needs a --tenant that has them; for any other catalog, "
        "--alter-sql must name its table as {{schema}}.{{table}}",
        script_->origin());
  }

  void Run(Trial& trial) const override {
    const CatalogSpec& spec = trial.spec();
    trial.catalog().ChooseLayout(spec, trial.node().globals());
    const Migration migration = trial.catalog().TryMigration(spec, *script_);
    trial.catalog().BeginMigration(migration);
    Phase phase = Migrations(trial, migration);
    ObserveAsUsual(trial, phase, options_);
    Result& result = trial.Measure(phase);
    const double rate = result.measurement.PerSecond();
    result.figures.Set(kTenantRate, rate);
    Project(result, project_to_, rate * static_cast<double>(spec.tables_per_schema));
  }

  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const ServerInfo& /*server*/) const override {
    return {script_->preview().statements.front().sql};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override { return {{"alter", "migration"}}; }

 private:
  WalkOptions options_;
  uint64_t project_to_;
  std::shared_ptr<const UserScript> script_;
};

}  // namespace

std::unique_ptr<Workload> MakeMigration(UserScript script, const WalkOptions& options,
                                        uint64_t project_to) {
  if (script.preview().statements.empty()) throw UsageError("{} holds no change", script.origin());
  return std::make_unique<Migrate>(std::move(script), options, project_to);
}

}  // namespace mtbench
