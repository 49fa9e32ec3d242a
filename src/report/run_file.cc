#include "report/run_file.h"

#include <nlohmann/json.hpp>
#include <span>

#include "mtbench/results/comparison.h"
#include "mtbench/results/wording.h"

namespace mtbench {
namespace {

using Json = nlohmann::ordered_json;

template <typename Items, typename Convert>
Json ArrayOf(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <typename Pairs>
Json ObjectOf(const Pairs& pairs) {
  Json object = Json::object();
  for (const auto& [key, value] : pairs) object[Printable(key)] = Printable(value);
  return object;
}

Json ToJson(const Context& context) { return ObjectOf(context); }

Json ToJson(const Fact::Value& value) {
  const auto* quantity = std::get_if<Quantity>(&value);
  if (quantity == nullptr) return Printable(std::get<std::string>(value));
  return {{"value", quantity->value}, {"unit", kUnits.Name(quantity->unit)}};
}

Json ToJson(const Findings& findings);

Json ToJson(const Finding& finding) {
  const FindingKind& kind = *finding.kind;
  Json json = {{"kind", kind.id},
               {"severity", kSeverities.Name(kind.severity)},
               {"topic", kind.topic},
               {"text", Printable(Word(finding))},
               {"facts", Json::object()}};
  for (const Fact& fact : finding.facts) json["facts"][std::string(fact.name)] = ToJson(fact.value);
  if (!kind.action.empty()) json["action"] = Printable(WordAction(finding));
  if (kind.is_setup) json["setup"] = true;
  if (finding.machine_busy) json["machine_busy"] = true;
  if (!finding.details.empty()) json["details"] = ToJson(finding.details);
  return json;
}

Json ToJson(const Findings& findings) {
  return ArrayOf(findings, [](const Finding& finding) { return ToJson(finding); });
}

// Adds the metrics that it uses to `metrics`.
Json ToJson(const Result& result, Json& metrics) {
  Json json = {{"name", Printable(result.name.Text())},
               {"mode", result.name.mode},
               {"phase", result.name.phase},
               {"labels", ObjectOf(result.name.labels)},
               {"operation", result.unit},
               {"judged_by", result.judged_by->name},
               {"summarised", result.summarised},
               {"figures", Json::object()},
               {"findings", ToJson(result.findings)}};
  const Figures figures = result.AllFigures();
  for (const auto& [name, figure] : figures.by_name()) {
    json["figures"][name] = figure.value;
    if (metrics.contains(name)) continue;
    metrics[name] = {{"title", figure.title},
                     {"unit", kUnits.Name(figure.metric->unit)},
                     {"better", kBetters.Name(figure.metric->better)}};
  }
  if (!result.doubts.empty()) json["doubts"] = ToJson(result.doubts);
  if (result.error) json["error"] = Printable(*result.error);
  if (!result.name.shortened.empty()) json["short_labels"] = ObjectOf(result.name.shortened);
  for (const fs::path& folder : result.profiles)
    json["profiles"].push_back(Printable("profiles/" + folder.filename().string()));
  if (!result.profiles.empty()) json["profile"] = json["profiles"].front();
  return json;
}

Json RatiosOf(const Rows& rows) {
  Json ratios = Json::array();
  for (const Comparison& comparison : CompareRows(rows)) {
    const std::string base = Printable(comparison.entries.front().row->name().Text());
    for (const Comparison::Entry& entry : std::span(comparison.entries).subspan(1)) {
      for (size_t i = 0; i < entry.ratios.size(); ++i) {
        const std::optional<Estimate>& ratio = entry.ratios[i];
        if (!ratio) continue;
        Json& json = ratios.emplace_back(Json{{"row", Printable(entry.row->name().Text())},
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

std::string ToRunFile(const RunRecord& record, const Rows& rows, const Conclusions& conclusions,
                      const std::string& machine) {
  Json metrics = Json::object();
  const Json trials = ArrayOf(record.trials, [&](const TrialReport& trial) {
    return Json{{"name", Printable(trial.name)},
                {"repetition", trial.repetition},
                {"context", ToJson(trial.context)},
                {"rows", ArrayOf(trial.results,
                                 [&](const Result& result) { return ToJson(result, metrics); })},
                {"findings", ToJson(trial.findings)},
                {"warnings", ArrayOf(trial.warnings,
                                     [](const Finding& each) { return Printable(Word(each)); })},
                {"typed_warnings", ToJson(trial.warnings)}};
  });
  const Json headlines = ArrayOf(conclusions.headlines, [](const Headline& headline) {
    Json json = ToJson(headline.finding);
    json["row"] = Printable(headline.row);
    json["case"] = Printable(headline.apart);
    if (!headline.spread.empty()) json["spread"] = headline.spread;
    return json;
  });
  const Json actions = ArrayOf(conclusions.actions, [](const Action& action) {
    Json json = ToJson(action.finding);
    json["case"] = Printable(action.apart);
    json["settings"] = ArrayOf(action.settings, Printable);
    if (action.gain) json["gain"] = *action.gain;
    return json;
  });
  const Json skipped = ArrayOf(record.skipped, [](const Skip& skip) {
    return Json{{"name", Printable(skip.name)}, {"reason", Printable(skip.reason)}};
  });
  const Json document = {{"format", "mtbench-run"},
                         {"format_version", kRunFileFormatVersion},
                         {"machine", Json::parse(machine).at("context")},
                         {"context", ToJson(record.context)},
                         {"metrics", metrics},
                         {"trials", trials},
                         {"ratios", RatiosOf(rows)},
                         {"headlines", headlines},
                         {"actions", actions},
                         {"over_all_cases", ToJson(conclusions.over_all_cases)},
                         {"warnings", ArrayOf(record.warnings, Printable)},
                         {"skipped", skipped}};
  return document.dump(1) + "\n";
}

}  // namespace mtbench
