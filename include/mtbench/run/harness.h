#pragma once

#include <memory>
#include <optional>

#include "mtbench/cli/plan.h"
#include "mtbench/observe/profiling.h"
#include "mtbench/report/reporter.h"
#include "mtbench/run/target.h"

namespace mtbench {

// The Bench of one case on one server. Fills `report` as the workload goes.
class Harness : public Bench {
 public:
  // Connects, locks the catalog and reads its manifest. Changes nothing.
  Harness(const Plan& plan, const Case& test, Target& target, Reporter& reporter,
          CaseReport& report);

  // Throws Refusal, with everything that stands in the way, or opens the workers' connections.
  void Preflight();

  void OpenClients();

  // Profiles every measured phase from now on. Throws Refusal if this server does not allow that.
  void ProfileWith(const Profiling& profiling);

  const CatalogSpec& spec() const override { return spec_; }
  Catalog& catalog() override { return catalog_.value(); }
  const ServerInfo& server() const override { return server_; }
  const LocalServer& local() const override { return local_; }
  Sandbox* sandbox() override { return target_.sandbox(); }
  Connection& admin() override { return admin_; }
  GlobalChanges& globals() override { return globals_; }
  std::deque<Client>& clients() override { return clients_; }
  uint64_t seed() const override { return plan_.seed; }

  Measurement Prepare(const Phase& phase) override;
  Result& Measure(const Phase& phase) override;
  Result& Record(const Phase& phase, Measurement measurement) override;
  Result& Time(const Phase& phase, const std::function<void()>& operation) override;
  void Reconnect() override;
  void Settle() override;
  void Conclude(Finding finding) override { report_.findings.push_back(std::move(finding)); }
  void Warn(const std::string& warning) override { reporter_.console().Warn(warning); }

 private:
  // Starts the observers in order, and stops them in reverse unless the phase fails.
  Measurement Run(const Phase& phase, const Observers& observers,
                  const std::optional<std::string>& row);
  ErrorTally TakeErrors();

  const Plan& plan_;
  const Case& case_;
  Target& target_;
  Reporter& reporter_;
  CaseReport& report_;
  Connection admin_;
  ServerInfo server_;
  LocalServer local_;
  GlobalChanges globals_;
  std::optional<Catalog> catalog_;
  CatalogSpec spec_;
  std::deque<Client> clients_;
  Profiler profiler_;
};

}  // namespace mtbench
