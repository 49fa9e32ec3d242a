#include "mtbench/report/reporter.h"

#include <iostream>

#include "mtbench/observe/helper_tool.h"
#include "mtbench/report/side_by_side.h"
#include "mtbench/report/summary.h"

namespace mtbench {

Reporter::Reporter(OutputRequest request, size_t repetitions, Console& console)
    : request_(std::move(request)), repetitions_(repetitions), console_(console) {
  if (request_.folder) folder_.emplace(*request_.folder, request_.sandbox, request_.html_report);
  if (const auto complaint =
          request_.html_report ? RunHelperTool("report", {"--check"}) : std::nullopt)
    throw Refusal("{}", *complaint);
  const bool in_folder =
      request_.json_file && request_.folder &&
      fs::weakly_canonical(fs::absolute(*request_.json_file)).parent_path() / "" ==
          fs::weakly_canonical(fs::absolute(*request_.folder)) / "";
  if (request_.json_file && !in_folder) CheckWritableFile(*request_.json_file);
}

void Reporter::Add(CaseReport report) {
  // The first case gives the context. Where a later one differs, the key gets that case's name.
  for (const auto& [key, value] : report.context) {
    if (context_.try_emplace(key, value).first->second != value)
      context_.try_emplace(report.name + " " + key, value);
  }
  if (report.repetition == 0) {
    for (const Result& result : report.results) AddFindings(result.name, result.findings);
    AddFindings(report.name, report.findings);
  }
  Print(SummariseCase(report));
  reports_.push_back(std::move(report));
  Save(false);
}

void Reporter::Skip(const std::string& name, const std::string& reason) {
  console_.Fail(fmt::format("skipped {}: {}", name, reason));
  context_[fmt::format("skipped {:03}", ++skips_)] = fmt::format("{}\t{}", name, reason);
}

void Reporter::Finish(const std::vector<Finding>& conclusions) {
  if (reports_.empty()) return;
  Print(SetSideBySide(reports_));
  if (!conclusions.empty()) Print("\nOver all cases\n" + FormatFindings(conclusions));
  AddFindings("", conclusions);
  const std::string json = Save(true);
  if (request_.json_on_stdout) std::cout << json << std::flush;
  if (!std::cout) throw Failure("cannot write to standard output");
  if (!folder_) return;
  console_.Note(fmt::format("\nSaved in {}", folder_->path().string()));
  if (request_.html_report) WriteHtmlReport();
}

void Reporter::WriteHtmlReport() const {
  const fs::path page = folder_.value().path() / "report.html";
  if (const auto complaint =
          RunHelperTool("report", {fs::absolute(page.parent_path()), "-o", fs::absolute(page)}))
    throw Failure("{}", *complaint);
  console_.Note("The report is " + page.string());
}

void Reporter::Print(const std::string& text) const {
  if (!request_.json_on_stdout) {
    std::cout << Printable(text) << std::flush;
  } else if (!text.empty()) {
    console_.Note(text.substr(0, text.size() - 1));
  }
}

void Reporter::AddFindings(const std::string& owner, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    context_[fmt::format("finding {:04}", ++findings_)] =
        fmt::format("{}\t{}\t{}", owner, finding.topic, finding.text);
  }
}

std::string Reporter::Save(bool last) {
  for (size_t i = 0; i < console_.warnings().size(); ++i)
    context_[fmt::format("warning {:03}", i + 1)] = console_.warnings()[i];
  std::string json = ToBenchmarkJson(context_, reports_, repetitions_);
  if (folder_) folder_->SaveResult(json);
  // A pipe would get one document after the other.
  if (request_.json_file && (last || !IsWrittenInPlace(*request_.json_file)))
    ReplaceFile(*request_.json_file, json);
  return json;
}

}  // namespace mtbench
