#include <benchmark/benchmark.h>

#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <sstream>

#include "report/result_folder.h"

namespace mtbench {
namespace {

using Run = benchmark::BenchmarkReporter::Run;

// The fields were renamed in Google Benchmark 1.8.
template <typename AnyRun>
void MarkFailed(AnyRun& run, const std::string& message) {
  if constexpr (requires { run.error_occurred; }) {
    run.error_occurred = true;
    run.error_message = message;
  } else {
    run.skipped = decltype(run.skipped)::SkippedWithError;
    run.skip_message = message;
  }
}

// The reporter divides by the iterations, if there are any.
void SetTimes(Run& run, double real_us, double cpu_us) {
  const double scale = static_cast<double>(std::max<int64_t>(run.iterations, 1)) / 1e6;
  run.real_accumulated_time = real_us * scale;
  run.cpu_accumulated_time = cpu_us * scale;
}

Run MainRow(const Result& result) {
  const Measurement& measured = result.measurement;
  Run run;
  run.run_name.function_name = Printable(result.name.Text());
  run.report_label = Printable(Spell(result.name.shortened, "/"));
  run.per_family_instance_index = 0;
  run.threads = static_cast<int64_t>(result.threads);
  run.time_unit = benchmark::kMicrosecond;
  run.iterations = static_cast<int64_t>(measured.operations);
  const Figures figures = result.AllFigures();
  SetTimes(run, figures.Find(metric::kWallTime).value(), figures.Find(metric::kClientTime).value());
  for (const auto& [name, figure] : figures.by_name()) run.counters[name] = figure.value;
  // The library has fields of its own for these.
  for (const Metric* own : {&metric::kOperations, &metric::kWallTime, &metric::kClientTime})
    run.counters.erase(std::string(own->name));
  if (result.error) MarkFailed(run, Printable(*result.error));
  return run;
}

// The usual consumers ignore counters, so the tail gets a row of its own.
Run TailRow(const Result& result) {
  const Histogram& latency = result.measurement.latency;
  Run run = MainRow(result);
  run.run_name.function_name += "/p99";
  run.counters.clear();
  if (result.machine_busy()) run.counters[std::string(metric::kMachineBusy.name)] = 1;
  const double tail = Micros(std::max(
      Duration(1), latency.count() > 0 ? latency.Percentile(0.99) : result.measurement.elapsed));
  SetTimes(run, tail, tail);
  return run;
}

struct Statistic {
  const char* name;
  double (*of)(const std::vector<double>&);
  benchmark::StatisticUnit unit;
};

constexpr std::array<Statistic, 4> kStatistics = {
    {{"mean", Mean, benchmark::kTime},
     {"median", Median, benchmark::kTime},
     {"stddev", StandardDeviation, benchmark::kTime},
     {"cv", CoefficientOfVariation, benchmark::kPercentage}}};

Run Aggregate(const std::vector<Run>& runs, const Statistic& statistic) {
  const auto over_runs = [&](const auto& value_of) { return statistic.of(Map(runs, value_of)); };
  Run row = runs.front();
  row.run_type = Run::RT_Aggregate;
  row.aggregate_name = statistic.name;
  row.aggregate_unit = statistic.unit;
  row.repetition_index = Run::no_repetition_index;
  row.iterations = static_cast<int64_t>(runs.size());
  const double scale =
      statistic.unit == benchmark::kTime ? static_cast<double>(runs.size()) / 1e6 : 1;
  row.real_accumulated_time = scale * over_runs(&Run::GetAdjustedRealTime);
  row.cpu_accumulated_time = scale * over_runs(&Run::GetAdjustedCPUTime);
  row.counters.clear();
  for (const auto& counter : runs.front().counters) {
    const std::string& name = counter.first;
    if (std::ranges::all_of(runs, [&](const Run& run) { return run.counters.contains(name); }))
      row.counters[name] = over_runs([&](const Run& run) { return run.counters.at(name).value; });
  }
  return row;
}

std::vector<Run> Family(const Row& group, Run (*make_row)(const Result&), int64_t index,
                        size_t repetitions) {
  std::vector<Run> rows;
  std::vector<Run> complete;
  for (const Result* result : group.results) {
    Run run = make_row(*result);
    run.family_index = index;
    run.repetitions = static_cast<int64_t>(repetitions);
    run.repetition_index = static_cast<int64_t>(rows.size());
    rows.push_back(run);
    if (!result->error) complete.push_back(run);
  }
  if (complete.size() > 1) {
    for (const Statistic& statistic : kStatistics) rows.push_back(Aggregate(complete, statistic));
  }
  return rows;
}

// The format has only text for all that is no row.
Context FlattenContext(const RunRecord& record, const Findings& over_all_cases) {
  Context context = record.context;
  size_t findings = 0;
  const auto add = [&](const std::string& owner, const Findings& more) {
    for (const Finding& finding : more)
      context[fmt::format("finding {:04}", ++findings)] =
          fmt::format("{}\t{}\t{}", owner, finding.kind->topic, Word(finding));
  };
  for (const TrialReport& trial : record.trials) {
    for (const auto& [key, value] : trial.context)
      context.try_emplace(trial.name + " " + key, value);
    if (trial.repetition > 0) continue;
    for (const Result& result : trial.results) add(result.name.Text(), result.findings);
    add(trial.name, trial.findings);
  }
  add("", over_all_cases);
  for (size_t i = 0; i < record.warnings.size(); ++i)
    context[fmt::format("warning {:03}", i + 1)] = record.warnings[i];
  for (size_t i = 0; i < record.skipped.size(); ++i)
    context[fmt::format("skipped {:03}", i + 1)] =
        record.skipped[i].name + "\t" + record.skipped[i].reason;
  return context;
}

void PublishContext(const Context& context) {
  static std::set<std::string> published;
  for (const auto& [key, value] : context) {
    if (published.insert(key).second) benchmark::AddCustomContext(Printable(key), Printable(value));
  }
}

std::string WriteDocument(const Rows& rows, size_t repetitions) {
  benchmark::BenchmarkReporter::Context::executable_name = "mtbench";
  std::ostringstream json;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&json);
  reporter.ReportContext({});
  int64_t family = 0;
  for (const Row& row : rows) {
    reporter.ReportRuns(Family(row, MainRow, family++, repetitions));
    reporter.ReportRuns(Family(row, TailRow, family++, repetitions));
  }
  reporter.Finalize();
  return json.str();
}

constexpr int kRunFileFormatVersion = 1;

using Json = nlohmann::ordered_json;

void MakePrintable(Json& json) {
  if (json.is_string()) json = Printable(json.get<std::string>());
  if (json.is_structured()) std::ranges::for_each(json, MakePrintable);
}

template <typename Pairs>
Json ObjectOf(const Pairs& pairs) {
  Json object = Json::object();
  for (const auto& [key, value] : pairs) object[Printable(key)] = value;
  return object;
}

Json ToJson(const Fact::Value& value) {
  const auto* quantity = std::get_if<Quantity>(&value);
  if (quantity == nullptr) return std::get<std::string>(value);
  return {{"value", quantity->value}, {"unit", kUnits.Name(quantity->unit)}};
}

Json ToJson(const Findings& findings);

Json ToJson(const Finding& finding) {
  const FindingKind& kind = *finding.kind;
  Json json = {{"kind", kind.id},
               {"severity", kSeverities.Name(kind.severity)},
               {"topic", kind.topic},
               {"text", Word(finding)},
               {"facts", Json::object()}};
  for (const Fact& fact : finding.facts) json["facts"][std::string(fact.name)] = ToJson(fact.value);
  if (!kind.action.empty()) json["action"] = WordAction(finding);
  if (kind.is_setup) json["setup"] = true;
  if (finding.machine_busy) json["machine_busy"] = true;
  if (!finding.details.empty()) json["details"] = ToJson(finding.details);
  return json;
}

Json ToJson(const Findings& findings) {
  return Map(findings, [](const Finding& finding) { return ToJson(finding); });
}

// The names of its facts tell their units.
Json WithoutUnits(const std::vector<Fact>& facts) {
  Json json = Json::object();
  for (const auto& [name, value] : facts) {
    Json& cell = json[std::string(name)];
    if (const auto* quantity = std::get_if<Quantity>(&value)) {
      cell = quantity->unit == kCount ? Json(std::llround(quantity->value)) : Json(quantity->value);
    } else {
      cell = std::get<std::string>(value);
    }
  }
  return json;
}

// Adds the metrics that it uses to `metrics`.
Json ToJson(const Result& result, Json& metrics) {
  Json json = {{"name", result.name.Text()},         {"mode", result.name.mode},
               {"phase", result.name.phase},         {"labels", ObjectOf(result.name.labels)},
               {"operation", result.unit},           {"judged_by", result.judged_by->name},
               {"summarised", result.summarised},    {"figures", Json::object()},
               {"findings", ToJson(result.findings)}};
  const Figures figures = result.AllFigures();
  for (const auto& [name, figure] : figures.by_name()) {
    json["figures"][name] = figure.value;
    if (metrics.contains(name)) continue;
    metrics[name] = {{"title", figure.title},
                     {"unit", kUnits.Name(figure.metric->unit)},
                     {"better", kBetters.Name(figure.metric->better)}};
  }
  for (const auto& [facts, classes] : result.statements)
    json["statements"].emplace_back(WithoutUnits(facts))["classes"] = Map(classes, WithoutUnits);
  if (!result.doubts.empty()) json["doubts"] = ToJson(result.doubts);
  if (result.error) json["error"] = *result.error;
  if (!result.name.shortened.empty()) json["short_labels"] = ObjectOf(result.name.shortened);
  for (const fs::path& folder : result.profiles)
    json["profiles"].push_back("profiles/" + folder.filename().string());
  if (!result.profiles.empty()) json["profile"] = json["profiles"].front();
  return json;
}

Json RatiosOf(const Rows& rows) {
  Json ratios = Json::array();
  for (const Comparison& comparison : CompareRows(rows)) {
    const std::string base = comparison.entries.front().row->name().Text();
    for (const Comparison::Entry& entry : std::span(comparison.entries).subspan(1)) {
      for (size_t i = 0; i < entry.ratios.size(); ++i) {
        const std::optional<Estimate>& ratio = entry.ratios[i];
        if (!ratio) continue;
        Json& json = ratios.emplace_back(Json{{"row", entry.row->name().Text()},
                                              {"base", base},
                                              {"metric", comparison.metrics[i]->name},
                                              {"value", ratio->value}});
        if (ratio->interval) json["interval"] = {ratio->interval->low, ratio->interval->high};
      }
    }
  }
  return ratios;
}

}  // namespace

