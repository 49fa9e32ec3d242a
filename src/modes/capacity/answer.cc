#include <cctype>

#include "modes/capacity/capacity.h"

namespace mtbench {
namespace {

constexpr std::string_view kGaveOut = "Gave out";
constexpr FindingKind kOutOfMemory{"gave_out_memory", kGaveOut,
                                   "memory: the server had {memory}, and the limit is {limit}"};
constexpr auto kMemoryKept =
    CaveatKind("memory_kept", "",
               "that includes what it has kept from earlier work; only a sandbox is restarted");
constexpr FindingKind kTooManyFailures{
    "gave_out_errors", kGaveOut,
    "the transactions: {share} were rejected or abandoned, and --goal-errors allows {limit}"};
constexpr auto kNeverSteady =
    CaveatKind("gave_out_warm_up", kGaveOut,
               "the warm-up: the caches were still filling at its end", "give a longer --warmup");
constexpr auto kClientGaveOut =
    CaveatKind("gave_out_client", kGaveOut, "mtbench itself: its workers used up a CPU",
               "add --threads, or give --pin more CPUs");
constexpr FindingKind kOperationsGaveOut{
    "gave_out_chores", kGaveOut,
    "the work beside the traffic ({chores}): without it, p99 was {p99}"};
constexpr FindingKind kCacheGaveOut{
    "gave_out_cache", kGaveOut,
    "{cache}: {evidence}\nwith the same load on {few} tenants, p99 fell from {p99_of_all} to {p99}",
    Severity::kInfo, "--mode tune tries larger caches"};
constexpr FindingKind kCpuGaveOut{
    "gave_out_cpu", kGaveOut,
    "CPU: the server took {server} of all there is, and mtbench {client}"};
constexpr FindingKind kLockGaveOut{"gave_out_lock", kGaveOut,
                                   "a lock: statements waited for {what} for {share} of their time",
                                   Severity::kInfo, "--profile locks names it"};
constexpr FindingKind kSyncsGaveOut{"gave_out_syncs", kGaveOut,
                                    "syncs: statements were committing for {share} of their time",
                                    Severity::kInfo, "--mode fsync measures the disk"};
constexpr auto kConnectionsGaveOut =
    CaveatKind("gave_out_connections", kGaveOut,
               "the connections: on average {busy} of the {connections} were waiting for an answer",
               "give as many --connections as your application has");
constexpr auto kUnexplained =
    CaveatKind("gave_out_unexplained", kGaveOut,
               "no limit showed: p50 was {p50}, and {busy} of {connections} connections were busy",
               "--profile cpu,locks shows where the time goes");
constexpr FindingKind kAlsoMisses{"also_misses", "", "caches missed too: {evidence}"};
constexpr auto kPassedLater = CaveatKind("passed_later", "",
                                         "a further run with so many met the goal, with a p99 of "
                                         "{p99}: this near the limit, chance decides");

// For each transaction. Fewer could not move a p99.
constexpr double kTellingMisses = 0.01;
constexpr double kTellingShare = 0.3;  // Of the statements' time.

// Each use of a view counts as a miss too, however much room there is.
bool MissesTables(const CacheRates& caches) {
  return caches.misses > kTellingMisses && caches.overflows.value_or(1) > kTellingMisses;
}

bool ReadsPages(const CacheRates& caches) { return caches.page_reads > kTellingMisses; }

double AllMisses(const CacheRates& caches) {
  return caches.misses.value_or(0) + caches.page_reads.value_or(0);
}

std::string DescribeMisses(const CacheRates& caches) {
  Strings parts;
  const auto add = [&](CacheRates::Rate rate, std::string_view what) {
    if (rate > kTellingMisses) parts.push_back(fmt::format("{} {}", FormatNumber(*rate), what));
  };
  if (MissesTables(caches)) add(caches.misses, "table-cache misses");
  add(caches.definition_loads, "definition loads");
  add(caches.dictionary_reads, "dictionary rows read");
  add(caches.page_reads, "pages read");
  return Join(parts, ", ") + " for each transaction";
}

std::string NameCache(const CacheRates& caches, const StateCounts& states) {
  const bool opening_is_costly = states.ShareOf(states.opening) >= kTellingShare;
  if (ReadsPages(caches) && !(MissesTables(caches) && opening_is_costly)) return "the buffer pool";
  return caches.definition_loads > kTellingMisses ? "table_open_cache and table_definition_cache"
                                                  : "table_open_cache";
}

// Of a load that would fail with warm caches too.
Cause FindBottleneck(const Reading& seen, const StateCounts& states, size_t connections) {
  if (seen.uses_up_cpus())
    return {"CPU", kCpuGaveOut("server"_a = as::Share(seen.server_cpu.value()),
                               "client"_a = as::Share(seen.client_cpu))};
  const double locked = std::max(seen.row_lock_share, states.ShareOf(states.locked));
  const double committing = states.ShareOf(states.committing);
  if (locked >= std::max(kTellingShare, committing)) {
    const char* what = locked == seen.row_lock_share ? "rows" : "tables or metadata";
    return {"a lock", kLockGaveOut("what"_a = what, "share"_a = as::Share(std::min(locked, 1.0)))};
  }
  if (committing >= kTellingShare)
    return {"syncs", kSyncsGaveOut("share"_a = as::Share(committing))};

  const std::vector<Fact> facts = {{"busy", as::Number(seen.busy_connections)},
                                   {"connections", as::Count(connections)},
                                   {"p50", as::Time(seen.latency.Percentile(0.5))}};
  if (Ratio(seen.busy_connections, connections) >= kUsedUp)
    return {"the connections", {kConnectionsGaveOut, facts}, true};
  return {"", {kUnexplained, facts}};
}

// The failure was a narrow one, so a narrow pass could be chance.
bool IsClearlyBetter(const Reading& reading, const Reading& other, const Goal& goal) {
  return Judge(reading, goal) == LimitSearch::Outcome::kClearPass &&
         reading.p99() < other.p99() * kClearShare;
}

// `alone` is a further run of the load that failed, without any operations.
Cause FindCauseInTraffic(const Reading& failed, const Reading& alone, const StateCounts& states,
                         const Circumstances& circumstances, const Controls& controls) {
  const bool misses = MissesTables(failed.caches) || ReadsPages(failed.caches);
  const Fact evidence = "evidence"_a = DescribeMisses(failed.caches);
  if (misses && controls.concentrate) {
    if (const Reading control = controls.concentrate();
        IsClearlyBetter(control, alone, circumstances.goal) &&
        AllMisses(control.caches) < AllMisses(failed.caches) / 2) {
      const std::string cache = NameCache(failed.caches, states);
      return {cache, kCacheGaveOut("cache"_a = cache, evidence, "few"_a = controls.few,
                                   "p99_of_all"_a = alone.p99(), "p99"_a = control.p99())};
    }
  }
  Cause cause = FindBottleneck(failed, states, circumstances.connections);
  if (misses) cause.finding.With(kAlsoMisses(evidence));
  return cause;
}

constexpr Metric kCapacity{"capacity_tenants", kCount, kHigher, "tenants"};
constexpr Metric kLeastFailed{"least_failed_tenants", kCount, kNeither,
                              "fewest tenants that failed"};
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

constexpr FindingKind kCapacityHeadline{
    "capacity", "",
    "{tenants} would fit{settings}, at {rate} transactions a second each and a p99 within {goal}[, "
    "judging by {rows}]."};

constexpr FindingKind kPlanFor{
    "plan_for", "",
    "With {settings}, plan for no more than {tenants} on such a server. At {failed}, {failure}."};

std::string Verdict(const Reading& reading, const Goal& goal) {
  if (Passes(Judge(reading, goal))) return "passed";
  if (reading.Exceeds(goal.memory)) return "too much memory";
  if (goal.work.FailsTooOften(reading.outcome)) return "too many errors";
  if (!reading.is_steady) return "caches never steady";
  return reading.backlog > kTolerableBacklog ? "overloaded" : "too slow";
}

std::string PurposeOf(const Reading& reading) {
  return reading.purpose.empty() ? "" : fmt::format(" ({})", reading.purpose);
}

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
                          "verdict"_a = Verdict(probe, answer.goal) + PurposeOf(probe) +
                                        MarksOf(probe, answer.goal))
                   .MarkedIf(probe.machine_busy));
  }
  if (any_hurried) table.With(kHurried);
  if (const double reserve = answer.probes.back().reserve; reserve > 0)
    table.With(kInReserve("reserve"_a = as::Share(reserve)));
  return table;
}

