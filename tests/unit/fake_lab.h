#pragma once

#include "cli/options.h"
#include "mtbench/experiment/sweep.h"

namespace mtbench {

// Runs a command line through the real flags, modes and sweep, against no server at all.
class FakeLab : private Lab, private Listener {
 public:
  // Gives a line for each trial: its fate and its name.
  std::vector<std::string> Sweep(const std::string& flags) {
    std::vector<std::string> words = Split("mtbench --no-defaults " + flags, ' ');
    std::vector<char*> argv;
    argv.reserve(words.size());
    for (std::string& word : words) argv.push_back(word.data());
    options_ = ReadOptions(ReadCommandLine(argv));
    sweep_.emplace(options_.cases, options_.settings, static_cast<Lab&>(*this),
                   static_cast<Listener&>(*this));
    sweep_->Run();
    return lines_;
  }

  void Holds(uint64_t tables) {
    found = {CatalogRequest().ForNewCatalog(tables, Layout::kFile), tables, tables, true};
  }

  Standing found;
  DiskSpace room{kGiB * kKiB, UINT64_MAX};
  TrialCheck when_checked = [](const TrialOrder&) {};
  TrialCheck when_run = [](const TrialOrder&) {};

  std::vector<RunStep> steps;
  std::vector<TrialOrder> orders;
  std::vector<TrialReport> reports;
  std::vector<Skip> skipped;
  std::vector<std::string> warnings;

 private:
  Standing FindCatalog(const std::vector<Case>& /*cases*/) override { return found; }
  Prospect Foresee(const Case& test) override {
    Prospect prospect{.server = std::make_shared<ServerInfo>(Dialect("10.11.6-MariaDB")),
                      .timeout = options_.settings.timeout};
    if (options_.settings.own_server) return prospect;
    prospect.sandbox = test.sandbox;
    prospect.room = room;
    prospect.is_new = !found.catalog;
    return prospect;
  }
  void Visit(const ResolvedCase& /*test*/) override {}
  std::shared_ptr<const SchemaTemplate> Study(const ResolvedCase& test) override {
    return test.spec.classes()[0].contents;
  }
  void Check(const TrialOrder& order) override { when_checked(order); }
  void Rehearse(const TrialOrder& /*order*/) override {}
  void Prepare(const TrialOrder& /*order*/) override {}
  void Run(const TrialOrder& order, TrialReport& report) override {
    constexpr Choices<Fate, 5> kFates{{"leave", "build", "reuse", "grow", "rebuild"}};
    when_run(order);
    orders.push_back(order);
    lines_.push_back(kFates.Name(order.decision.fate) + " " + report.name);
  }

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

  Options options_;
  std::optional<mtbench::Sweep> sweep_;
  std::vector<std::string> lines_;
};

}  // namespace mtbench
