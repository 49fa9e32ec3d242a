#pragma once

#include "modes/traffic/meanwhile.h"
#include "mtbench/steps/traffic.h"

namespace mtbench {

// What a server is to do for its tenants.
struct Service {
  // All but the chores. Throws UsageError.
  static Service Read(const Arguments& arguments);
  // The same for a mode that sets the rate itself, and has a default of its own for --time.
  static Service ReadUnpaced(const Arguments& arguments, const Flag<Duration>& time);
  // The flags that it reads, apart from --time, --rate, --arrivals and --active; after those of
  // `own`.
  static std::vector<const AnyFlag*> FlagsAfter(std::vector<const AnyFlag*> own);

  Service WithChores(const Arguments& arguments) &&;  // Throws UsageError.

  size_t ConnectionsIn(const Trial& trial) const {
    return std::max(trial.setup().name.threads, load.connections.value_or(0));
  }

  TimedLoad load;
  Application application;
  Meanwhile meanwhile{};
};

// What the workloads have in common that send an application's traffic.
class TenantLoad : public Workload {
 public:
  explicit TenantLoad(Service service) : service_(std::move(service)) {}

  Needs needs() const override;
  Labels RowLabels(const CatalogSpec& spec) const override;
  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& server) const override;
  std::string Load(size_t threads) const override;
  std::string_view Lacks(std::string_view flag) const override;
  void Check(const CatalogSpec& spec, const Prospect& prospect) const override;
  void TryOut(const CatalogSpec& spec, Catalog& catalog, const Dialect& dialect) const override;
  void CheckOnPaper(const CatalogSpec& spec) const override;
  void Furnish(Trial& trial) const override;

 protected:
  const Service& service() const { return service_; }

 private:
  Service service_;
};

inline const auto kMemoryLimitFlag =
    Flag("memory-limit", takes::Bytes(kMiB), "The most resident memory that the server may have")
        .AsList();

}  // namespace mtbench
