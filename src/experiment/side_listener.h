#pragma once

#include <set>

#include "mtbench/results/listener.h"

namespace mtbench {

// Makes the rounds of one side of a pair read like one trial: nothing is said twice, and each
// round's series goes on from the last.
class SideListener : public Listener {
 public:
  explicit SideListener(Listener& listener) : listener_(listener) {}

  void BeginComparison() { earlier_ = latest_ = {}; }
  void BeginRound() { earlier_ = latest_; }

  void Begin(const RunStep& step) override { listener_.Begin(step); }
  void Note(std::string_view text) override;
  void Warn(const Finding& warning) override;
  void Show(const std::optional<Progress>& progress) override { listener_.Show(progress); }
  void AddInterval(const std::string& row, size_t repetition, const Snapshot& from,
                   const Snapshot& to, const Figures& more) override;
  fs::path MakeProfileFolder(const std::string& row, size_t repetition) override {
    return listener_.MakeProfileFolder(row, repetition);
  }
  void Add(TrialReport report) override { listener_.Add(std::move(report)); }
  void Add(Skip skip) override { listener_.Add(std::move(skip)); }

 private:
  bool IsNews(std::string_view text);

  Listener& listener_;
  std::set<std::string> said_;
  std::map<std::string, Snapshot> earlier_;  // By row.
  std::map<std::string, Snapshot> latest_;
};

}  // namespace mtbench
