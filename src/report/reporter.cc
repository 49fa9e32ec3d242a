#include "mtbench/report/reporter.h"

#include <unistd.h>

#include <iostream>

#include "mtbench/base/process.h"
#include "report/json_files.h"

namespace mtbench {

Reporter::Reporter(OutputRequest request, RunRecord record, Concluder conclude, Console& console)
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

void Reporter::Begin(const RunStep& step) {
  step_warnings_.clear();
  console_.Begin(step);
}

void Reporter::Warn(const Finding& warning) {
  const std::string text = Word(warning);
  if (std::ranges::count(step_warnings_, text, Word) == 0) step_warnings_.push_back(warning);
  console_.Warn(text);
}

void Reporter::Show(const std::optional<Progress>& progress) {
  progress ? console_.Show(*progress) : console_.EndProgress();
}

void Reporter::AddInterval(const std::string& row, size_t repetition, const Snapshot& from,
                           const Snapshot& to, const Figures& more) {
  if (folder_) folder_->AppendInterval(row, repetition, from, to, more);
}

fs::path Reporter::MakeProfileFolder(const std::string& row, size_t repetition) {
  return folder_.value().MakeProfileFolder(row, repetition);
}

void Reporter::Add(TrialReport report) {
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

void Reporter::Add(Skip skip) {
  console_.Fail(fmt::format("skipped {}: {}", skip.name, skip.reason));
  record_.skipped.push_back(std::move(skip));
}

void Reporter::Finish() {
  if (record_.trials.empty()) return;
  const Rows rows = GroupRows(record_.trials);
  const Conclusions conclusions = Conclude(rows);
  Print(SetSideBySide(CompareRows(rows)));
  if (!conclusions.over_all_cases.empty())
    Print("\nOver all cases\n" + FormatFindings(conclusions.over_all_cases));
  const auto has_other_mode = [&](const Row& row) {
    return row.name().mode != rows[0].name().mode;
  };
  if (std::ranges::any_of(rows, has_other_mode)) Print(Recap(conclusions));
  const std::string json = Save(rows, conclusions, true);
  if (request_.json_on_stdout) std::cout << json << std::flush;
  if (!std::cout) throw Failure("cannot write to standard output");
  if (!folder_) return;
  console_.Note(fmt::format("\nSaved in {}", folder_->path().string()));
  if (request_.html_report) WriteHtmlReport();
}

Conclusions Reporter::Conclude(const Rows& rows) const {
  Conclusions conclusions = conclude_(rows);
  std::vector<Action>& actions = conclusions.actions;
  for (const TrialReport& trial : record_.trials) {
    if (trial.repetition == 0)
      actions.insert(actions.end(), trial.actions.begin(), trial.actions.end());
  }
  Rank(actions);
  return conclusions;
}

void Reporter::WriteHtmlReport() const {
  const fs::path page = folder_.value().path() / "report.html";
  if (const auto complaint =
          RunHelperTool("report", {fs::absolute(page.parent_path()), "-o", fs::absolute(page)}))
    throw Failure("{}", *complaint);
  console_.Note("The report is " + page.string());
}

void Reporter::Print(const std::string& text) {
  PrintAsItIs(WrapFor(request_.json_on_stdout ? STDERR_FILENO : STDOUT_FILENO, text));
}

void Reporter::PrintAsItIs(const std::string& text) {
  if (request_.file_is_text) printed_ += Printable(text);
  if (!request_.json_on_stdout) {
    std::cout << Printable(text) << std::flush;
  } else if (!text.empty()) {
    console_.Note(text.substr(0, text.size() - 1));
  }
}

// Each save writes the whole run, so saving after every one of many trials would take time in
// proportion to their square.
bool Reporter::IsSaveDue() const {
  if (!folder_ && !request_.file) return false;
  return record_.trials.size() - saved_trials_ >= saved_trials_ / 10 ||
         Clock::now() - saved_at_ > std::chrono::minutes(1);
}

std::string Reporter::Save(const Rows& rows, const Conclusions& conclusions, bool last) {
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

}  // namespace mtbench
