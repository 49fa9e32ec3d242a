#pragma once

#include "mtbench/experiment/case.h"
#include "mtbench/experiment/pair_scheduler.h"

namespace mtbench {

// What the rounds of one paired comparison have shown so far, and whether that is enough. Pure.
class PairTally {
 public:
  using Reports = std::array<TrialReport, 2>;

  // `blank` has the names of the sides' trials.
  PairTally(const Pairing& pairing, Reports blank) : pairing_(pairing), sides_(std::move(blank)) {}

  void Add(Reports round, const RoundOfTurns& turns);
  size_t rounds() const { return rounds_; }
  bool WantsMore() const;
  std::string DescribeProgress() const;

  // A report for each side, with the ratios in the second's. `names` are what people call them.
  Reports Finish(const std::array<std::string, 2>& names, const PairScheduler& turns) &&;
  // With no ratios, since the last round failed.
  Reports Abandon(Reports last_round) &&;

 private:
  using Rounds = std::vector<RoundRatio>;

  const PairedRatio& JudgedBy() const;
  std::string NameOfRatio() const;
  const Rounds* Judged() const;
  Finding DescribeRatios(const std::string& phase, const std::array<std::string, 2>& names) const;
  Findings DescribeTurns(const PairScheduler& turns, Result& judged) const;
  Finding DescribeEnd() const;
  void NoteWarming(size_t side);

  Pairing pairing_;
  Reports sides_;
  std::set<std::string> phases_;  // Those that took turns. Other rows follow from them.
  std::string judged_;            // The longest of them, whose ratio ends the comparison.
  std::map<std::pair<std::string, const PairedRatio*>, Rounds> ratios_;  // By phase.
  std::array<std::vector<double>, 2> rises_;  // Of each side in each round.
  size_t rounds_ = 0;
  size_t pairs_ = 0;
  Duration spent_{};  // Of --time.
};

}  // namespace mtbench
