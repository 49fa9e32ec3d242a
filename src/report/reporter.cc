#include "mtbench/report/reporter.h"

#include <unistd.h>

#include <iostream>

#include "mtbench/base/process.h"
#include "mtbench/report/summary.h"
#include "report/result_folder.h"

namespace mtbench {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

Duration TimeLeft(const Progress& progress) {
  if (!(progress.share > 0)) return {};
  return FromSeconds(std::ceil(Seconds(progress.elapsed) * (1 / *progress.share - 1)));
}

std::string DescribeProgress(const Progress& progress) {
  std::string text = fmt::format("{} {}s, {}/s", FormatCount(progress.operations), progress.unit,
                                 FormatNumber(progress.per_second));
  if (progress.unit == Progress::kByte)
    text =
        fmt::format("{}, {}/s", FormatBytes(progress.operations), FormatBytes(progress.per_second));
  if (!progress.server_state.empty())
    return fmt::format("{}; after {} the server is: {}", text, FormatDuration(progress.elapsed),
                       progress.server_state);
  if (!(progress.share > 0)) return text;
  return fmt::format("{:.0f}%  {}, {} left", *progress.share * 100, text,
                     FormatDuration(TimeLeft(progress)));
}

std::string Bar(double share) {
  constexpr size_t kWidth = 16;
  return fmt::format("[{:<{}}] ", std::string(static_cast<size_t>(share * kWidth), '#'), kWidth);
}

class RunReporter : public Reporter {
 public:
  RunReporter(OutputRequest request, RunRecord record, Concluder conclude, Console& console)
      : request_(std::move(request)),
        record_(std::move(record)),
        conclude_(std::move(conclude)),
        console_(console),
        machine_(EmptyBenchmarkJson()) {
    if (request_.folder) folder_.emplace(*request_.folder, request_.sandbox, request_.html_report);
    if (const auto complaint =
            request_.html_report ? RunHelperTool("report", {"--check"}) : std::nullopt)
      throw Refusal("{}", *complaint);
    const bool in_folder = request_.file && request_.folder &&
                           fs::weakly_canonical(fs::absolute(*request_.file)).parent_path() / "" ==
                               fs::weakly_canonical(fs::absolute(*request_.folder)) / "";
    if (request_.file && !in_folder) CheckWritableFile(*request_.file);
  }

  void Begin(const RunStep& step) override {
    step_warnings_.clear();
    console_.Begin(step);
  }

  void Note(std::string_view text) override { console_.Note(text); }
  void Warn(const Finding& warning) override {
    const std::string text = Word(warning);
    if (!Includes(step_warnings_, text, Word)) step_warnings_.push_back(warning);
    console_.Warn(text);
  }

  void Show(const std::optional<Progress>& progress) override {
    progress ? console_.Show(*progress) : console_.EndProgress();
  }

  void AddInterval(const std::string& row, size_t repetition, const Snapshot& from,
                   const Snapshot& to, const Figures& more) override {
    if (folder_) folder_->AppendInterval(row, repetition, from, to, more);
  }

  fs::path MakeProfileFolder(const std::string& row, size_t repetition) override {
    return folder_.value().MakeProfileFolder(row, repetition);
  }

  void Add(TrialReport report) override {
    std::erase_if(report.context, [&](const auto& entry) {
      return record_.context.insert(entry).first->second == entry.second;
    });
    for (const Result& result : report.results) {
      if (result.is_probe && !result.error) continue;
      for (const Finding& doubt : result.doubts) Warn(doubt);
    }
    report.warnings = step_warnings_;
    Print(setup_.NewsIn(report) + SummariseTrial(report));
    if (report.option_file && folder_) {
      console_.Note("The settings are in " + folder_->SaveOptionFile(*report.option_file).string());
    } else if (report.option_file) {
      PrintAsItIs("\nWith --out DIR, this would be DIR/tuned.cnf:\n" + *report.option_file);
    }
    record_.trials.push_back(std::move(report));
    if (!IsSaveDue()) return;
    const Rows rows = GroupRows(record_.trials);
    // What all cases show is not final yet, and a key of the context could not be changed later.
    Conclusions so_far = Conclude(rows);
    so_far.over_all_cases.clear();
    Save(rows, so_far, false);
  }

  void Add(Skip skip) override {
    console_.Fail(fmt::format("skipped {}: {}", skip.name, skip.reason));
    record_.skipped.push_back(std::move(skip));
  }

  void Finish() override {
    if (record_.trials.empty()) return;
    const Rows rows = GroupRows(record_.trials);
    const Conclusions conclusions = Conclude(rows);
    Print(SetSideBySide(CompareRows(rows)));
    if (!conclusions.over_all_cases.empty())
      Print("\nOver all cases\n" + FormatFindings(conclusions.over_all_cases));
    const auto has_other_mode = [&](const Row& row) {
      return row.name().mode != rows[0].name().mode;
    };
    if (std::ranges::any_of(rows, has_other_mode) || !conclusions.trust.empty())
      Print(Recap(conclusions));
    const std::string json = Save(rows, conclusions, true);
    if (request_.json_on_stdout) std::cout << json << std::flush;
    if (!std::cout) throw Failure("cannot write to standard output");
    if (!folder_) return;
    console_.Note(fmt::format("\nSaved in {}", folder_->path().string()));
    if (request_.html_report) WriteHtmlReport();
  }

 private:
  Conclusions Conclude(const Rows& rows) const {
    Conclusions conclusions = conclude_(rows);
    std::vector<Action>& actions = conclusions.actions;
    for (const TrialReport& trial : record_.trials) {
      if (trial.repetition == 0) Extend(actions, trial.actions);
    }
    Rank(actions);
    return conclusions;
  }

