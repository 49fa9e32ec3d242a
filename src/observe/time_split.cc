#include <nlohmann/json.hpp>

#include "mtbench/observe/profiling.h"

namespace mtbench {
namespace {

constexpr Metric kTimeOnCpu{"time_cpu_us", kMicros, kLower, "on CPU"};
constexpr Metric kTimeQueued{"time_cpu_wait_us", kMicros, kLower, "waiting for a CPU"};
constexpr Metric kTimeOnLocks{"time_locks_us", kMicros, kLower, "waiting for locks"};
constexpr Metric kTimeOnSyncs{"time_syncs_us", kMicros, kLower, "waiting for syncs and redo"};
constexpr Metric kTimeOnReads{"time_page_reads_us", kMicros, kLower, "waiting for page reads"};
constexpr Metric kTimeElsewhere{"time_rest_us", kMicros, kLower,
                                "in other waits, the client and the transport"};
constexpr std::array kTimeParts{&kTimeOnCpu,   &kTimeQueued,  &kTimeOnLocks,
                                &kTimeOnSyncs, &kTimeOnReads, &kTimeElsewhere};

constexpr FindingKind kTimeSplit{"time_split", "Time went", "of a mean latency of {mean}:"};
constexpr FindingKind kTimePart{"part", "", "{share:>4} {time:>8}  {part}"};
constexpr FindingKind kWaitsUndivided{
    "waits_undivided", "",
    "locks and syncs are among those waits; --profile locks, by eBPF, divides them"};
constexpr auto kSplitAccompanied = CaveatKind(
    "time_not_split", "Time went",
    "not known, because a capture cannot tell these statements from those that ran beside them");
constexpr auto kSplitExceeded =
    CaveatKind("time_not_split", "Time went",
               "not known: the server's sessions took {sessions} and these statements only "
               "{latency}, so it had other clients, or worked between statements");
constexpr auto kSplitUnseen = CaveatKind("time_not_split", "Time went",
                                         "not known, because no thread was seen to serve a client");
constexpr FindingKind kLargestParts{
    "time_went", "", "{share} of the latency was spent {part}, and {next_share} {next_part}."};
constexpr FindingKind kShareOnCpu{"time_went", "", "{share} of the latency was spent on CPU."};

struct TimePart {
  const Metric* metric;
  double micros;
};

using TimeParts = std::vector<TimePart>;

TimeParts KnownParts(const SessionTime& time) {
  TimeParts parts = {{&kTimeOnCpu, time.cpu_us}};
  if (time.cpu_wait_us) parts.push_back({&kTimeQueued, *time.cpu_wait_us});
  if (time.locks_us) parts.push_back({&kTimeOnLocks, *time.locks_us});
  if (time.syncs_us) parts.push_back({&kTimeOnSyncs, *time.syncs_us});
  if (time.page_reads_us) parts.push_back({&kTimeOnReads, *time.page_reads_us});
  return parts;
}

std::optional<Finding> ObjectionToSplit(double sessions_us, const Measurement& measured) {
  // A session tidies up after its reply, and the capture's window is a little wider than the phase.
  constexpr double kMostExcess = 1.1;
  const double latency_us = Micros(measured.latency.total());
  if (measured.accompanied.operations > 0) return Finding(kSplitAccompanied);
  if (sessions_us == 0) return Finding(kSplitUnseen);
  if (sessions_us <= kMostExcess * latency_us) return std::nullopt;
  return kSplitExceeded("sessions"_a = as::Micros(sessions_us),
                        "latency"_a = as::Micros(latency_us));
}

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
  std::ranges::copy_if(all, std::back_inserter(rows),
                       [&](const nlohmann::json& row) { return row.at(key) > 0; });
  std::ranges::stable_sort(rows,
                           [&](const auto& a, const auto& b) { return a.at(key) > b.at(key); });
  if (rows.size() > most) rows.resize(most);
  return rows;
}

// The share of the latency that a microsecond of statements' samples stands for. It is taken from
// the split, so that the stages add up to its time on CPU, whichever capture measured that.
std::optional<double> LatencyShareOfMicro(const nlohmann::json& profile, const Result& result) {
  const std::optional<double> on_cpu = result.figures.Find(kTimeOnCpu);
  const double sampled_us = profile.at("statement_us");
  if (!on_cpu || sampled_us == 0) return std::nullopt;
  return Ratio(*on_cpu, result.AllFigures().Find(metric::kMean).value_or(0)) / sampled_us;
}

// Gives `whole` a detail for each of the costliest `rows` of a cpu.json: of the first kind with its
// share of all samples, or with a `scale` of the second, with its share of the latency too.
Finding WithCostliest(Finding whole, const nlohmann::json& rows, const char* share,
                      const std::array<const FindingKind*, 2>& kinds, std::optional<double> scale) {
  constexpr size_t kShown = 5;
  for (const nlohmann::json& row : Top(rows, scale ? "statement_us" : share, kShown)) {
    std::vector<Fact> facts = {"share"_a = as::Share(row.at(share)),
                               "name"_a = row.at("name").get<std::string>()};
    if (row.contains("stage")) facts.push_back("stage"_a = row.at("stage").get<std::string>());
    if (scale)
      facts.push_back("latency_share"_a = as::Share(*scale * row.at("statement_us").get<double>()));
    whole.With({*kinds.at(scale ? 1 : 0), facts});
  }
  return whole;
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
  Finding background = kBackground("share"_a = as::Share(share));
  for (const nlohmann::json& stage : Top(stages, "share", kShown))
    background.With(kStage("share"_a = as::Share(stage.at("share")),
                           "name"_a = stage.at("name").get<std::string>()));
  return background;
}

constexpr FindingKind kWait{"wait", "", "{share:>4} {time:>8}  {name} ({kind}){place}"};
constexpr FindingKind kWaitOfStatements{
    "wait", "", "{latency_share:>4} of the latency  {name} ({kind}){place}"};
constexpr FindingKind kNoWait{"no_wait", "", "none"};
constexpr FindingKind kNoCostlyWait{"no_wait", "", "none took 0.1% of the latency"};
constexpr FindingKind kLongestWait{"longest_wait", "",
                                   "{share} of the lock waiting was on {name} ({kind}){place}."};
constexpr FindingKind kCostliestWait{
    "longest_wait", "", "{latency_share} of the latency was a wait for {name} ({kind}){place}."};

// The stage says more than the caller, which is often deep inside the engine.
std::string PlaceOf(const LockWait& wait) {
  if (!wait.stage.empty()) return ", chiefly while " + wait.stage;
  return wait.caller.empty() || wait.caller == wait.name ? "" : ", from " + wait.caller;
}

// Over the repetitions of a row.
struct WaitsByLock {
  struct Lock {
    std::string place;
    double all_threads_us = 0;
    double statements_us = 0;
  };

