#include "mtbench/run/session.h"

#include <set>

#include "mtbench/run/context.h"
#include "mtbench/run/harness.h"
#include "mtbench/run/naming.h"
#include "mtbench/workloads/removal.h"

namespace mtbench {
namespace {

class Session {
 public:
  Session(const Plan& plan, Console& console)
      : plan_(plan), reporter_(plan.output, plan.repetitions, console), profiling_(plan.profile) {}

  void Run() {
    if (plan_.runs() > 1) reporter_.console().Note(plan_.DescribeSize());
    if (const auto& complaint = profiling_.ebpf_complaint()) {
      reporter_.console().Note("Lock waits will come from performance_schema, because of this: " +
                               *complaint);
    }
    try {
      for (size_t repetition = 0; repetition < plan_.repetitions; ++repetition) {
        for (const Case& test : plan_.cases) RunOrSkip(test, repetition);
      }
    } catch (const Refusal&) {
      FinishAfterFailure();
      throw;
    } catch (const std::exception&) {
      SayWhatRemains();
      FinishAfterFailure();
      throw;
    }
    if (reporter_.reports().empty()) throw Refusal("none of the cases could run");
    reporter_.Finish(Conclusions());
  }

 private:
  void SayWhatRemains() {
    if (!catalog_exists_) return;
    if (plan_.IsTemporary()) {
      return reporter_.console().Note(
          "The temporary sandbox goes, so nothing remains; with --sandbox DIR a run can be "
          "resumed");
    }
    const Case& first = plan_.cases.front();
    reporter_.console().Warn(
        fmt::format("catalog '{}' remains {}. {}\n  {}", first.catalog.prefix,
                    plan_.own_server ? "on " + plan_.own_server->Describe()
                                     : "in sandbox " + first.sandbox.folder->string(),
                    plan_.CanResume() ? "Run the same command to resume, or remove it with"
                                      : "This run cannot resume from it; remove it with",
                    plan_.drop_command));
  }

  // The first cause keeps its exit status, also if the terminal has hung up.
  void FinishAfterFailure() {
    try {
      reporter_.Finish({});
    } catch (const Failure& failure) {
      reporter_.console().Warn(failure.what());
    }
  }

  void RunOrSkip(const Case& test, size_t repetition) {
    if (skipped_.contains(&test)) return;
    CaseReport report;
    report.name = PlannedName(test);
    report.repetition = repetition;
    report.context = DescribeClient(plan_);
    const auto began = Clock::now();
    try {
      RunCase(test, report);
      reporter_.Add(std::move(report));
    } catch (const Refusal& refusal) {
      if (plan_.cases.size() == 1 || plan_.HasSeveralModes()) throw;
      skipped_.insert(&test);
      reporter_.Skip(report.name, refusal.what());
    } catch (const std::exception& error) {
      // A failure outside any timed phase must show in the results too.
      if (report.results.empty() || !report.results.back().measurement.failure) {
        Result& result = report.results.emplace_back();
        result.name = report.name;
        result.threads = test.threads;
        result.measurement.elapsed = Clock::now() - began;
        result.error = error.what();
      }
      reporter_.Add(std::move(report));
      throw;
    }
  }

  void RunCase(const Case& test, CaseReport& report) {
    ProvideServer(test);
    Harness harness(plan_, test, *target_, reporter_, report);
    const bool uses_catalog = test.mode->catalog_use != CatalogUse::kNone;
    if (uses_catalog) {
      catalog_exists_ = harness.catalog().stored().has_value();
      if (!found_catalog_) found_catalog_ = catalog_exists_;
      if (plan_.DropsBetweenCases()) RefuseIfCatalogWasFound(test);
    }
    harness.Preflight();
    report.context.merge(DescribeServer(test, harness));
    try {
      harness.ProfileWith(profiling_);
      if (uses_catalog) last_on_catalog_ = &test;
      test.workload->Run(harness);
    } catch (const std::exception&) {
      if (uses_catalog) catalog_exists_ = harness.catalog().stored().has_value();
      CleanUpAfterFailure(harness);
      throw;
    }
    if (uses_catalog) catalog_exists_ = harness.catalog().stored().has_value();
    harness.globals().Undo();
    for (Finding& finding : ServerFindings(test, harness)) harness.Conclude(std::move(finding));
  }

  void CleanUpAfterFailure(Harness& harness) {
    Sandbox* sandbox = harness.sandbox();
    if (const auto death = sandbox != nullptr ? sandbox->ExplainDeath() : std::nullopt)
      return reporter_.console().Fail(*death);
    try {
      harness.globals().Undo();
    } catch (const Failure& failure) {
      reporter_.console().Warn(failure.what());
    }
  }

  // Gives the case a like starting state: the last case's catalog if it can use that, and none
  // otherwise.
  void ProvideServer(const Case& test) {
    const bool in_the_way = last_on_catalog_ != nullptr && !test.CanFollow(*last_on_catalog_);
    const bool same_server = target_ && served_ == test.sandbox;
    if (plan_.IsTemporary() && (in_the_way || !same_server)) last_on_catalog_ = nullptr;
    if (!same_server || (plan_.IsTemporary() && in_the_way)) {
      target_.reset();
      target_.emplace(plan_, test, profiling_.SandboxOptions(), reporter_.console());
      served_ = test.sandbox;
    }
    if (in_the_way && last_on_catalog_ != nullptr) RemoveLastCatalog();
  }

  void RefuseIfCatalogWasFound(const Case& test) const {
    if (found_catalog_ != true) return;
    throw Refusal(
        "these cases drop their catalog in between, and '{}' was there before; choose another "
        "--prefix, or remove it with --mode drop",
        test.catalog.prefix);
  }

  void RemoveLastCatalog() {
    // The plan cannot foresee this drop if cases between the two are skipped.
    RefuseIfCatalogWasFound(*last_on_catalog_);
    Case cleanup = *last_on_catalog_;
    cleanup.catalog = {.prefix = cleanup.catalog.prefix};
    CaseReport unused;
    Harness harness(plan_, cleanup, *target_, reporter_, unused);
    harness.OpenClients();
    RemoveCatalog(harness);
    catalog_exists_ = false;
    harness.Settle();
    last_on_catalog_ = nullptr;
  }

  std::vector<Finding> Conclusions() const {
    std::vector<Finding> findings;
    for (const Mode& mode : Modes()) {
      if (mode.conclude == nullptr) continue;
      std::vector<const Result*> results;
      for (const CaseReport& report : reporter_.reports()) {
        if (!report.name.starts_with(std::string(mode.name) + "/")) continue;
        for (const Result& result : report.results) results.push_back(&result);
      }
      for (Finding& finding : mode.conclude(results)) findings.push_back(std::move(finding));
    }
    return findings;
  }

  const Plan& plan_;
  Reporter reporter_;
  Profiling profiling_;
  std::optional<Target> target_;
  SandboxSettings served_;
  // The last case that may have left a catalog on the server.
  const Case* last_on_catalog_ = nullptr;
  // Whether there is a catalog, as far as this run has seen.
  bool catalog_exists_ = false;
  // Whether there was one at the first look, which is then not this run's to drop between cases.
  std::optional<bool> found_catalog_;
  std::set<const Case*> skipped_;
};

}  // namespace

void RunPlan(const Plan& plan, Console& console) { Session(plan, console).Run(); }

}  // namespace mtbench