std::string ExplainLowerBound(const Answer& answer) {
  if (answer.is_at_bound) return "that is the bound which was given";
  if (!answer.cause)
    return answer.is_out_of_time ? "--capacity-budget left no time for more"
                                 : "the disk has room for no more";
  const std::string failed = FormatCount(answer.failed.value().tenants);
  if (answer.cause->is_of_measuring)
    return fmt::format("at {}, {} gave out, and not the server", failed, answer.cause->name);
  if (answer.is_wide_open()) return fmt::format("{} failed, and none between were tried", failed);
  return fmt::format(
      "{} failed while the machine was busy with other work; run again when it is quiet", failed);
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

std::string InWords(double tenants, bool is_lower_bound) {
  if (is_lower_bound && tenants == 0) return "an unknown number of tenants";
  return (is_lower_bound ? "at least " : "") +
         FormatCountOf(static_cast<uint64_t>(tenants), "tenant");
}

}  // namespace

Cause FindCause(const Reading& failed, const Circumstances& circumstances,
                const Controls& controls) {
  const Goal& goal = circumstances.goal;
  if (failed.Exceeds(goal.memory)) {
    Finding finding = kOutOfMemory("memory"_a = as::Bytes(failed.memory.value()),
                                   "limit"_a = as::Bytes(goal.memory.value()));
    if (!circumstances.can_restart) finding.With(kMemoryKept);
    return {"memory", finding, !circumstances.can_restart};
  }
  if (goal.work.FailsTooOften(failed.outcome))
    return {"the transactions",
            kTooManyFailures("share"_a = as::Share(failed.outcome.failed_share.value()),
                             "limit"_a = as::Share(goal.work.most_failed))};
  if (!failed.is_steady) return {"the warm-up", kNeverSteady, true};
  if (failed.is_client_limited) return {"mtbench itself", kClientGaveOut, true};

  StateCounts states;
  const Reading alone = controls.watch_alone(states);
  states.AddUnseen(alone.busy_connections);
  const Fact p99 = "p99"_a = alone.p99();
  if (!circumstances.operations.empty() && IsClearlyBetter(alone, failed, goal))
    return {"the work beside the traffic",
            kOperationsGaveOut("chores"_a = circumstances.operations, p99)};

  Cause cause = FindCauseInTraffic(failed, alone, states, circumstances, controls);
  if (Passes(Judge(alone, goal))) cause.finding.With(kPassedLater(p99));
  return cause;
}