  void Add(const Finding& waits, double its_latency_us) {
    total_us += waits.Number("total");
    latency_us += its_latency_us;
    for (const Finding& wait : waits.details) {
      if (wait.kind->id != kWait.id) continue;
      Lock& lock = locks[{wait.Text("name"), wait.Text("kind")}];
      lock.place = wait.Text("place");
      lock.all_threads_us += wait.Number("time");
      is_split = is_split && wait.kind == &kWaitOfStatements;
      if (is_split) lock.statements_us += wait.Number("latency_share") * its_latency_us;
    }
  }

  // Without a split, the most that it can have cost.
  double ShareOfLatency(const Lock& lock) const {
    return Ratio(is_split ? lock.statements_us : lock.all_threads_us, latency_us);
  }

  std::map<std::pair<std::string, std::string>, Lock> locks;
  double total_us = 0;
  double latency_us = 0;
  bool is_split = true;
};

}  // namespace

std::optional<double> ReportTimeSplit(const SessionTime& time, Result& result) {
  TimeParts parts = KnownParts(time);
  const double sessions_us = SumOf(parts, &TimePart::micros);
  if (const auto objection = ObjectionToSplit(sessions_us, result.measurement)) {
    result.Add(*objection);
    return std::nullopt;
  }
  const Histogram& latency = result.measurement.latency;
  const double whole_us = std::max(Micros(latency.total()), sessions_us);
  const double mean_us = Ratio(Micros(latency.total()), latency.count());
  parts.push_back({&kTimeElsewhere, whole_us - sessions_us});
  std::ranges::stable_sort(parts, std::greater(), &TimePart::micros);

  Finding split = kTimeSplit("mean"_a = as::Micros(mean_us));
  for (const auto& [metric, micros] : parts) {
    const double share = micros / whole_us;
    result.figures.Set(*metric, share * mean_us);
    split.With(kTimePart("share"_a = as::Share(share), "time"_a = as::Micros(share * mean_us),
                         "part"_a = metric->title));
  }
  if (parts.size() < kTimeParts.size()) split.With(kWaitsUndivided);
  result.Add(split);
  return whole_us;
}

