#pragma once

#include "cli/options.h"
#include "mtbench/experiment/experiment.h"

namespace mtbench {

inline Options OptionsOf(const std::string& flags) {
  Strings words = Split("mtbench --no-defaults " + flags, ' ');
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  return ReadOptions(ReadCommandLine(TakeSecrets(argv)));
}

struct RecordingListener : Listener {
  void Begin(const RunStep& step) override { steps.push_back(step); }
  void Note(std::string_view /*text*/) override {}
  void Warn(const Finding& warning) override { warnings.push_back(Word(warning)); }
  void Show(const std::optional<Progress>& /*progress*/) override {}
  void AddInterval(const std::string& /*row*/, size_t /*repetition*/, const Snapshot& /*from*/,
                   const Snapshot& /*to*/, const Figures& /*more*/) override {}
  fs::path MakeProfileFolder(const std::string& /*row*/, size_t /*repetition*/) override {
    return {};
  }
  void Add(TrialReport report) override { reports.push_back(std::move(report)); }
  void Add(Skip skip) override { skipped.push_back(std::move(skip)); }

  std::vector<RunStep> steps;
  std::vector<TrialReport> reports;
  std::vector<Skip> skipped;
  Strings warnings;
};

// Runs a command line through the real flags, modes and sweep, against no server at all.
// NOLINTNEXTLINE(misc-multiple-inheritance): it plays both ends of a sweep.
class FakeLab : private Lab, public RecordingListener {
 public:
  // Gives a line for each trial: its catalog action and its name.
  Strings Sweep(const std::string& flags) {
    options_ = OptionsOf(flags);
    run_ = PlanRun(options_.cases, options_.settings, *this, *this);
    RunSweep(run_, options_.settings, *this, *this);

    return lines_;
  }

  void Holds(uint64_t tables) {
    found = {CatalogRequest().ForNewCatalog(tables, Layout::kFile), tables, tables, true};
  }

  CatalogState found;
  DiskSpace room{kGiB * kKiB, UINT64_MAX};
  TrialCheck when_checked = [](const TrialOrder&) {};
  TrialCheck when_run = [](const TrialOrder&) {};

  Strings follow_ups;  // What each trial's evidence points to.
  std::vector<TrialOrder> orders;

 private:
  CatalogState FindCatalog(const std::vector<Case>& /*cases*/) override { return found; }
  ServerFacts FactsFor(const Case& test) override {
    ServerFacts facts{.server = std::make_shared<ServerInfo>(Dialect("10.11.6-MariaDB")),
                      .timeout = options_.settings.timeout};
    if (options_.settings.own_server) return facts;
    facts.sandbox = test.sandbox;
    if (!test.sandbox.page_size) facts.sandbox->page_size = settled_page_size_;
    facts.room = room;
    facts.is_new = !found.catalog;
    return facts;
  }
  void Visit(const ResolvedCase& test) override {
    if (!settled_page_size_) settled_page_size_ = test.storage().page_size;
  }
  std::vector<TenantClass> Introspect(const ResolvedCase& test) override {
    return test.spec.classes();
  }
  void Check(const TrialOrder& order) override { when_checked(order); }
  void Rehearse(const TrialOrder& /*order*/) override {}
  void Prepare(const TrialOrder& /*order*/) override {}
  void Run(const TrialOrder& order, TrialReport& report) override {
    constexpr Choices<CatalogAction, 5> kActions{{"leave", "build", "reuse", "grow", "rebuild"}};
    when_run(order);
    report.follow_ups = follow_ups;
    orders.push_back(order);
    lines_.push_back(kActions.Name(order.decision.action) + " " + report.name);
  }

  Options options_;
  RunPlan run_;
  std::optional<uint64_t> settled_page_size_;  // By the first server's data.
  Strings lines_;
};

}  // namespace mtbench