std::string ToBenchmarkJson(const RunRecord& record, const Rows& rows,
                            const Findings& over_all_cases) {
  PublishContext(FlattenContext(record, over_all_cases));
  return WriteDocument(rows, record.repetitions);
}

std::string EmptyBenchmarkJson() { return WriteDocument({}, 1); }

std::string ToRunFile(const RunRecord& record, const Rows& rows, const Conclusions& conclusions,
                      const std::string& machine) {
  Json metrics = Json::object();
  const Json trials = Map(record.trials, [&](const TrialReport& trial) {
    return Json{
        {"name", trial.name},
        {"repetition", trial.repetition},
        {"context", ObjectOf(trial.context)},
        {"rows", Map(trial.results, [&](const Result& result) { return ToJson(result, metrics); })},
        {"findings", ToJson(trial.findings)},
        {"warnings", Map(trial.warnings, Word)},
        {"typed_warnings", ToJson(trial.warnings)}};
  });
  const auto of_headline = [](const Headline& headline) {
    Json json = ToJson(headline.finding);
    json["row"] = headline.row;
    json["case"] = headline.apart;
    if (!headline.spread.empty()) json["spread"] = headline.spread;
    if (headline.is_answer) json["is_answer"] = true;
    return json;
  };
  const Json actions = Map(conclusions.actions, [](const Action& action) {
    Json json = ToJson(action.finding);
    json["case"] = action.apart;
    json["settings"] = action.settings;
    if (action.gain) json["gain"] = *action.gain;
    return json;
  });
  const Json skipped = Map(record.skipped, [](const Skip& skip) {
    return Json{{"name", skip.name}, {"reason", skip.reason}};
  });
  Json document = {{"format", "mtbench-run"},
                   {"format_version", kRunFileFormatVersion},
                   {"machine", Json::parse(machine).at("context")},
                   {"context", ObjectOf(record.context)},
                   {"metrics", metrics},
                   {"trials", trials},
                   {"ratios", RatiosOf(rows)},
                   {"headlines", Map(conclusions.headlines, of_headline)},
                   {"trust", Map(conclusions.trust, of_headline)},
                   {"actions", actions},
                   {"over_all_cases", ToJson(conclusions.over_all_cases)},
                   {"warnings", record.warnings},
                   {"skipped", skipped}};
  MakePrintable(document);
  return document.dump(1) + "\n";
}

}  // namespace mtbench
