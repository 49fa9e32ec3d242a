#include "modes/traffic/tenant_load.h"

#include "mtbench/base/files.h"

namespace mtbench {
namespace {

const auto kWorkloadFlag = Flag("workload", takes::Path("FILE"),
                                "Your transactions; without it, a mix on the tables' keys")
                               .AsInput()
                               .Once();
const auto kReachFlag =
    Flag("reach", takes::OneOf("HOW", kReaches),
         "use: change schema on a pooled connection; connect: log in for each transaction")
        .WithDefault(Reach::kUse)
        .AsList();
const auto kPreparedFlag =
    Flag("prepared", takes::Nothing(), "Use server-side prepared statements");
const auto kPreparedCacheFlag =
    Flag("prepared-cache", takes::Count(1, 4096), "How many of them a connection keeps")
        .WithDefault(256)
        .AsList();

Application ReadApplication(const Arguments& arguments) {
  Application application{.reach = arguments.Find(kReachFlag),
                          .popularity = ReadPopularity(arguments)};
  if (const auto file = arguments.Find(kWorkloadFlag)) {
    application.script =
        std::make_shared<WorkloadScript>(ReadUserText(*file, "--workload file"), file->string());
  }
  if (arguments.IsOn(kPreparedFlag)) application.prepared = arguments.Get(kPreparedCacheFlag);
  return application;
}

}  // namespace

Service Service::Read(const Arguments& arguments) {
  Service service{ReadTimedLoad(arguments, kArrivalsFlag), ReadApplication(arguments)};
  service.load.batch = 1;  // The flag may be there for another mode of the list.
  return service;
}

Service Service::ReadUnpaced(const Arguments& arguments, const Flag<Duration>& time) {
  Service service = Read(arguments);
  service.load.time = arguments.Get(time);
  service.load.rate.reset();
  return service;
}

std::vector<const AnyFlag*> Service::FlagsAfter(std::vector<const AnyFlag*> own) {
  own.insert(own.end(),
             {&kWorkloadFlag, &kWarmupFlag, &kConnectionsFlag, &kReachFlag, &kPreparedFlag,
              &kPreparedCacheFlag, &kDistributionFlag, &kZipfExponentFlag, &kParetoShareFlag});
  return own;
}

Service Service::WithChores(const Arguments& arguments) && {
  meanwhile = Meanwhile(arguments);
  if (application.script) meanwhile.RefuseTakenNames(*application.script);
  return std::move(*this);
}

Needs TenantLoad::needs() const {
  const auto& [load, application, meanwhile] = service_;
  Needs needs = meanwhile.needs();
  const auto& script = application.script;
  const auto own = script ? script->preview().Privileges() : std::vector<std::string>{"SELECT"};
  needs.privileges.insert(needs.privileges.end(), own.begin(), own.end());
  needs.trusts_census = !meanwhile.migrates();
  needs.writes = needs.writes || application.writes();
  needs.connections = load.connections;
  // A server counts a session for a moment after its client has left.
  if (application.reach == Reach::kConnect) needs.spare_connections += load.connections.value_or(0);
  needs.transactions = script;
  needs.effort = {.time = load.length(), .per_table = 0.3};  // Rows are loaded first.
  return needs;
}

Labels TenantLoad::RowLabels(const CatalogSpec& /*spec*/) const {
  const Application& application = service_.application;
  Labels labels = {{"distribution", kDistributions.Name(application.popularity.distribution)}};
  if (application.reach == Reach::kConnect) labels.emplace_back("reach", "connect");
  if (application.prepared) labels.emplace_back("prepared", "1");
  for (const Labels& more : {service_.meanwhile.RowLabels(), service_.load.RowLabels()})
    labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

std::vector<std::string> TenantLoad::SampleSql(const CatalogSpec& spec,
                                               const ServerInfo& /*server*/) const {
  std::vector<std::string> samples = service_.application.SampleSql(spec);
  for (const std::string& sql : service_.meanwhile.SampleSql(spec)) samples.push_back(sql);
  return samples;
}

std::string TenantLoad::Load(size_t threads) const {
  const Application& application = service_.application;
  const auto& script = application.script;
  return fmt::format("{} on {}, with a {} choice of the tenant",
                     script
                         ? "the transactions of " + fs::path(script->origin()).filename().string()
                         : "the built-in mix of transactions",
                     FormatCountOf(service_.load.connections.value_or(threads), "connection"),
                     kDistributions.Name(application.popularity.distribution));
}

std::string_view TenantLoad::Lacks(std::string_view flag) const {
  if (flag == kPreparedCacheFlag.name && !service_.application.prepared) return "--prepared";
  const bool is_of_change =
      flag == kAlterFlag.name || flag == kAlterSqlFlag.name || flag == kMigrationFlag.name;
  if (is_of_change && !service_.meanwhile.migrates()) return "--meanwhile migrate";
  return LackOf(service_.application.popularity, flag);
}

void TenantLoad::Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const {
  service_.meanwhile.Check(spec);
}

void TenantLoad::TryOut(const CatalogSpec& spec, Catalog& catalog, const Dialect& dialect) const {
  service_.application.TryOut(spec, catalog, dialect);
}

void TenantLoad::CheckOnPaper(const CatalogSpec& spec) const {
  service_.application.CheckOnPaper(spec);
}

void TenantLoad::Furnish(Trial& trial) const {
  service_.application.Furnish(trial);
  service_.meanwhile.Furnish(trial);
}

}  // namespace mtbench
