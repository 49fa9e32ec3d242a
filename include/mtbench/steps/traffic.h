#pragma once

#include "mtbench/engine/chooser.h"
#include "mtbench/steps/sender.h"

namespace mtbench {

// How a transaction gets to its tenant: on a pooled connection, or with a login of its own.
enum class Reach { kUse, kConnect };
inline constexpr Choices<Reach, 2> kReaches{{"use", "connect"}};

// What an application sends, and how.
struct Application {
  bool writes() const { return script && script->preview().Writes(); }
  Login login() const { return script ? Login::kTenant : Login::kOfCatalog; }
  std::shared_ptr<const WorkloadScript> script;  // Null for the default mix.
  std::optional<Reach> reach;
  std::optional<size_t> prepared;  // How many server-side statements a connection keeps at most.
  Popularity popularity;
  std::optional<uint64_t> active{};  // The first so many tenants. Without it, all.
};

std::shared_ptr<const Sendable> PartFor(const Application& application, const Pacing& pacing);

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

// An application's transactions. The trial's connections are of no use for anything else
// afterwards.
class Traffic : public Sender {
 public:
  // Tries each transaction in one tenant, and rolls it back. Throws Refusal, with the line.
  Traffic(Trial& trial, const Application& application);
  ~Traffic() override;

  // If the phase is measured, its row has its Outcome.
  Phase Over(uint64_t stream) override;
  std::shared_ptr<const CacheCounters> ObserveCaches(Phase& phase) override;
  void Check(Result& row) override;
  void Itemise(Result& whole) override;
  // Of the latest phase.
  TrafficOutcome Outcome() const;

 private:
  class Stage;
  struct State;

  void TryEach();

  Trial& trial_;
  std::unique_ptr<State> state_;
};

}  // namespace mtbench
