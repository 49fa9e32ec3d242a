#include "modes/tune/tune.h"

namespace mtbench {
namespace {

constexpr double kLeastGain = 1.02;
constexpr double kShowableGain = 1.05;  // A smaller one would take more rounds than there are.
constexpr double kGainToRuleOut = 1.1;  // Before a change is said not to help.
constexpr size_t kMostRounds = 3;
constexpr size_t kLeastRoundsToConfirm = 2;

// Leaves out what is for a setting that the list already has.
void AddNew(const std::vector<Settings>& changes, std::vector<Settings>& list) {
  for (const Settings& change : changes) {
    const auto has_it = [&](const Settings& each) { return each.contains(change.begin()->first); };
    if (std::ranges::none_of(list, has_it)) list.push_back(change);
  }
}

// For a test that showed no gain. `clear` is what that means if it rules a gain out.
Attempt::Result LossOf(const PairedTest& test, Attempt::Result clear) {
  return test.is_inconclusive() ? Attempt::Result::kInconclusive : clear;
}

class Tuner {
 public:
  Tuner(Testbed& testbed, const TuningPlan& plan) : testbed_(testbed), plan_(plan) {}

  Tuning Run() && {
    if (tuning_.start.memory > plan_.demand.memory || plan_.work.Objection(tuning_.start.outcome))
      return std::move(tuning_);
    while (TryNextCandidate()) {
    }
    while (HasTimeFor(RoundsToFinishWith(kept_)) && TakeOneAway()) {
    }
    if (!kept_.empty()) Confirm();
    if (!plan_.relaxation.empty() && tuning_.untried.empty() && HasTimeFor(1))
      tuning_.relaxed =
          Hold(tuning_.kept, Merged(tuning_.kept, plan_.relaxation), 1, 1, std::nullopt);
    return std::move(tuning_);
  }

 private:
  // What did not help may do so once something else has been mended, so it gets another try then.
  bool TryNextCandidate() {
    AddNew(BeyondLimit(now_, plan_.demand, &Demand::descriptors), tuning_.beyond_descriptors);
    AddNew(BeyondLimit(now_, plan_.demand, &Demand::memory), tuning_.beyond_memory);
    return std::ranges::any_of(Propose(now_, plan_.demand), [&](const Candidate& candidate) {
      return !settled_.contains(candidate.name) && dismissed_.insert(candidate.name).second &&
             Try(candidate);
    });
  }

  bool Try(const Candidate& candidate) {
    for (const Settings& change : candidate.sizes) {
      const Settings all = Merged(kept_, change);
      // One change that is confirmed as a whole is worth more than none.
      if (!HasTimeFor(1 + (kept_.empty() ? kLeastRoundsToConfirm : RoundsToFinishWith(all)))) {
        tuning_.untried.push_back(change);
        break;
      }
      const std::optional<PairedTest> test = Compare(kept_, all);
      using enum Attempt::Result;
      if (!test) {
        Log({change, kTooMuchMemory, candidate.evidence});
        continue;
      }
      Log({change, test->shows_gain() ? kHelps : LossOf(*test, kNoClearGain), candidate.evidence,
           test});
      if (!test->shows_gain()) return false;

      kept_ = all;
      now_ = test->sides[1];
      dismissed_.clear();
      settled_.insert(candidate.name);
      return true;
    }
    settled_.insert(candidate.name);  // Memory and time only get shorter.
    return false;
  }

  // Once one has gone, the others' merits are no longer known.
  bool TakeOneAway() {
    for (const auto& [name, value] : kept_) {
      Settings others = kept_;
      others.erase(name);
      const bool is_news = !tests_.contains({others, kept_});
      const PairedTest test = Compare(others, kept_, false).value();
      // One that saves memory may be what keeps the others within the limit.
      const bool is_needed = test.shows_gain() || test.sides[0].memory > plan_.demand.memory;
      using enum Attempt::Result;
      if (is_news || !is_needed)
        Log({{{name, value}}, is_needed ? kNeeded : LossOf(test, kRodeAlong), "", test});
      if (!is_needed) {
        kept_ = others;
        tuning_.merits.clear();
        return true;
      }
      tuning_.merits.emplace(name, test);
    }
    return false;
  }

