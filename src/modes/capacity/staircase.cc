#include "modes/capacity/answer.h"
#include "modes/capacity/climb.h"

namespace mtbench {
namespace {

constexpr FindingKind kStaircase{"staircase", "Staircase", ""};
constexpr FindingKind kStep{"step", "",
                            "{how_many} with {change}[, in {memory}][; the bottleneck is {limit}]"};
constexpr FindingKind kProof{
    "proof", "", "  at {tenants} tenants, p99 was {p99_without} without that, and {p99} with it"};
constexpr FindingKind kPassedOver{"passed_over", "Passed over", ""};
constexpr FindingKind kNoStep{
    "no_step", "",
    "{change}: no clear gain in tenants; at {tenants}, p99 was {p99} with it[ and {p99_without} "
    "without]"};
constexpr FindingKind kNoRoomForStep{"no_step", "",
                                     "{change}: at {tenants} tenants, it took too much memory"};
constexpr auto kNoTimeForCures =
    CaveatKind("untried", "Not proved", "for lack of time or of a quiet machine: {changes}",
               "run again with a longer --capacity-budget");

constexpr FindingKind kApplySteps{
    "apply_tuning", "",
    "{when} the settings below, and restart the server. Then {after} fit in place of {before}."
    "[ The server's memory goes from {memory_before} to {memory}.]\n"
    "It must be allowed {descriptors} open files (LimitNOFILE)."};
constexpr FindingKind kNoStepHelps{"keep_settings", "",
                                   "Keep the present settings. Larger or smaller caches were "
                                   "tried, and none let clearly more tenants fit."};

std::optional<double> MemoryAt(const Answer& answer) {
  return answer.passed ? answer.passed->memory : std::nullopt;
}

Finding DescribeStep(const Staircase::Step& step) {
  const Answer& answer = step.answer;
  return kStep(
      "how_many"_a = InWords(answer), "tenants"_a = answer.tenants(),
      "most_tenants"_a = IfKnown(answer.most_tenants(), as::Count, ""),
      "change"_a = step.proof ? OnOneLine(step.proof->cure.change) : "the present settings",
      "memory"_a = IfKnown(MemoryAt(answer), as::Bytes, ""),
      "limit"_a = answer.is_lower_bound() ? "" : answer.cause()->name);
}

Finding DescribeFailure(const CureTrial& trial) {
  std::vector<Fact> facts = {"change"_a = OnOneLine(trial.cure.change),
                             "tenants"_a = trial.tenants};
  if (!trial.p99) return {kNoRoomForStep, facts};
  Extend(facts, {"p99"_a = *trial.p99, "p99_without"_a = trial.P99Without()});
  return {kNoStep, facts};
}

// Where not one tenant fitted, the gain is counted from one.
double GainOver(uint64_t before, uint64_t after) {
  return Ratio(after, std::max<uint64_t>(before, 1));
}

}  // namespace

Findings DescribeStaircase(const Staircase& staircase) {
  Findings findings = {kStaircase};
  for (const Staircase::Step& step : staircase.steps) {
    Finding& line = findings.back().With(DescribeStep(step)).details.back();
    if (step.proof && step.proof->p99_without)
      line.With(kProof("tenants"_a = step.proof->tenants, "p99"_a = step.proof->p99.value(),
                       "p99_without"_a = step.proof->P99Without()));
  }
  if (!staircase.passed_over.empty())
    findings.emplace_back(kPassedOver).details = Map(staircase.passed_over, DescribeFailure);
  const Strings untried = Map(staircase.untried, [](auto& cure) { return OnOneLine(cure.change); });
  if (!untried.empty()) findings.push_back(kNoTimeForCures("changes"_a = Join(untried, ", ")));
  return findings;
}

void ReportGain(const Staircase& staircase, Result& row) {
  const Answer& first = staircase.steps.front().answer;
  const Answer& last = staircase.steps.back().answer;
  const bool helps = staircase.steps.size() > 1;
  const bool is_unknown = !helps && (first.is_lower_bound() || !staircase.untried.empty());
  row.judged_by = &kGain;
  row.summarised = false;
  Figures& figures = row.figures;
  figures.Set(kGain, helps ? GainOver(first.tenants(), last.tenants()) : 1);
  figures.Set(kGainUnknown, is_unknown);
  if (!helps && !is_unknown) {
    figures.Set(kGainLow, 1);
    figures.Set(kGainHigh, 1);
  }
  if (const auto most = first.most_tenants(); most && helps)
    figures.Set(kGainLow, GainOver(*most, last.tenants()));
  if (const auto most = last.most_tenants(); most && helps)
    figures.Set(kGainHigh, GainOver(first.tenants(), *most));
  figures.Set(kSettingsChanged, staircase.steps.back().settings.size());
  figures.Set(kChangesTried, staircase.steps.size() - 1 + staircase.passed_over.size());
  figures.Set(kStartRate, first.shown().measured.PerSecond());
  figures.Set(kStartMemory, MemoryAt(first));
  figures.Set(metric::kServerMemory, MemoryAt(last));
  last.shown().outcome.SetIn(figures);
}

std::optional<Action> AdviseOnSettings(const Staircase& staircase,
                                       std::optional<uint64_t> tenants_today) {
  const Answer& first = staircase.steps.front().answer;
  const auto& [last, proof, settings] = staircase.steps.back();
  const bool has_room = tenants_today && *tenants_today < first.tenants();
  const std::string when =
      has_room ? fmt::format("Before you reach {} tenants, change", FormatCount(first.tenants()))
               : "Change";
  if (proof)
    return Action{
        kApplySteps("when"_a = when, "memory_before"_a = IfKnown(MemoryAt(first), as::Bytes, ""),
                    "after"_a = InWords(last), "before"_a = first.tenants(),
                    "memory"_a = IfKnown(MemoryAt(last), as::Bytes, ""),
                    "descriptors"_a = DescriptorsOf(last.shown().seen.value().server)),
        AsOptions(settings), GainOver(first.tenants(), last.tenants())};
  if (staircase.passed_over.empty() || !staircase.RulesOutItsCures()) return std::nullopt;
  return Action{kNoStepHelps};
}

std::string WriteOptionFile(const Staircase& staircase, const Dialect& dialect) {
  const Staircase::Step& top = staircase.steps.back();
  std::string text =
      fmt::format("{} for {}.\n# The goal: {}.\n# {}.\n", kOptionFileMark, dialect.Name(),
                  top.answer.goal.InWords(), Word(DescribeStep(staircase.steps.front())));
  if (!top.proof) return text + "# No change was shown to let more tenants fit.\n[mysqld]\n";

  text += fmt::format(
      "# The server needs a descriptor limit of {} or more (ulimit -n, LimitNOFILE).\n"
      "# Add these lines to the settings that were tested.\n[mysqld]\n",
      DescriptorsOf(top.answer.shown().seen.value().server));
  for (const Staircase::Step& step : std::span(staircase.steps).subspan(1)) {
    Settings lasting = step.proof.value().cure.change;
    std::erase_if(lasting, [&](auto& each) { return top.settings.at(each.first) != each.second; });
    if (!lasting.empty())
      text += fmt::format("\n# {}.\n{}", Word(DescribeStep(step)), AsOptionLines(lasting));
  }
  return text;
}

}  // namespace mtbench
