#include "modes/capacity/answer.h"

#include <cctype>

namespace mtbench {
namespace {

constexpr Metric kCapacity{"capacity_tenants", kCount, kHigher, "tenants"};
constexpr Metric kCapacityHigh{"capacity_high_tenants", kCount, kHigher, "tenants, at most"};
constexpr Metric kLeastFailed{"least_failed_tenants", kCount, kNeither,
                              "fewest tenants that failed"};
constexpr Metric kTenantsToday{"tenants_today", kCount, kNeither, "tenants today"};
constexpr Metric kHeadroom{"headroom", kNumber, kHigher, "times the tenants of today"};
constexpr Metric kSteadyState{"steady_state", kFlag, kHigher, "reached a steady state"};
constexpr Metric kGoalP99{"goal_p99_us", kMicros, kNeither, "goal for p99"};
constexpr Metric kRateOfTenant{"tenant_per_second", kPerSecond, kNeither, "rate of a tenant"};

constexpr FindingKind kProbes{"probes", "Probes", " tenants     per s       p99     memory"};
constexpr FindingKind kProbeLine{"probe", "",
                                 "{tenants:>8} {rate:>9} {p99:>9} {memory:>10}  {verdict}"};
constexpr FindingKind kHurried{
    "hurried", "", "* faster than so few tenants are, to get the samples for a p99 in good time"};
constexpr FindingKind kInReserve{
    "reserve", "",
    "+ with {reserve} more load: once the CPUs are used up, the answer needs that to spare"};

constexpr FindingKind kBracket{"capacity", "Capacity",
                               "{tenants} tenants meet the goal, and {failed} do not"};
constexpr FindingKind kGoal{"goal", "Goal", "{goal}"};
constexpr auto kAtLeast =
    CaveatKind("capacity_at_least", "Capacity", "at least {tenants} tenants: {reason}");
constexpr auto kNoCapacity =
    ProblemKind("no_capacity", "Capacity", "not even one tenant meets the goal");
constexpr auto kCapacityUnknown = CaveatKind("capacity_unknown", "Capacity", "unknown: {reason}");
constexpr FindingKind kThere{
    "at_capacity", "There",
    "p99 is {p99}; the server has {memory} of memory, and about {data} of disk"};
constexpr auto kFewSamples =
    CaveatKind("few_samples", "", "that p99 is from only {samples} transactions");
constexpr auto kSearchCutShort =
    CaveatKind("search_cut_short", "Cut short",
               "the time was over before the answer had been confirmed", "raise --capacity-budget");
constexpr FindingKind kTuned{"capacity_tuned", "Tuning",
                             "{before} with the starting settings, {after} with the tuned"};

constexpr FindingKind kCapacityHeadline{"capacity", "",
                                        "{tenants} would fit{settings}[, {headroom} times today's "
                                        "{today}].[ The bottleneck is {limit}.]"};

constexpr FindingKind kNoTenantHeadline{
    "capacity", "",
    "Even one tenant misses the goal of {goal}{settings}.[ The bottleneck is {limit}.]"};

// How far to trust an answer.

constexpr FindingKind kWhatFits{
    "load_and_goal", "",
    "Tenants (customers) fit while 99 of their transactions in 100 take under {goal}[; in "
    "production's log that figure is {logged}]. Each sends {rate} a second, {origin}."
    "[ The server's memory must stay within {memory}.]"};
constexpr FindingKind kRange{
    "range", "",
    "The true limit{settings} is at least {tenants}, and under {most_tenants}.[ The lower figure "
    "held for {time}{steady}.][ It was tested with {reserve} more load, as a reserve.]"};
constexpr auto kSlowClass =
    CaveatKind("slow_class", "",
               "The goal is for all tenants together. In class {class}, 1 in 100 took over {p99}.");
constexpr auto kOpenRange =
    CaveatKind("open_range", "", "The limit{settings} was not found: {reason}.");
constexpr auto kNotSteady = CaveatKind(
    "not_steady", "",
    "After {time}, {growing} had not stopped growing, so a longer load may find a lower limit.");
constexpr auto kNotConfirmedInTime = CaveatKind(
    "unconfirmed", "", "There was no time to confirm {tenants}; raise --capacity-budget.");
constexpr FindingKind kLikeProduction{
    "twin_fidelity", "",
    "The test replayed production's traffic, and {fidelity} of that work matched production's "
    "(the fidelity). A replay tends to cost a little less CPU."};
constexpr auto kMadeUpRows = CaveatKind(
    "made_up_rows", "",
    "The tenants have generated rows, so the answer can be far off. A twin from --mode capture has "
    "real ones.");
constexpr auto kNeverChecked = CaveatKind(
    "unchecked", "", "The load was not checked against production; that takes a slow log.");
constexpr FindingKind kLikeMachines{
    "machines", "",
    "The test machine is like production's: both have {cpus}, about as fast on a simple loop."};
constexpr auto kUnlikeMachines = CaveatKind(
    "machines", "",
    "The answer is for the test machine, and production may differ.[ The test had {cpus}, and "
    "production has {production_cpus}.][ On a simple loop, a CPU of the test was {speed} one of "
    "production's.]");

constexpr FindingKind kPlanFor{
    "plan_for", "", "With {settings}, plan for no more than {tenants} on such a server."};
constexpr FindingKind kOverLimit{
    "plan_for", "",
    "With {settings}, such a server holds {tenants}, and you have {today}. Move the others, or use "
    "a larger machine."};
constexpr FindingKind kRoomEnough{
    "room_enough", "",
    "Keep the present settings while you have up to {tenants}: no limit showed that far."};
constexpr FindingKind kLookFurther{
    "look_further", "",
    "Run again with more time, disk or --tenants. The search did not get as far as your {today}."};
constexpr FindingKind kWaitForQuiet{
    "run_when_quiet", "",
    "Run again when the test machine is quiet. Other work on it may have held the answer down."};

std::string MarksOf(const Reading& reading, const Goal& goal) {
  return fmt::format("{}{}", IsHurried(reading, goal) ? " *" : "", reading.reserve > 0 ? " +" : "");
}

Finding ListProbes(const Answer& answer) {
  Finding table = kProbes;
  bool any_hurried = false;
  for (const Reading& probe : answer.probes) {
    const bool ran = probe.rate > 0;
    any_hurried = any_hurried || IsHurried(probe, answer.goal);
    table.With(kProbeLine("tenants"_a = probe.tenants,
                          "rate"_a = ran ? Fact::Value(as::Rate(probe.rate)) : "-",
                          "p99"_a = ran ? Fact::Value(as::Time(probe.p99())) : "-",
                          "memory"_a = IfKnown(probe.memory, as::Bytes, "-"),
                          "verdict"_a = Verdict(probe, answer.goal) + MarksOf(probe, answer.goal))
                   .MarkedIf(probe.machine_busy));
  }
  if (any_hurried) table.With(kHurried);
  if (answer.probes.back().reserve > 0) table.With(kInReserve("reserve"_a = as::Share(kReserve)));
  return table;
}

std::string ExplainLowerBound(const Answer& answer) {
  if (answer.is_at_bound) return "that is the bound which was given";
  if (!answer.diagnosis)
    return answer.is_out_of_time ? "--capacity-budget left no time for more"
                                 : "the disk has room for no more";
  const Reading& failed = answer.failed.value();
  const std::string size = FormatCount(failed.tenants);
  if (answer.is_too_busy)
    return fmt::format("the search was stopped early, since other work took {} of the CPUs",
                       FormatPercent(failed.foreign_cpu()));
  if (answer.cause()->is_of_measuring)
    return fmt::format("at {}, {} gave out, and not the server", size, answer.cause()->name);
  if (answer.is_wide_open()) return fmt::format("{} failed, and none between were tried", size);
  return fmt::format(
      "{} failed while the machine was busy with other work; run again when it is quiet", size);
}

Finding StateCapacity(const Answer& answer) {
  if (!answer.passed && answer.is_lower_bound())
    return kCapacityUnknown("reason"_a = ExplainLowerBound(answer));
  if (!answer.passed) return kNoCapacity;
  const Fact tenants = "tenants"_a = answer.tenants();
  if (answer.is_lower_bound()) return kAtLeast(tenants, "reason"_a = ExplainLowerBound(answer));
  return kBracket(tenants, "failed"_a = answer.failed.value().tenants);
}

Finding DescribeServerAt(const Reading& passed, const Answer& answer) {
  Finding there = kThere(
      "p99"_a = passed.p99(), "memory"_a = IfKnown(passed.memory, as::Bytes, "an unknown amount"),
      "data"_a = IfKnown(answer.data_bytes, as::RoughBytes, "an unknown amount"));
  if (passed.latency.count() < kSamplesForP99)
    there.With(kFewSamples("samples"_a = passed.latency.count()));
  return there.MarkedIf(passed.machine_busy);
}

std::string TenantsInWords(double tenants, bool is_lower_bound) {
  if (is_lower_bound && tenants == 0) return "an unknown number of tenants";
  return (is_lower_bound ? "at least " : "") +
         FormatCountOf(static_cast<uint64_t>(tenants), "tenant");
}

// Nothing where there is only one answer.
Fact SettingsOf(const RowName& row) {
  const std::string label = row.Label("settings");
  if (label.empty()) return "settings"_a = "";
  return "settings"_a =
             label == "tuned" ? " with the tuned settings" : " with the present settings";
}

Findings DescribeRange(const Answer& answer, const RowName& row) {
  const std::optional<uint64_t> most = answer.most_tenants();
  if (!most) return {kOpenRange(SettingsOf(row), "reason"_a = ExplainLowerBound(answer))};
  if (!answer.passed) return {};
  const Fact tenants = "tenants"_a = answer.tenants();
  const std::string time = fmt::format("{:.0f} s", Seconds(answer.passed->measured.elapsed));
  const std::optional<Strings>& growing = answer.passed->still_growing;
  const double reserve = answer.passed->reserve;
  Findings findings = {
      kRange(SettingsOf(row), tenants, "most_tenants"_a = *most,
             "reserve"_a = reserve > 0 ? Fact::Value(as::Share(reserve)) : "",
             "time"_a = answer.is_unconfirmed() ? "" : time,
             "steady"_a = growing && growing->empty() ? ", and in a steady state" : " of load")};
  if (answer.is_unconfirmed()) findings.push_back(kNotConfirmedInTime(tenants));
  if (growing && !growing->empty())
    findings.push_back(kNotSteady("time"_a = time, "growing"_a = Join(*growing, " and ")));
  return findings;
}

Finding CompareMachines(const Basis& basis) {
  const ServerMachine& here = basis.here;
  const ServerMachine there = basis.today.machine.value_or(ServerMachine());
  const Fact cpus = "cpus"_a = here.cpus ? FormatCountOf(*here.cpus, "CPU") : "";
  std::string speed;
  if (const double ratio =
          Ratio(here.loops_per_second.value_or(0), there.loops_per_second.value_or(0));
      ratio > 0) {
    // One and the same virtual machine varies by a third.
    const bool is_alike = std::max(ratio, 1 / ratio) < 1.5;
    if (is_alike && here.cpus && here.cpus == there.cpus) return kLikeMachines(cpus);
    speed = is_alike ? "about as fast as" : fmt::format("roughly {:.1f} times as fast as", ratio);
  }
  return kUnlikeMachines(cpus,
                         "production_cpus"_a = IfKnown(there.cpus, as::Count, "an unknown number"),
                         "speed"_a = speed);
}

std::optional<Finding> FindSlowClass(const Answer& answer) {
  constexpr uint64_t kFewestToJudge = 100;
  std::optional<Finding> slowest;
  Duration worst = answer.goal.p99;
  for (const Breakdown::Class& each : answer.shown().breakdown.classes) {
    const Duration p99 = each.latency.Percentile(0.99);
    if (!answer.passed || each.latency.count() < kFewestToJudge || p99 <= worst) continue;
    worst = p99;
    slowest = kSlowClass("class"_a = each.name, "p99"_a = p99);
  }
  return slowest;
}

// Nothing unless all repetitions name the same.
std::string LimitOf(const Row& row) {
  Strings names;
  for (const Result* result : row.results) {
    const Finding* cause =
        FirstWhere(result->findings, [](auto& each) { return each.kind->topic == kGaveOut; });
    AddOnce(names, cause == nullptr ? "" : cause->Text("limit_name"));
  }
  return names.size() == 1 ? names[0] : "";
}

}  // namespace

std::string InWords(const Answer& answer) {
  return TenantsInWords(static_cast<double>(answer.tenants()), answer.is_lower_bound());
}

void ReportAnswer(const Answer& answer, const Basis& basis, Result& row) {
  Figures& figures = row.figures;
  row.judged_by = &kCapacity;

  figures.Set(kCapacity, answer.tenants());
  figures.Set(kCapacityHigh, answer.most_tenants());
  figures.Set(metric::kLowerBound, answer.is_lower_bound());
  figures.Set(kGoalP99, Micros(answer.goal.p99));
  figures.Set(kRateOfTenant, answer.goal.tenant_rate);
  if (answer.failed) figures.Set(kLeastFailed, answer.failed->tenants);
  if (const std::optional<uint64_t> today = basis.today.tenants) {
    figures.Set(kTenantsToday, today);
    if (answer.passed) figures.Set(kHeadroom, Ratio(answer.tenants(), *today));
  }

  row.findings.insert(row.findings.begin(), {kGoal("goal"_a = answer.goal.InWords()),
                                             ListProbes(answer), StateCapacity(answer)});
  if (answer.passed) {
    figures.Set(metric::kServerMemory, answer.passed->memory);
    figures.Set(metric::kDataSize, answer.data_bytes);
    if (const auto& growing = answer.passed->still_growing)
      figures.Set(kSteadyState, growing->empty());
    row.Add(DescribeServerAt(*answer.passed, answer));
  }
  if (answer.is_unconfirmed() && !answer.is_too_busy) row.Add(kSearchCutShort);
  if (const Cause* cause = answer.cause()) {
    row.Add(Finding(cause->finding).MarkedIf(answer.failed.value().machine_busy));
    row.findings.back().facts.push_back("limit_name"_a =
                                            answer.is_lower_bound() ? "" : cause->name);
  }
  row.trust = DescribeRange(answer, row.name);
}

Finding DefineFit(const Goal& goal, const Basis& basis) {
  std::string_view origin =
      basis.has_given_rate ? "as you gave it" : "which is a guess (--tenant-rate)";
  if (basis.has_logged_rate) origin = "as during the log";
  return kWhatFits("rate"_a = as::Rate(goal.tenant_rate), "origin"_a = origin, "goal"_a = goal.p99,
                   "logged"_a = basis.logged_p99 ? Fact::Value(as::Time(*basis.logged_p99)) : "",
                   "memory"_a = IfKnown(goal.memory, as::Bytes, ""));
}

Findings DescribeBasis(const Answer& answer, const Basis& basis) {
  const TrafficOutcome& outcome = answer.shown().outcome;
  Findings findings;
  if (const auto slow_class = FindSlowClass(answer)) findings.push_back(*slow_class);
  if (outcome.has_generated_rows) findings.emplace_back(kMadeUpRows);
  if (outcome.fidelity && outcome.fidelity->share) {
    findings.push_back(kLikeProduction("fidelity"_a = as::Share(*outcome.fidelity->share)));
  } else if (!outcome.has_generated_rows) {
    findings.emplace_back(kNeverChecked);
  }
  findings.push_back(CompareMachines(basis));
  return findings;
}

std::vector<Action> AdviseOnCapacity(const Answer& answer, const Basis& basis, bool is_tuned) {
  if (answer.is_too_busy || answer.was_disturbed()) return {{kWaitForQuiet}};
  const Fact tenants = "tenants"_a = FormatCountOf(answer.tenants(), "tenant");
  const uint64_t today = basis.today.tenants.value_or(0);
  if (!answer.diagnosis && today > answer.tenants()) return {{kLookFurther("today"_a = today)}};
  if (!answer.diagnosis && !is_tuned) return {{kRoomEnough(tenants)}};
  if (answer.is_lower_bound()) return {};

  std::vector<Action> actions;
  const Fact settings = "settings"_a = is_tuned ? "those settings" : "the present settings";
  if (answer.passed) {
    actions.push_back({Finding(
        today > answer.tenants() ? kOverLimit : kPlanFor,
        {settings, tenants, "today"_a = today, "failed"_a = answer.failed.value().tenants})});
  }
  if (const std::optional<Finding>& remedy = answer.cause()->remedy) actions.push_back({*remedy});
  return actions;
}

Strings FindFollowUps(const Answer& answer, bool is_tuned) {
  constexpr double kTellingMetadata = 0.1;  // Of the statements' time.
  Strings modes;
  if (answer.is_too_busy) return modes;
  if (!is_tuned && answer.diagnosis && answer.cause()->name == kTableCache)
    modes.emplace_back("cache");
  const auto share = [](auto& each) { return each.reads_metadata ? each.time_share : 0; };
  if (SumOf(answer.shown().breakdown.statements, share) >= kTellingMetadata)
    modes.emplace_back("metadata");
  return modes;
}

Finding CompareAnswers(const Answer& before, const Answer& after) {
  return kTuned("before"_a = InWords(before), "after"_a = InWords(after));
}

void ConcludeCapacity(const Row& row, Conclusions& conclusions) {
  const std::optional<double> tenants = row.Typical(kCapacity);
  if (!tenants) return;
  // If any search gave only a bound, the median of the true answers may be higher too.
  std::string how_many = TenantsInWords(*tenants, row.Flags(metric::kLowerBound));
  how_many.front() = static_cast<char>(std::toupper(how_many.front()));
  const bool fits_none = *tenants == 0 && !row.Flags(metric::kLowerBound);
  Headline& headline = conclusions.AddHeadline(
      row,
      (fits_none ? kNoTenantHeadline : kCapacityHeadline)(
          "tenants"_a = how_many, SettingsOf(row.name()),
          "headroom"_a = IfKnown(row.Typical(kHeadroom), as::RoughNumber, ""),
          "today"_a = row.Usual(kTenantsToday), "limit"_a = LimitOf(row),
          "rate"_a = row.Usual(kRateOfTenant), "goal"_a = row.Usual(kGoalP99)),
      kCapacity);
  headline.is_answer = true;
  if (row.whole.size() == 1) headline.spread.clear();  // Its range stands below.
  for (const Finding& finding : row.first().trust)
    conclusions.trust.push_back({finding, row.name().Text(), row.name().apart});
}

}  // namespace mtbench