std::string DescribeGoal(const Goal& goal) {
  return fmt::format(
      "a p99 within {} and up to {:g}% of errors, at {} transactions a second for each tenant{}",
      FormatDuration(goal.p99), 100 * goal.work.most_failed,
      goal.tenant_rate > 0 ? FormatNumber(goal.tenant_rate) : "the log's",
      goal.memory ? fmt::format(", in {} of memory", FormatBytes(*goal.memory)) : "");
}

std::string DescribeProbe(const Reading& reading, const Goal& goal) {
  return fmt::format("{}{}: {}{}", FormatCountOf(reading.tenants, "tenant"), PurposeOf(reading),
                     Verdict(reading, goal),
                     reading.rate > 0 ? ", with a p99 of " + FormatDuration(reading.p99()) : "");
}

void ReportAnswer(const Answer& answer, Result& row) {
  Figures& figures = row.figures;
  row.judged_by = &kCapacity;

  figures.Set(kCapacity, answer.tenants());
  figures.Set(metric::kLowerBound, answer.is_lower_bound());
  figures.Set(kGoalP99, Micros(answer.goal.p99));
  figures.Set(kRateOfTenant, answer.goal.tenant_rate);
  if (answer.failed) figures.Set(kLeastFailed, answer.failed->tenants);

  row.findings.insert(row.findings.begin(), {kGoal("goal"_a = DescribeGoal(answer.goal)),
                                             ListProbes(answer), StateCapacity(answer)});
  if (answer.passed) {
    figures.Set(metric::kServerMemory, answer.passed->memory);
    figures.Set(metric::kDataSize, answer.data_bytes);
    row.Add(DescribeServerAt(*answer.passed, answer));
  }
  ReportOutcome(answer.shown().outcome, row);
  if (answer.is_unconfirmed) row.Add(kSearchCutShort);
  if (answer.cause)
    row.Add(Finding(answer.cause->finding).MarkedIf(answer.failed.value().machine_busy));
}

std::optional<Action> AdviseOnCapacity(const Answer& answer, bool is_tuned) {
  if (!answer.passed || answer.is_lower_bound()) return std::nullopt;
  const std::string cause(answer.cause.value().name);
  return Action{
      kPlanFor("settings"_a = is_tuned ? "the tuned settings" : "the present settings",
               "tenants"_a = FormatCountOf(answer.tenants(), "tenant"),
               "failed"_a = answer.failed.value().tenants,
               "failure"_a = cause.empty() ? "the goal was missed" : cause + " gave out")};
}

Finding CompareAnswers(const Answer& before, const Answer& after) {
  return kTuned("before"_a = InWords(before.tenants(), before.is_lower_bound()),
                "after"_a = InWords(after.tenants(), after.is_lower_bound()));
}

void ConcludeCapacity(const Row& row, Conclusions& conclusions) {
  const std::optional<double> tenants = row.Typical(kCapacity);
  if (!tenants) return;
  const bool is_tuned = row.name().Label("settings") == "tuned";
  // If any search gave only a bound, the median of the true answers may be higher too.
  std::string how_many = InWords(*tenants, row.Flags(metric::kLowerBound));
  how_many.front() = static_cast<char>(std::toupper(how_many.front()));
  Headline& headline = conclusions.AddHeadline(
      row,
      kCapacityHeadline("tenants"_a = how_many,
                        "settings"_a = is_tuned ? " with the tuned settings" : "",
                        "rate"_a = row.Usual(kRateOfTenant), "goal"_a = row.Usual(kGoalP99),
                        "rows"_a = row.Flags(kHasGeneratedRows) ? "generated rows" : ""),
      kCapacity);
  if (const auto failed = row.Typical(kLeastFailed); failed && row.whole.size() == 1)
    headline.spread =
        fmt::format("In one search, the fewest that failed were {}.", InWords(*failed, false));
}

}  // namespace mtbench
