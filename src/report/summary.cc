#include "mtbench/report/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/base/wrap.h"
#include "mtbench/results/wording.h"

namespace mtbench {
namespace {

std::string DescribeLatency(const Histogram& latency) {
  const auto at = [&](double share) { return FormatDuration(latency.Percentile(share)); };
  return fmt::format("p50 {}, p95 {}, p99 {}, p99.9 {}, max {}", at(0.5), at(0.95), at(0.99),
                     at(0.999), FormatDuration(latency.max()));
}

std::string DescribeTrend(const std::vector<double>& rates) {
  std::vector<std::string> parts;
  parts.reserve(rates.size());
  for (const double rate : rates) parts.push_back(FormatNumber(rate));
  return fmt::format("{} a second, fifth by fifth (the last is {} of the first)", Join(parts, ", "),
                     FormatPercent(Ratio(rates.back(), rates.front())));
}

std::string DescribeErrors(const ErrorTally& errors) {
  std::vector<std::string> parts;
  parts.reserve(errors.by_code.size());
  for (const auto& [code, count] : errors.by_code)
    parts.push_back(fmt::format("{} of code {}", FormatCount(count), code));
  return fmt::format("{}; {} retried", Join(parts, ", "), FormatCount(errors.retries));
}

void Append(const Findings& findings, std::vector<Line>& lines) {
  for (const Finding& finding : findings) {
    if (!finding.kind->is_setup) lines.push_back({std::string(finding.kind->topic), Word(finding)});
  }
}

void NoteIfBusy(const Result& result, std::vector<Line>& lines) {
  if (!result.machine_busy()) return;
  lines.push_back({"Busy machine",
                   fmt::format("other work took {} of the CPUs meanwhile",
                               FormatPercent(result.figures.Find(metric::kForeignCpu).value()))});
}

std::vector<Line> LinesOf(const Result& result) {
  const Measurement& measured = result.measurement;
  std::vector<Line> lines;
  if (result.error)
    lines.push_back(
        {measured.operations > 0 ? "Partial" : "No result", Split(*result.error, '\n').front()});
  if (measured.operations > 0 && result.judged_by == &metric::kWallTime) {
    lines.push_back({"Took", FormatDuration(measured.elapsed)});
    NoteIfBusy(result, lines);
    Append(result.findings, lines);
  } else if (measured.operations > 0) {
    lines.push_back(
        {"Rate", fmt::format("{} {}s/s ({} in {})", FormatNumber(measured.PerSecond()), result.unit,
                             FormatCount(measured.operations), FormatDuration(measured.elapsed))});
    NoteIfBusy(result, lines);
    lines.push_back({"Latency", DescribeLatency(measured.latency)});
    if (const auto rates = measured.Trend(); !rates.empty())
      lines.push_back({"Trend", DescribeTrend(rates)});
    Append(result.findings, lines);
    lines.push_back(
        {"Client CPU",
         fmt::format("{} of one CPU ({} per {})",
                     FormatPercent(Ratio(measured.cpu.count(), measured.elapsed.count())),
                     FormatMicros(result.PerOperation(Micros(measured.cpu))), result.unit)});
  }
  if (result.errors.total() > 0) lines.push_back({"Errors", DescribeErrors(result.errors)});
  return lines;
}

// Such lines would not survive wrapping.
bool HasWideTable(std::string_view text, size_t indent) {
  return std::ranges::any_of(Split(text, '\n'), [&](const std::string& line) {
    return Contains(Trim(line), "  ") && indent + line.size() > kUsualWidth;
  });
}

std::string Indented(std::string_view text, size_t indent) {
  return ReplaceAll(text, "\n", "\n" + std::string(indent, ' '));
}

std::string Within(const std::string& apart, const Finding& finding) {
  return apart.empty() ? Word(finding) : fmt::format("[{}] {}", apart, Word(finding));
}

std::string FormatItem(std::string_view mark, std::string_view text) {
  return fmt::format("  {:<2}  {}\n", mark, Indented(text, 6));
}

}  // namespace

std::string FormatLines(const std::vector<Line>& lines) {
  constexpr size_t kIndent = 17;
  std::string all;
  for (const auto& [topic, text] : lines) {
    all += HasWideTable(text, kIndent)
               ? fmt::format("  {}{}\n", topic, Indented("\n" + text, 4))
               : fmt::format("  {:<{}} {}\n", topic, kIndent - 3, Indented(text, kIndent));
  }
  return all;
}

std::string FormatFindings(const Findings& findings) {
  std::vector<Line> lines;
  Append(findings, lines);
  return FormatLines(lines);
}

std::string SummariseTrial(const TrialReport& report) {
  std::string text;
  for (const Result& result : report.results) {
    if (result.summarised)
      text += fmt::format("\n{}\n{}", result.name.Text(), FormatLines(LinesOf(result)));
  }
  const auto is_shown = std::mem_fn(&Result::summarised);
  const auto shown = std::find_if(report.results.begin(), report.results.end(), is_shown);
  const bool follows_its_row = std::count_if(shown, report.results.end(), is_shown) == 1 &&
                               (report.results.size() == 1 || shown->name.phase.empty());
  const std::string findings = FormatFindings(report.findings);
  if (!follows_its_row && !findings.empty()) text += fmt::format("\n{}\n", report.name);
  return text + findings;
}

std::string SetupNotice::NewsIn(const TrialReport& report) {
  std::vector<Line> lines;
  for (const Finding& finding : report.findings) {
    const Line line{std::string(finding.kind->topic), Word(finding)};
    if (finding.kind->is_setup && said_.insert(line.text).second) lines.push_back(line);
  }
  return lines.empty() ? "" : "\nTested\n" + FormatLines(lines);
}

std::string Recap(const Conclusions& conclusions) {
  std::string text = conclusions.headlines.empty() ? "" : "\nRecap\n";
  for (const Headline& headline : conclusions.headlines)
    text += FormatItem("-", Within(headline.apart, headline.finding));
  if (!conclusions.actions.empty()) text += "\nWhat to do\n";
  size_t number = 0;
  for (const Action& action : conclusions.actions) {
    std::string advice = Within(action.apart, action.finding);
    for (const std::string& setting : action.settings) advice += "\n  " + setting;
    text += FormatItem(fmt::format("{}.", ++number), advice);
  }
  return text;
}

}  // namespace mtbench