void ConcludeTimeSplit(const Row& row, Conclusions& conclusions) {
  TimeParts parts;
  for (const Metric* metric : kTimeParts) {
    if (const auto micros = row.Typical(*metric)) parts.push_back({metric, *micros});
  }
  if (parts.empty()) return;
  const auto share_of = [whole = SumOf(parts, &TimePart::micros)](const TimePart& part) {
    return as::Share(Ratio(part.micros, whole));
  };
  if (parts.size() < kTimeParts.size()) {
    conclusions.AddHeadline(row, kShareOnCpu("share"_a = share_of(parts.front())));
    return;
  }
  std::ranges::stable_sort(parts, std::greater(), &TimePart::micros);
  conclusions.AddHeadline(
      row,
      kLargestParts("share"_a = share_of(parts[0]), "part"_a = parts[0].metric->title,
                    "next_share"_a = share_of(parts[1]), "next_part"_a = parts[1].metric->title));
}

Findings CpuByStage(const nlohmann::json& profile, const Result& result) {
  constexpr double kWorthObservation = 0.05;
  const std::optional<double> scale = LatencyShareOfMicro(profile, result);
  const Finding stages = WithCostliest(kCpuStages, profile.at("stages"), "share",
                                       {&kStage, &kStageOfStatements}, scale);

  const Finding background = BackgroundCpu(profile.at("stages"));
  if (!scale || background.Number("share") < kWorthObservation) return {stages};
  return {stages, background};
}

Finding HottestCode(const nlohmann::json& profile, const Result& result) {
  return WithCostliest(kHottestCode, profile.at("functions"), "self_share",
                       {&kHotFunction, &kHotFunctionOfStatements},
                       LatencyShareOfMicro(profile, result));
}

Finding LongestWaits(const FindingKind& kind, std::vector<LockWait> waits,
                     std::optional<double> latency_us) {
  constexpr size_t kShown = 5;
  constexpr double kLeastShare = 0.001;
  const double total_us = SumOf(waits, &LockWait::total_us);

  const auto cost = latency_us ? &LockWait::statement_us : &LockWait::total_us;
  std::ranges::stable_sort(waits, std::greater(), cost);
  Finding finding = kind("total"_a = as::Micros(total_us));
  for (const LockWait& wait : waits) {
    if (finding.details.size() == kShown || wait.*cost < kLeastShare * latency_us.value_or(0))
      break;
    Finding detail = (latency_us ? kWaitOfStatements : kWait)(
        "share"_a = as::Share(Ratio(wait.total_us, total_us)), "time"_a = as::Micros(wait.total_us),
        "name"_a = wait.name, "kind"_a = wait.kind, "caller"_a = wait.caller,
        "stage"_a = wait.stage, "place"_a = PlaceOf(wait));
    if (latency_us)
      detail.facts.push_back({"latency_share", as::Share(wait.statement_us / *latency_us)});
    finding.With(detail);
  }
  if (finding.details.empty()) finding.With(waits.empty() ? kNoWait : kNoCostlyWait);
  return finding;
}

void ConcludeLockWaits(const Row& row, Conclusions& conclusions) {
  constexpr double kWorthAHeadline = 0.1;
  WaitsByLock waits;
  for (const Result* result : row.results) {
    for (const Finding& finding : result->findings) {
      if (finding.kind == &kLockWaits)
        waits.Add(finding, Micros(result->measurement.latency.total()));
    }
  }
  const auto longest = std::ranges::max_element(waits.locks, [&](const auto& a, const auto& b) {
    return waits.ShareOfLatency(a.second) < waits.ShareOfLatency(b.second);
  });
  if (longest == waits.locks.end()) return;
  const auto& [name, kind] = longest->first;
  const WaitsByLock::Lock& lock = longest->second;
  if (waits.ShareOfLatency(lock) < kWorthAHeadline) return;

  Finding headline = (waits.is_split ? kCostliestWait : kLongestWait)(
      "share"_a = as::Share(Ratio(lock.all_threads_us, waits.total_us)), "name"_a = name,
      "kind"_a = kind, "place"_a = lock.place);
  if (waits.is_split)
    headline.facts.push_back({"latency_share", as::Share(waits.ShareOfLatency(lock))});
  conclusions.AddHeadline(row, headline);
}

}  // namespace mtbench
