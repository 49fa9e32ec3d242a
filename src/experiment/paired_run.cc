#include "experiment/pair_tally.h"
#include "mtbench/experiment/experiment.h"

namespace mtbench {
namespace {

// Makes the rounds of one side of a pair read like one trial: nothing is said twice, and each
// round's series goes on from the last.
class SideListener : public Listener {
 public:
  explicit SideListener(Listener& listener) : listener_(listener) {}

  void BeginComparison() { earlier_ = latest_ = {}; }
  void BeginRound() { earlier_ = latest_; }

  void Begin(const RunStep& step) override { listener_.Begin(step); }
  void Note(std::string_view text) override {
    if (IsNews(text)) listener_.Note(text);
  }

  void Warn(const Finding& warning) override {
    if (IsNews(Word(warning))) listener_.Warn(warning);
  }

  void Show(const std::optional<Progress>& progress) override { listener_.Show(progress); }
  void AddInterval(const std::string& row, size_t repetition, const Snapshot& from,
                   const Snapshot& to, const Figures& more) override {
    Snapshot start = earlier_[row];
    Snapshot& end = latest_[row] = start;
    listener_.AddInterval(row, repetition, start += from, end += to, more);
  }

  fs::path MakeProfileFolder(const std::string& row, size_t repetition) override {
    return listener_.MakeProfileFolder(row, repetition);
  }
  void Add(TrialReport report) override { listener_.Add(std::move(report)); }
  void Add(Skip skip) override { listener_.Add(std::move(skip)); }

 private:
  // Other figures in the same words are not.
  bool IsNews(std::string_view text) {
    std::string words(text);
    std::erase_if(words, [](char c) { return Contains("0123456789.,", std::string_view(&c, 1)); });
    return said_.insert(words).second;
  }

  Listener& listener_;
  std::set<std::string> said_;
  std::map<std::string, Snapshot> earlier_;  // By row.
  std::map<std::string, Snapshot> latest_;
};

// One side of a pair: its servers, and how each round gets a new start of one.
class Side {
 public:
  Side(const LabMaker& make_lab, Listener& listener)
      : listener_(listener), lab_(make_lab(listener_)) {}

  Lab& lab() { return *lab_; }
  SideListener& listener() { return listener_; }
  const ResolvedCase& test() const { return alone_.front(); }

  void Enter(const ResolvedCase& test) {
    alone_ = {test};
    alone_.front().continues = false;
    // The second of three trials is what every later one is like.
    plan_ = MakePlan(alone_, 3, {.has_remains = true}, false, [](const TrialOrder&) {});
  }

  TrialOrder PrepareRound() {
    TrialOrder order = plan_.trials.at(std::exchange(has_run_, true) ? 1 : 0);
    order.needs_cold_start = test().needs().wants_tables() || !order.decision.starts_anew;
    listener_.BeginRound();
    lab_->Prepare(order);
    return order;
  }

 private:
  SideListener listener_;
  std::unique_ptr<Lab> lab_;
  std::vector<ResolvedCase> alone_;
  Plan plan_;
  bool has_run_ = false;
};

using Sides = std::array<std::unique_ptr<Side>, 2>;

class PairedComparison {
 public:
  PairedComparison(const Sides& sides, const RunSettings& settings, size_t repetition,
                   Listener& listener)
      : sides_(sides),
        pairing_(settings.pairing.value()),
        listener_(listener),
        blank_{TrialReport{.name = sides[0]->test().name.Text(), .repetition = repetition},
               TrialReport{.name = sides[1]->test().name.Text(), .repetition = repetition}},
        turns_(settings.seed + repetition) {}

  void Run() {
    const auto began = Clock::now();
    for (const auto& side : sides_) side->listener().BeginComparison();
    PairTally::Reports round = blank_;
    try {
      while (tally_.WantsMore()) {
        const RoundOfTurns turns = PlayRound(round);
        tally_.Add(std::exchange(round, blank_), turns);
        listener_.Note(tally_.DescribeProgress());
      }
    } catch (const std::exception& error) {
      if (tally_.rounds() == 0 && ChangesNothing(error)) throw;
      if (preparing_)
        listener_.Note(fmt::format("Stopped at the server of {}", NameOf(*preparing_)));
      const Failure of_other("the other side's server did not get ready");
      for (const size_t side : {0, 1})
        ShowFailure(round[side], sides_[side]->test().name, began,
                    preparing_ == 1 - side ? of_other : error);
      Report(std::move(tally_).Abandon(std::move(round)));
      throw;
    }
    Report(std::move(tally_).Finish({NameOf(0), NameOf(1)}, turns_));
  }

 private:
  RoundOfTurns PlayRound(PairTally::Reports& reports) {
    const size_t early = tally_.rounds() % 2;
    std::array<TrialOrder, 2> orders;
    for (const size_t side : {early, 1 - early}) {
      preparing_ = side;
      orders[side] = sides_[side]->PrepareRound();
    }
    preparing_.reset();

    const auto run = [&](size_t side, Scheduler& scheduler) {
      orders[side].scheduler = &scheduler;
      sides_[side]->lab().Run(orders[side], reports[side]);
    };
    const bool is_first = tally_.rounds() == 0;
    return turns_.Meet(run, early, is_first ? sides_[0]->test().asked->time_limit : std::nullopt);
  }

  std::string NameOf(size_t side) const {
    const ResolvedCase& test = sides_[side]->test();
    const Labels& others = sides_[1 - side]->test().name.varied;
    const Labels& own = test.name.varied;
    const auto& [key, value] = *std::mismatch(own.begin(), own.end(), others.begin()).first;
    return key == "mysqld" ? value : fmt::format("{}:{}", key, value);
  }

  void Report(PairTally::Reports reports) {
    for (TrialReport& report : reports) listener_.Add(std::move(report));
  }

  const Sides& sides_;
  Pairing pairing_;
  Listener& listener_;
  PairTally::Reports blank_;
  PairScheduler turns_;
  PairTally tally_{pairing_, blank_};
  std::optional<size_t> preparing_;  // The side whose server is being started or filled.
};

}  // namespace

void RunInPairs(const std::vector<Case>& cases, const RunSettings& settings,
                const LabMaker& make_lab, Listener& listener) {
  Sides sides = {std::make_unique<Side>(make_lab, listener)};
  const RunPlan run = PlanRun(cases, settings, sides[0]->lab(), listener);
  std::array<std::vector<const ResolvedCase*>, 2> by_side;
  for (const ResolvedCase& test : run.cases) by_side.at(test.asked->side).push_back(&test);

  Forecast forecast(run.plan, settings);
  for (size_t pair = 0; pair < by_side[0].size(); ++pair) {
    for (const size_t side : {0, 1}) {
      if (!sides[side]) sides[side] = std::make_unique<Side>(make_lab, listener);
      sides[side]->Enter(*by_side[side][pair]);
    }
    for (size_t repetition = 0; repetition < settings.repetitions; ++repetition) {
      listener.Begin(forecast.Next(by_side[1][pair]->name.Short()));
      PairedComparison(sides, settings, repetition, listener).Run();
    }
    sides = {};
  }
}

}  // namespace mtbench