  void Print(const std::string& text) {
    PrintAsItIs(WrapFor(request_.json_on_stdout ? STDERR_FILENO : STDOUT_FILENO, text));
  }

  void PrintAsItIs(const std::string& text) {
    if (request_.file_is_text) printed_ += Printable(text);
    if (!request_.json_on_stdout) {
      std::cout << Printable(text) << std::flush;
    } else if (!text.empty()) {
      console_.Note(text.substr(0, text.size() - 1));
    }
  }

  // Each save writes the whole run, so saving after every one of many trials would take time in
  // proportion to their square.
  bool IsSaveDue() const {
    if (!folder_ && !request_.file) return false;
    return record_.trials.size() - saved_trials_ >= saved_trials_ / 10 ||
           Clock::now() - saved_at_ > 1min;
  }

  // Gives the Google Benchmark JSON.
  std::string Save(const Rows& rows, const Conclusions& conclusions, bool last) {
    saved_trials_ = record_.trials.size();
    saved_at_ = Clock::now();
    record_.warnings = console_.warnings();
    std::string json = ToBenchmarkJson(record_, rows, conclusions.over_all_cases);
    if (folder_) {
      folder_->Save("result.json", json);
      folder_->Save(kRunFileName, ToRunFile(record_, rows, conclusions, machine_));
    }
    // A pipe would get one document after the other.
    if (request_.file && (last || !IsWrittenInPlace(*request_.file)))
      ReplaceFile(*request_.file, request_.file_is_text ? printed_ : json);
    return json;
  }

  void WriteHtmlReport() const {
    const fs::path page = folder_.value().path() / "report.html";
    if (const auto complaint =
            RunHelperTool("report", {fs::absolute(page.parent_path()), "-o", fs::absolute(page)}))
      throw Failure("{}", *complaint);
    console_.Note("The report is " + page.string());
  }

  OutputRequest request_;
  RunRecord record_;
  Concluder conclude_;
  Console& console_;
  std::optional<ResultFolder> folder_;
  SetupNotice setup_;
  std::string printed_;  // Only if a file is to get it.
  Findings step_warnings_;
  std::string machine_;
  size_t saved_trials_ = 0;
  Clock::time_point saved_at_;
};

}  // namespace

Console::Console(bool quiet)
    : quiet_(quiet), terminal_(isatty(STDERR_FILENO) != 0 && Environment("TERM") != "dumb") {}

void Console::Note(std::string_view text) {
  if (!quiet_) Print("", text);
}

void Console::Warn(const std::string& text) {
  if (AddOnce(warnings_, text)) Print("warning: ", text);
}

void Console::Fail(std::string_view text) { Print("mtbench: ", text); }

void Console::Begin(const RunStep& step) {
  step_ = step;
  step_began_ = Clock::now();
  if (step.count == 1) return;
  Note(fmt::format("\nStep {} of {}: {} (about {} left in all)", step.number, step.count, step.name,
                   FormatRoughDuration(step.own + step.later)));
}

std::string Console::DescribePlace(const Progress& progress) const {
  if (step_.count == 1) return "";
  const Duration expected = step_.own - (Clock::now() - step_began_);
  // Nobody knows how many more phases such a step has.
  if (expected < Duration())
    return fmt::format("[{}/{}, slower than expected] ", step_.number, step_.count);
  const Duration of_step = std::max(expected, TimeLeft(progress));
  return fmt::format("[{}/{}, {} in all] ", step_.number, step_.count,
                     FormatRoughDuration(of_step + step_.later));
}

void Console::Show(const Progress& progress) {
  constexpr std::chrono::seconds kBetweenLines(5);
  if (quiet_) return;
  if (terminal_) {
    const size_t width = WidthOf(STDERR_FILENO).value_or(kUsualWidth) - 1;
    const auto line_with = [&](std::string_view bar) {
      return fmt::format("{}{} {}{}", DescribePlace(progress), progress.activity, bar,
                         DescribeProgress(progress));
    };
    const bool has_bar =
        progress.share && progress.server_state.empty() && line_with(Bar(0)).size() <= width;
    const std::string line = line_with(has_bar ? Bar(*progress.share) : "");
    std::cerr << fmt::format("{}{}", kClearLine, Printable(line.substr(0, width)));
    bar_is_drawn_ = true;
  } else if (progress.elapsed >= (last_line_ ? *last_line_ + kBetweenLines : 1s)) {
    Print("", fmt::format("{}{}: {}", DescribePlace(progress), progress.activity,
                          DescribeProgress(progress)));
    last_line_ = progress.elapsed;
  }
}

void Console::EndProgress() {
  if (std::exchange(bar_is_drawn_, false)) std::cerr << kClearLine;
  last_line_.reset();
}

void Console::Print(std::string_view prefix, std::string_view text) {
  Strings lines = Split(std::string(prefix) + Printable(text), '\n');
  // An indented line is a command, a statement or from a log, and must survive being copied.
  for (std::string& line : lines) {
    if (!line.starts_with(' ')) line = WrapFor(STDERR_FILENO, line);
  }
  std::cerr << fmt::format("{}{}\n", std::exchange(bar_is_drawn_, false) ? kClearLine : "",
                           Join(lines, "\n"));
}

std::unique_ptr<Reporter> MakeReporter(OutputRequest request, RunRecord record, Concluder conclude,
                                       Console& console) {
  return std::make_unique<RunReporter>(std::move(request), std::move(record), std::move(conclude),
                                       console);
}

}  // namespace mtbench
