#include "observe/hot_code.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "mtbench/observe/time_split.h"

namespace mtbench {
namespace {

constexpr FindingKind kCpuStages{"cpu_stages", "CPU went", ""};
constexpr FindingKind kStage{"stage", "", "{share:>4}  {name}"};
constexpr FindingKind kStageOfStatements{"stage", "", "{latency_share:>4} of the latency  {name}"};
constexpr FindingKind kBackground{"background_cpu", "Background",
                                  "{share} of the server's CPU time, which is in no latency:"};
constexpr FindingKind kHottestCode{"hottest_code", "Hottest code", ""};
constexpr FindingKind kHotFunction{"function", "", "{share:>4}  {name:.50}, chiefly while {stage}"};
constexpr FindingKind kHotFunctionOfStatements{
    "function", "", "{latency_share:>4} of the latency  {name:.50}, chiefly while {stage}"};

// The rows of `all` with the most of `key`, largest first.
std::vector<nlohmann::json> Top(const nlohmann::json& all, const char* key, size_t most) {
  std::vector<nlohmann::json> rows;
  std::copy_if(all.begin(), all.end(), std::back_inserter(rows),
               [&](const nlohmann::json& row) { return row.at(key) > 0; });
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const auto& a, const auto& b) { return a.at(key) > b.at(key); });
  if (rows.size() > most) rows.resize(most);
  return rows;
}

// The share of the latency that a microsecond of statements' samples stands for. It is taken from
// the split, so that the stages add up to its time on CPU, whichever capture measured that.
std::optional<double> LatencyShareOfMicro(const nlohmann::json& profile, const Result& result) {
  const std::optional<double> on_cpu = ShareOfLatencyOnCpu(result);
  const double sampled_us = profile.at("statement_us");
  if (!on_cpu || sampled_us == 0) return std::nullopt;
  return *on_cpu / sampled_us;
}

Fact LatencyShareOf(const nlohmann::json& row, double share_of_micro) {
  return {"latency_share", as::Share(row.at("statement_us").get<double>() * share_of_micro)};
}

Finding BackgroundCpu(nlohmann::json stages) {
  constexpr size_t kShown = 3;
  double share = 0;
  for (nlohmann::json& stage : stages) {
    const double in_background =
        1 - Ratio(stage.at("statement_us").get<double>(), stage.at("total_us").get<double>());
    stage["share"] = stage.at("share").get<double>() * in_background;
    share += stage.at("share").get<double>();
  }
  Finding background(kBackground, {{"share", as::Share(share)}});
  for (const nlohmann::json& stage : Top(stages, "share", kShown)) {
    background.With(
        {kStage,
         {{"share", as::Share(stage.at("share"))}, {"name", stage.at("name").get<std::string>()}}});
  }
  return background;
}

}  // namespace

Findings CpuByStage(const nlohmann::json& profile, const Result& result) {
  constexpr size_t kShown = 5;
  constexpr double kWorthShowing = 0.05;
  const std::optional<double> scale = LatencyShareOfMicro(profile, result);
  Finding stages(kCpuStages);
  for (const auto& stage : Top(profile.at("stages"), scale ? "statement_us" : "share", kShown)) {
    Finding detail(
        scale ? kStageOfStatements : kStage,
        {{"share", as::Share(stage.at("share"))}, {"name", stage.at("name").get<std::string>()}});
    if (scale) detail.facts.push_back(LatencyShareOf(stage, *scale));
    stages.With(detail);
  }
  const Finding background = BackgroundCpu(profile.at("stages"));
  if (!scale || background.Number("share") < kWorthShowing) return {stages};
  return {stages, background};
}

Finding HottestCode(const nlohmann::json& profile, const Result& result) {
  constexpr size_t kShown = 5;
  const std::optional<double> scale = LatencyShareOfMicro(profile, result);
  Finding hottest(kHottestCode);
  for (const auto& function :
       Top(profile.at("functions"), scale ? "statement_us" : "self_share", kShown)) {
    Finding detail(scale ? kHotFunctionOfStatements : kHotFunction,
                   {{"share", as::Share(function.at("self_share"))},
                    {"name", function.at("name").get<std::string>()},
                    {"stage", function.at("stage").get<std::string>()}});
    if (scale) detail.facts.push_back(LatencyShareOf(function, *scale));
    hottest.With(detail);
  }
  return hottest;
}

}  // namespace mtbench
