#include "modes/tune/tune.h"

namespace mtbench {
namespace {

constexpr FindingKind kAttempts{"attempts", "Tried", "each against the best settings until then"};
constexpr FindingKind kAttempt{"attempt", "", "{change}: {result}"};
constexpr FindingKind kMeasuredAttempt{
    "measured_attempt", "",
    "{change}: {result}\n  {gain} times the rate ({low} to {high}), {memory}"};
constexpr FindingKind kBecause{"evidence", "", "  tried because of {evidence}"};
constexpr FindingKind kTunedGain{
    "tuned", "Gain",
    "{gain} times the rate ({low} to {high}), measured afresh: from {before} to {after} a second\n"
    "memory goes from {memory_before} to {memory_after}",
    Severity::kInfo, "set\n  {settings}"};
constexpr FindingKind kNotConfirmed{
    "not_confirmed", "Gain",
    "none: measured afresh, the changes gave {gain} times the rate ({low} to {high})"};
constexpr auto kCouldNotTell =
    CaveatKind("could_not_tell", "Gain",
               "unknown: could not tell; {change} gave {gain} times the rate, but anything from "
               "{low} to {high} is possible",
               "give a longer --time and --tune-budget, on a quiet machine");
constexpr auto kNoRoomToTry =
    ProblemKind("nothing_tried", "Gain", "unknown: the limits left no room to try anything");
constexpr FindingKind kNothingHelps{"nothing_helps", "Gain", "none: no change was shown to help"};
constexpr FindingKind kNothingToTry{"nothing_helps", "Gain",
                                    "none: no cache misses, and nothing else speaks for a change"};
constexpr auto kNothingTried =
    ProblemKind("nothing_tried", "Gain", "unknown: there was no time to try anything");
constexpr auto kStartsOverLimit =
    ProblemKind("over_memory_limit", "Gain",
                "unknown: nothing was tried, since the starting settings already take {memory}, "
                "and the limit is {limit}",
                "raise --memory-limit, or start from smaller caches");
constexpr auto kOutOfTime =
    CaveatKind("untried", "Not tried", "for lack of time: {changes}", "raise --tune-budget");
constexpr auto kCappedByDescriptors =
    CaveatKind("capped_by_descriptors", "Not tried",
               "for lack of file descriptors, of which the server may have {limit}: {changes}",
               "raise the hard limit (ulimit -Hn)");
constexpr auto kCappedByMemory =
    CaveatKind("capped_by_memory", "Not tried",
               "for lack of memory, of which the server may have {limit}: {changes}");
constexpr auto kStillFilling =
    CaveatKind("still_filling", "Not steady",
               "the caches were still filling after the warm-up, so the memory may yet grow",
               "give a longer --warmup");
constexpr FindingKind kIfRelaxed{
    "if_relaxed", "Durability",
    "is left as it is. {change} would give {gain} times the rate ({low} to {high}), {memory}, and "
    "a power cut could then lose the last commits"};

constexpr FindingKind kMerit{"merit", "", "{gain} times the rate ({low} to {high}), for {memory}"};
constexpr FindingKind kGainHeadline{
    "tuned", "",
    "With {settings} changed, the server did {gain} times as many transactions ({low} to {high}): "
    "{after} a second in place of {before}[, on {rows}]."};
constexpr FindingKind kNoGainHeadline{"nothing_helps", "",
                                      "No change of the settings was shown to help."};
constexpr auto kInconclusiveHeadline = CaveatKind(
    "could_not_tell", "", "The tuning could not tell whether other settings would help.");
constexpr FindingKind kUntunedHeadline{"nothing_tried", "", "No change of the settings was tried."};

constexpr FindingKind kApplyTuning{
    "apply_tuning", "",
    "Change the settings below. They gave {gain} times the rate ({low} to {high}), for {memory}. "
    "The server then needs a descriptor limit of {descriptors} or more (LimitNOFILE)."};
constexpr FindingKind kKeepSettings{
    "keep_settings", "", "Keep the present settings: nothing that was tried did better."};
constexpr FindingKind kKeepCaches{"keep_settings", "",
                                  "Keep the present settings: no cache misses at this size."};
constexpr FindingKind kRelaxIfAllowed{"relax_durability", "",
                                      "Only if a power cut may lose the last commits: these gave a "
                                      "further {gain} times the rate ({low} to {high})."};

constexpr Choices<Attempt::Result, 6> kAttemptResults{{"helps", "no clear gain", "could not tell",
                                                       "too much memory", "needed",
                                                       "not needed after all"}};

std::string CountSettings(double count) { return FormatCountOf(std::llround(count), "setting"); }

std::string DescribeMemory(double added) {
  return fmt::format("{} {} memory", FormatBytes(std::abs(added)), added < 0 ? "less" : "more");
}

Finding Describe(const FindingKind& kind, const PairedTest& test, const auto&... more) {
  return kind(more..., "memory"_a = DescribeMemory(test.AddedMemory()))
      .With("gain", test.gain(), as::Factor);
}

// What could have been a gain, for all that the measurements show.
std::optional<Finding> FindDoubt(const Tuning& tuning) {
  if (tuning.confirmation && tuning.confirmation->is_inconclusive())
    return Describe(kCouldNotTell, *tuning.confirmation,
                    "change"_a = "measured afresh, the changes");
  const Attempt* open =
      FirstWith(tuning.attempts, &Attempt::result, Attempt::Result::kInconclusive);
  if (open == nullptr) return std::nullopt;
  return Describe(kCouldNotTell, open->test.value(), "change"_a = OnOneLine(open->change));
}

Findings ListUntried(const Tuning& tuning, const Demand& demand) {
  Findings findings;
  const auto add = [&](const FindingKind& kind, const std::vector<Settings>& changes,
                       const auto&... more) {
    if (!changes.empty())
      findings.push_back(kind(more..., "changes"_a = Join(Map(changes, OnOneLine), ", ")));
  };
  add(kOutOfTime, tuning.untried);
  add(kCappedByDescriptors, tuning.beyond_descriptors, "limit"_a = demand.descriptors);
  add(kCappedByMemory, tuning.beyond_memory, "limit"_a = as::Bytes(demand.memory));

  return findings;
}

// Whether nothing was kept, and yet something may well help.
bool IsGainUnknown(const Tuning& tuning, const Demand& demand) {
  return tuning.kept.empty() && (tuning.start.memory > demand.memory || FindDoubt(tuning) ||
                                 !ListUntried(tuning, demand).empty());
}

Finding StateGain(const Tuning& tuning, const Demand& demand) {
  if (tuning.start.memory > demand.memory)
    return kStartsOverLimit("memory"_a = as::Bytes(tuning.start.memory),
                            "limit"_a = as::Bytes(demand.memory));
  if (tuning.attempts.empty()) {
    if (!tuning.untried.empty()) return kNothingTried;
    return IsGainUnknown(tuning, demand) ? kNoRoomToTry : kNothingToTry;
  }
  if (const auto doubt = FindDoubt(tuning); doubt && tuning.kept.empty()) return *doubt;
  if (!tuning.confirmation) return kNothingHelps;
  const PairedTest& test = *tuning.confirmation;
  if (tuning.kept.empty()) return Describe(kNotConfirmed, test);
  return Describe(kTunedGain, test, "before"_a = as::Rate(test.sides[0].measured.PerSecond()),
                  "after"_a = as::Rate(test.sides[1].measured.PerSecond()),
                  "memory_before"_a = as::Bytes(test.sides[0].memory),
                  "memory_after"_a = as::Bytes(test.sides[1].memory),
                  "settings"_a = OnOneLine(tuning.kept));
}

std::string DescribeGain(const PairedTest& test) { return Word(Describe(kMerit, test)); }

}  // namespace

const Observation& BestOf(const Tuning& tuning) {
  return tuning.kept.empty() ? tuning.start : tuning.confirmation.value().sides[1];
}

Finding DescribeAttempt(const Attempt& attempt) {
  const Fact change = "change"_a = OnOneLine(attempt.change);
  const Fact result = "result"_a = kAttemptResults.Name(attempt.result);
  return attempt.test ? Describe(kMeasuredAttempt, *attempt.test, change, result)
                      : kAttempt(change, result);
}

void ReportTuning(const Tuning& tuning, const TuningPlan& plan, Result& row) {
  const bool helps = !tuning.kept.empty();
  const Estimate gain = helps ? tuning.confirmation.value().gain() : Estimate{1, Interval{1, 1}};
  const Observation& start = helps ? tuning.confirmation.value().sides[0] : tuning.start;
  row.judged_by = &kGain;
  row.figures.Set(kGain, gain.value);
  const bool is_unknown = IsGainUnknown(tuning, plan.demand);
  row.figures.Set(kGainUnknown, is_unknown);
  if (!is_unknown) {
    row.figures.Set(kGainLow, gain.low());
    row.figures.Set(kGainHigh, gain.high());
  }
  row.figures.Set(kSettingsChanged, tuning.kept.size());
  row.figures.Set(kChangesTried, tuning.attempts.size());
  row.figures.Set(kStartRate, start.measured.PerSecond());
  row.figures.Set(kStartMemory, start.memory);
  row.figures.Set(metric::kServerMemory, BestOf(tuning).memory);

  Finding attempts = kAttempts;
  for (const Attempt& attempt : tuning.attempts) {
    Finding line = DescribeAttempt(attempt);
    if (!attempt.evidence.empty()) line.With(kBecause("evidence"_a = attempt.evidence));
    attempts.With(line);
  }
  if (!tuning.attempts.empty()) row.Add(attempts);
  row.Add(StateGain(tuning, plan.demand));
  Extend(row.findings, ListUntried(tuning, plan.demand));
  ReportOutcome(BestOf(tuning).outcome, row);
  if (!BestOf(tuning).is_steady) row.Add(kStillFilling);
  if (tuning.relaxed)
    row.Add(Describe(kIfRelaxed, *tuning.relaxed, "change"_a = OnOneLine(plan.relaxation)));
}

std::vector<Action> AdviseOnTuning(const Tuning& tuning, const TuningPlan& plan) {
  std::vector<Action> actions;
  if (!tuning.kept.empty()) {
    const PairedTest& test = tuning.confirmation.value();
    const Fact descriptors = "descriptors"_a = DescriptorsOf(BestOf(tuning).server);
    actions.push_back(
        {Describe(kApplyTuning, test, descriptors), AsOptions(tuning.kept), test.gain().value});
  } else if (!IsGainUnknown(tuning, plan.demand)) {
    actions.push_back(
        {.finding = tuning.attempts.empty() ? kKeepCaches : kKeepSettings, .gain = 1});
  }
  if (const auto& relaxed = tuning.relaxed; relaxed && relaxed->shows_gain())
    actions.push_back(
        {Describe(kRelaxIfAllowed, *relaxed), AsOptions(plan.relaxation), relaxed->gain().value});
  return actions;
}

void ConcludeTuning(const Row& row, Conclusions& conclusions) {
  if (!row.first().summarised) return;  // It is of a climb, whose answers say it all.
  const double changed = row.Typical(kSettingsChanged).value();
  if (changed == 0) {
    const FindingKind& tried = row.Flags(kGainUnknown) ? kInconclusiveHeadline : kNoGainHeadline;
    conclusions.AddHeadline(row, row.Typical(kChangesTried) > 0 ? tried : kUntunedHeadline);
    return;
  }
  conclusions.AddHeadline(
      row, kGainHeadline("settings"_a = Quantity{changed, Unit::kCount, CountSettings},
                         "rows"_a = row.Flags(kHasGeneratedRows) ? "generated rows" : "",
                         "before"_a = row.Usual(kStartRate), "after"_a = row.Usual(metric::kRate),
                         "gain"_a = as::Factor(row.Typical(kGain).value()),
                         "low"_a = as::Factor(row.Typical(kGainLow).value()),
                         "high"_a = as::Factor(row.Typical(kGainHigh).value())));
}

std::string WriteOptionFile(const Tuning& tuning, const Demand& demand) {
  const ServerInfo& server = BestOf(tuning).server;
  std::string text = fmt::format("{} for {}, with {} and {}.\n", kOptionFileMark,
                                 server.dialect.Name(), FormatCountOf(demand.schemas, "tenant"),
                                 FormatCountOf(demand.connections, "connection"));
  for (const Finding& untried : ListUntried(tuning, demand))
    text += fmt::format("# Not tried, {}.\n", Word(untried));
  if (tuning.kept.empty())
    return text + fmt::format("# The gain is {}.\n[mysqld]\n", Word(StateGain(tuning, demand)));

  text += fmt::format(
      "# Together: {}.\n"
      "# The server needs a descriptor limit of {} or more (ulimit -n, LimitNOFILE).\n"
      "# Add these lines to the settings that were tested.\n{}[mysqld]\n",
      DescribeGain(tuning.confirmation.value()), DescriptorsOf(server),
      tuning.merits.empty() ? "" : "# Each one's figures are against all the others without it.\n");
  for (const auto& [name, value] : tuning.kept) {
    const auto merit = tuning.merits.find(name);
    text += fmt::format("\n# {}\n", merit == tuning.merits.end()
                                        ? "not weighed by itself, for lack of time"
                                        : DescribeGain(merit->second));
    text += AsOptionLines({{name, value}});
  }
  return text;
}

}  // namespace mtbench
