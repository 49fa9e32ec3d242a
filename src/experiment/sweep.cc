#include "mtbench/experiment/experiment.h"

namespace mtbench {
namespace {

using Guess = Forecast::Guess;

// By durability: full, relaxed, off. MySQL 8 writes each table to its dictionary too.
double SecondsPerCreate(const ResolvedCase& test) {
  constexpr std::array kWithDictionary = {10e-3, 7e-3, 3e-3};
  constexpr std::array kWithout = {3e-3, 1.5e-3, 0.4e-3};
  const auto& sandbox = test.facts.sandbox;
  const auto level = static_cast<size_t>(sandbox ? sandbox->durability : Durability::kFull);
  return (test.facts.server->dialect.has_data_dictionary() ? kWithDictionary : kWithout).at(level);
}

// A dump is loaded once, and its tables are then copied.
double SecondsOfCopying(const TrialOrder& order) {
  constexpr double kLoadedEachSecond = 20 * kMiB;
  constexpr double kCopiedEachSecond = 80 * kMiB;
  const CatalogSpec& spec = order.test->spec;
  if (order.test->needs().use == CatalogUse::kNone || order.tables_there >= spec.tables) return 0;
  const std::vector<uint64_t> all = spec.CountClasses(spec.schemas());
  const std::vector<uint64_t> there = spec.CountClasses(spec.SchemasFor(order.tables_there));
  double seconds = 0;
  for (size_t i = 0; i < all.size(); ++i) {
    const auto bytes = static_cast<double>(spec.classes()[i].contents->original_bytes());
    seconds += static_cast<double>(all[i] - there[i]) * bytes / kCopiedEachSecond;
    if (order.tables_there == 0) seconds += bytes / kLoadedEachSecond;
  }
  return seconds;
}

Guess GuessTrial(const TrialOrder& order, bool has_new_server) {
  constexpr double kSecondsPerStart = 3;
  constexpr double kCreatesPerDrop = 0.7;
  const ResolvedCase& test = *order.test;
  const Needs& needs = test.needs();
  const auto tables = static_cast<double>(test.spec.tables);
  double creates = tables * needs.effort.per_table + static_cast<double>(needs.effort.creates);
  if (needs.use != CatalogUse::kNone) creates += tables - static_cast<double>(order.tables_there);
  if (needs.drops_tables()) creates += tables * kCreatesPerDrop;
  const int starts = needs.effort.starts + (has_new_server && test.facts.sandbox ? 1 : 0);
  return {needs.effort.time, FromSeconds(creates * SecondsPerCreate(test) +
                                         SecondsOfCopying(order) + starts * kSecondsPerStart)};
}

// It ends sooner if the ratio is known by then.
Guess GuessPair(const TrialOrder& order, const Pairing& pairing) {
  const Guess round = GuessTrial(order, /*has_new_server=*/true);
  const Duration measured = round.timed > Duration() ? pairing.RoundTime() : round.work;
  const int64_t turns =
      2 * std::max<int64_t>(1, pairing.time / std::max(measured, pairing.RoundTime()));
  return {round.timed * turns, round.work * turns};
}

// Nothing if the trial was refused, and the sweep goes on without its case.
std::optional<TrialReport> RunTrial(const TrialOrder& order, bool may_skip, Lab& lab,
                                    Listener& listener) {
  const CaseName& name = order.test->name;
  TrialReport report{.name = name.Text(), .repetition = order.repetition};
  const auto began = Clock::now();
  try {
    lab.Prepare(order);
    lab.Run(order, report);
    return report;
  } catch (const Refusal& refusal) {
    if (!may_skip) throw;
    listener.Add(Skip{report.name, refusal.what()});
    return std::nullopt;
  } catch (const std::exception& error) {
    ShowFailure(report, name, began, error);
    listener.Add(std::move(report));
    throw;
  }
}

}  // namespace

Forecast::Forecast(const Plan& plan, const RunSettings& settings) {
  std::vector<TrialOrder> trials = plan.trials;
  // A pair has all its repetitions before the next pair begins.
  if (settings.pairing) std::ranges::stable_sort(trials, {}, &TrialOrder::test);
  for (const TrialOrder& order : trials) {
    if (!settings.pairing) {
      steps_.push_back(GuessTrial(
          order, steps_.empty() || order.decision.starts_anew || order.needs_cold_start));
    } else if (order.test->asked->side == 0) {
      steps_.push_back(GuessPair(order, *settings.pairing));
    }
  }
}

RunStep Forecast::Next(std::string name) {
  ++begun_;
  return {begun_, steps_.size(), std::move(name), TimeOf(begun_ - 1, begun_),
          TimeOf(begun_, steps_.size())};
}

void Forecast::Learn(Duration took) {
  const Guess& guess = steps_.at(begun_ - 1);
  // A search that ends before its budget says nothing of the machine.
  if (guess.work < guess.timed) return;
  guessed_ += guess.work;
  seen_ += std::max(Duration(), took - guess.timed);
}

Duration Forecast::TimeOf(size_t first, size_t end) const {
  const double pace = Ratio(seen_, guessed_);
  Duration time{};
  for (size_t i = first; i < end; ++i)
    time += steps_.at(i).timed + FromSeconds(pace * Seconds(steps_.at(i).work));
  return time;
}

void RunSweep(const RunPlan& run, const RunSettings& settings, Lab& lab, Listener& listener) {
  CatalogState state = run.found;
  std::deque<ResolvedCase> fitted;  // To the size that a search has left.
  Settings tuned;                   // By the present list of modes.
  Strings follow_ups;               // The same.
  std::set<const ResolvedCase*> refused;
  bool any_ran = false;
  Forecast forecast(run.plan, settings);
  for (const TrialOrder& planned : run.plan.trials) {
    const RunStep step = forecast.Next(planned.test->name.Short());
    if (refused.contains(planned.test)) continue;
    if (!planned.test->continues) follow_ups.clear();
    if (const Case& asked = *planned.test->asked;
        asked.is_follow_up && !Includes(follow_ups, asked.mode)) {
      listener.Note(
          fmt::format("Step {} is left out, since nothing points to {}", step.number, asked.mode));
      continue;
    }

    // A server can still refuse a case when it gets to it, and a search leaves a catalog of any
    // size. So each action is decided again, from what has really run.
    TrialOrder order = planned;
    if (auto grown = FitToGrowth(*order.test, state)) order.test = &fitted.emplace_back(*grown);
    order.decision = Decide(*order.test, state);
    if (!order.decision.reason.empty()) throw Refusal("{}", order.decision.reason);
    if (!order.test->continues) tuned.clear();
    order.tuned_settings = tuned;

    listener.Begin(step);
    const auto began = Clock::now();
    std::optional<TrialReport> report = RunTrial(order, run.may_skip, lab, listener);
    if (!report) {
      refused.insert(planned.test);
      if (order.decision.starts_anew) state = {.has_remains = true};
      continue;
    }
    forecast.Learn(Clock::now() - began);
    any_ran = true;
    state = StateAfter(*order.test, order.decision, state);
    if (report->grown_to) state = StateAfterGrowth(*report->grown_to, state);
    if (report->option_file) tuned = report->tuned_settings;
    Extend(follow_ups, report->follow_ups);
    listener.Add(std::move(*report));
  }
  if (!any_ran) throw Refusal("none of the cases could run");
}

}  // namespace mtbench