  void Confirm() {
    tuning_.confirmation = Hold({}, kept_, kLeastRoundsToConfirm, kMostRounds, plan_.demand.memory);
    if (!tuning_.confirmation) Log({kept_, Attempt::Result::kTooMuchMemory});
    if (tuning_.confirmation && tuning_.confirmation->shows_gain()) tuning_.kept = kept_;
  }

  // While settings are chosen, a margin is left for the next start to take a little more memory.
  std::optional<PairedTest> Compare(const Settings& base, const Settings& other,
                                    bool is_limited = true) {
    if (const auto known = tests_.find({base, other}); known != tests_.end()) return known->second;
    const uint64_t memory = plan_.demand.memory / 100 * 97;
    std::optional<PairedTest> test =
        Hold(base, other, 1, kMostRounds, is_limited ? std::optional(memory) : std::nullopt);
    if (test) tests_.emplace(std::pair(base, other), *test);
    return test;
  }

  std::optional<PairedTest> Hold(const Settings& base, const Settings& other, size_t least,
                                 size_t most, std::optional<uint64_t> memory) {
    PairedTest test;
    for (size_t round = 0; round < most; ++round) {
      if (round >= least && !(IsWorthAnotherRound(test) && HasTimeFor(1 + kLeastRoundsToConfirm)))
        break;
      const Duration before = testbed_.Spent();
      const std::optional<PairedRound> played = testbed_.Play(base, other, round, memory);
      if (!played) return std::nullopt;
      round_time_ = (round_time_ + testbed_.Spent() - before) / 2;
      test.Add(*played);
    }
    return test;
  }

  // To show a likely gain; or to rule one out, while the answer may yet be that nothing helps.
  bool IsWorthAnotherRound(const PairedTest& test) const {
    if (test.shows_gain()) return false;
    return test.gain().value >= kShowableGain || (kept_.empty() && test.is_inconclusive());
  }

  static size_t RoundsToFinishWith(const Settings& settings) {
    return (settings.size() > 1 ? settings.size() : 0) + kLeastRoundsToConfirm;
  }

  bool HasTimeFor(size_t rounds) const {
    return testbed_.Spent() + round_time_ * static_cast<int64_t>(rounds) <= plan_.budget;
  }

  void Log(Attempt attempt) { plan_.on_attempt(tuning_.attempts.emplace_back(std::move(attempt))); }

  Testbed& testbed_;
  const TuningPlan& plan_;
  Tuning tuning_{testbed_.Look()};
  Settings kept_;
  Observation now_ = tuning_.start;  // With those.
  Duration round_time_ = 2 * testbed_.Spent();
  std::set<std::string> settled_;    // Candidates that get no further try,
  std::set<std::string> dismissed_;  // and those that get none until another is kept.
  std::map<std::pair<Settings, Settings>, PairedTest> tests_;
};

}  // namespace

bool PairedTest::shows_gain() const { return gain().low() > kLeastGain; }

bool PairedTest::is_inconclusive() const { return !shows_gain() && gain().high() > kGainToRuleOut; }

double PairedTest::AddedMemory() const {
  return static_cast<double>(sides.at(1).memory) - static_cast<double>(sides.at(0).memory);
}

void PairedTest::Add(const PairedRound& played) {
  ratios.push_back(played.ratio);
  const std::vector<Observation> earlier =
      std::exchange(sides, {played.sides.begin(), played.sides.end()});
  for (size_t side = 0; side < earlier.size(); ++side) {
    sides[side].measured.Append(earlier[side].measured);
    sides[side].measured.timeline = {};  // Rounds have no trend.
    sides[side].memory = std::max(sides[side].memory, earlier[side].memory);
  }
}

Tuning Tune(Testbed& testbed, const TuningPlan& plan) { return Tuner(testbed, plan).Run(); }

}  // namespace mtbench
