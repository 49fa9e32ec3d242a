#pragma once

#include <memory>
#include <optional>

#include "mtbench/catalog/traffic_mix.h"
#include "mtbench/engine/chooser.h"
#include "mtbench/observe/cache_counters.h"
#include "mtbench/tenant/workload_script.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// How a transaction gets to its tenant: on a pooled connection, or with a login of its own.
enum class Reach { kUse, kConnect };
inline constexpr Choices<Reach, 2> kReaches{{"use", "connect"}};

// What an application sends, and how.
struct Application {
  bool writes() const { return script && script->preview().Writes(); }
  Login login() const { return script ? Login::kTenant : Login::kOfCatalog; }
  std::vector<std::string> SampleSql(const CatalogSpec& spec) const;

  // Throws Refusal for a mistake that the catalog's design shows.
  void CheckOnPaper(const CatalogSpec& spec) const;
  // The same for all that the server finds, without a change to the catalog.
  void TryOut(const CatalogSpec& spec, Catalog& catalog, const Dialect& dialect) const;

  // Builds the catalog, with the rows that its keys refer to.
  void Furnish(Trial& trial) const;

  std::shared_ptr<const WorkloadScript> script;  // Null for the default mix.
  std::optional<Reach> reach;
  std::optional<size_t> prepared;  // How many server-side statements a connection keeps at most.
  Popularity popularity;
};

// How much of a phase's work was not done.
struct TrafficOutcome {
  // As `empty_share` and `failed_share`.
  void SetIn(Figures& figures) const;

  // Of the lookups in the transactions that succeeded, those that found no row. Nothing if there
  // was no lookup.
  std::optional<double> empty_share;
  // Of the transactions, those that were rejected or abandoned. Nothing if none ran.
  std::optional<double> failed_share;
  // False if the tenants have just the rows of their file, where a lookup may rightly find none.
  bool has_generated_rows = true;
};

// An application's traffic on all connections of a trial, which are of no use for anything else
// afterwards. It borrows the trial, and must outlive its phases. Main thread only.
class Traffic {
 public:
  // Tries each transaction in the first tenant, and rolls it back. Throws Refusal, with the line.
  Traffic(Trial& trial, const Application& application);
  ~Traffic();

  // A phase without a schedule, over the first `tenants`. With one seed, phases with the same
  // `stream` choose the same transactions and tenants. If it is measured, its row has its Outcome.
  Phase Over(uint64_t tenants, uint64_t stream);

  // Lets a phase report what the caches did.
  std::shared_ptr<const CacheCounters> ObserveCaches(Phase& phase);

  // Of the latest phase.
  TrafficOutcome Outcome() const;
  // Gives each transaction a row, from that of the latest phase.
  void RecordTransactions(Result& whole);
  // Warns of those that failed or found nothing in that phase. Throws Failure if all failed.
  void CheckTransactions();

 private:
  class Stage;
  struct State;

  void TryEach();

  Trial& trial_;
  std::unique_ptr<State> state_;
};

}  // namespace mtbench
