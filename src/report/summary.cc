#include "mtbench/report/summary.h"

namespace mtbench {
namespace {

std::string DescribeLatency(const Histogram& latency) {
  const auto at = [&](double share) { return FormatDuration(latency.Percentile(share)); };
  return fmt::format("p50 {}, p95 {}, p99 {}, p99.9 {}, max {}", at(0.5), at(0.95), at(0.99),
                     at(0.999), FormatDuration(latency.max()));
}

std::string DescribeTrend(const std::vector<double>& rates) {
  return fmt::format("{} a second, fifth by fifth (the last is {} of the first)",
                     Join(Map(rates, FormatNumber), ", "),
                     FormatPercent(Ratio(rates.back(), rates.front())));
}

std::string DescribeErrors(const ErrorTally& errors) {
  const Strings parts = Map(errors.by_code, [](const auto& each) {
    return fmt::format("{} of code {}", FormatCount(each.second), each.first);
  });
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
                     FormatPercent(Ratio(measured.cpu, measured.elapsed)),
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

constexpr const char* kNoFigure = "-";

std::string NameOf(const Comparison::Entry& entry) {
  std::string name = entry.row->name().Kind();
  if (!entry.differences.empty()) name += " " + entry.Differences();
  if (entry.row->Flags(metric::kOverloaded)) name += " (overloaded)";
  return name.append(BusyMark(entry.row->is_busy()));
}

std::string DescribeRatio(const std::optional<Estimate>& ratio) {
  if (!ratio) return kNoFigure;
  if (!ratio->interval) return fmt::format("{:.2f}x", ratio->value);
  return fmt::format("{:.2f}x ({:.2f} to {:.2f})", ratio->value, ratio->interval->low,
                     ratio->interval->high);
}

std::string DescribeSpread(const std::vector<double>& values) {
  return values.size() > 1 ? FormatPercent(CoefficientOfVariation(values)) : kNoFigure;
}

Strings RateCells(const Comparison::Entry& entry) {
  const std::vector<double> rates = entry.row->Values(metric::kRate);
  return {FormatNumber(Median(rates)), DescribeSpread(rates),
          FormatMicros(entry.row->Typical(metric::kP99).value()),
          DescribeRatio(entry.ratios.at(0))};
}

Strings LatencyCells(const Comparison::Entry& entry) {
  const Row& row = *entry.row;
  return {FormatNumber(row.Typical(metric::kRate).value()),
          FormatMicros(row.Typical(metric::kP50).value()), DescribeRatio(entry.ratios.at(0)),
          FormatMicros(row.Typical(metric::kP99).value()), DescribeRatio(entry.ratios.at(1))};
}

Strings AnswerCells(const Comparison::Entry& entry) {
  const Metric& metric = *entry.row->first().judged_by;
  const std::vector<double> answers = entry.row->Values(metric);
  const char* bound = entry.row->Flags(metric::kLowerBound) ? "at least " : "";
  return {std::string(metric.title), bound + FormatNumber(Median(answers)), DescribeSpread(answers),
          DescribeRatio(entry.ratios.at(0))};
}

Strings TimeCells(const Comparison::Entry& entry) {
  const std::vector<double> times = entry.row->Values(metric::kWallTime);
  return {FormatMicros(Median(times)), DescribeSpread(times), DescribeRatio(entry.ratios.at(0))};
}

// A line for each, the head first. A column without any figure is left out.
Strings Align(const std::vector<Strings>& table) {
  Strings lines(table.size());
  for (size_t column = 0; column < table.front().size(); ++column) {
    const auto is_empty = [&](const Strings& cells) { return cells[column] == kNoFigure; };
    if (std::all_of(table.begin() + 1, table.end(), is_empty)) continue;
    size_t width = 0;
    for (const Strings& cells : table) width = std::max(width, cells[column].size());
    const bool is_ratio = table.front()[column].ends_with("ratio");
    for (size_t i = 0; i < table.size(); ++i)
      lines[i] += is_ratio ? fmt::format("  {:<{}}", table[i][column], width)
                           : fmt::format("  {:>{}}", table[i][column], width);
  }
  return lines;
}

// Where the figures leave little room, each name stands above its own.
std::string WithNames(const Strings& lines, const Strings& names) {
  const bool fits = lines.front().size() < kUsualWidth * 3 / 5;
  std::string text = lines.front() + (fits ? "  case\n" : "\n");
  for (size_t i = 0; i < names.size(); ++i)
    text += fits ? fmt::format("{}  {}\n", lines[i + 1], names[i])
                 : fmt::format(" {}\n{}\n", names[i], lines[i + 1]);
  return text;
}

}  // namespace

std::string FormatLines(const std::vector<Line>& lines) {
  constexpr size_t kIndent = 17;
  std::string all;
  for (const auto& [topic, text] : lines)
    all += HasWideTable(text, kIndent)
               ? fmt::format("  {}{}\n", topic, Indented("\n" + text, 4))
               : fmt::format("  {:<{}} {}\n", topic, kIndent - 3, Indented(text, kIndent));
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
  const auto shown = std::ranges::find_if(report.results, is_shown);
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
  std::string text;
  const auto list = [&](std::string_view title, const std::vector<Headline>& lines) {
    if (!lines.empty()) text += fmt::format("\n{}\n", title);
    for (const Headline& line : lines) text += FormatItem("-", Within(line.apart, line.finding));
  };
  list("Recap", Filter(conclusions.headlines, std::not_fn(&Headline::is_answer)));
  list("The answer", Filter(conclusions.headlines, std::mem_fn(&Headline::is_answer)));
  list("How far to trust it", conclusions.trust);
  if (!conclusions.actions.empty()) text += "\nWhat to do\n";
  size_t number = 0;
  for (const Action& action : conclusions.actions) {
    std::string advice = Within(action.apart, action.finding);
    for (const std::string& setting : action.settings) advice += "\n  " + setting;
    text += FormatItem(fmt::format("{}.", ++number), advice);
  }
  return text;
}

std::string SetSideBySide(const std::vector<Comparison>& comparisons) {
  const auto table = [&](Comparison::Of of, std::string_view title, const Strings& head,
                         Strings (*cells_of)(const Comparison::Entry&)) -> std::string {
    std::vector<Strings> cells = {head};
    Strings names;
    for (const Comparison& comparison : comparisons) {
      if (comparison.of != of) continue;
      for (const Comparison::Entry& entry : comparison.entries) {
        cells.push_back(cells_of(entry));
        names.push_back(NameOf(entry));
      }
    }
    if (names.empty()) return "";
    return fmt::format("\n{} (medians, and ratios with their 95% interval)\n{}", title,
                       WithNames(Align(cells), names));
  };
  using enum Comparison::Of;
  return table(kRates, "Side by side", {"per s", "cv", "p99", "rate ratio"}, RateCells) +
         table(kLatencies, "Side by side at a fixed rate",
               {"per s", "p50", "p50 ratio", "p99", "p99 ratio"}, LatencyCells) +
         table(kAnswers, "Answers side by side", {"", "answer", "cv", "ratio"}, AnswerCells) +
         table(kTimes, "Times side by side", {"time", "cv", "ratio"}, TimeCells);
}

}  // namespace mtbench
