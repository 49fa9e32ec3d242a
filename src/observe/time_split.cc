#include "mtbench/observe/time_split.h"

#include <algorithm>
#include <array>

namespace mtbench {
namespace {

constexpr Metric kTimeOnCpu{"time_cpu_us", Unit::kMicros, Better::kLower, "on CPU"};
constexpr Metric kTimeQueued{"time_cpu_wait_us", Unit::kMicros, Better::kLower,
                             "waiting for a CPU"};
constexpr Metric kTimeOnLocks{"time_locks_us", Unit::kMicros, Better::kLower, "waiting for locks"};
constexpr Metric kTimeOnSyncs{"time_syncs_us", Unit::kMicros, Better::kLower,
                              "waiting for syncs and redo"};
constexpr Metric kTimeOnReads{"time_page_reads_us", Unit::kMicros, Better::kLower,
                              "waiting for page reads"};
constexpr Metric kTimeElsewhere{"time_rest_us", Unit::kMicros, Better::kLower,
                                "in other waits, the client and the transport"};
constexpr std::array kTimeParts{&kTimeOnCpu,   &kTimeQueued,  &kTimeOnLocks,
                                &kTimeOnSyncs, &kTimeOnReads, &kTimeElsewhere};

constexpr FindingKind kTimeSplit{"time_split", "Time went", "of a mean latency of {mean}:"};
constexpr FindingKind kTimePart{"part", "", "{share:>4} {time:>8}  {part}"};
constexpr FindingKind kWaitsUndivided{
    "waits_undivided", "",
    "locks and syncs are among those waits; --profile locks, by eBPF, divides them"};
constexpr FindingKind kSplitAccompanied{
    "time_not_split", "Time went",
    "not known, because a capture cannot tell these statements from those that ran beside them",
    Severity::kCaveat};
constexpr FindingKind kSplitExceeded{
    "time_not_split", "Time went",
    "not known: the server's sessions took {sessions} and these statements only {latency}, so it "
    "had other clients, or worked between statements",
    Severity::kCaveat};
constexpr FindingKind kSplitUnseen{"time_not_split", "Time went",
                                   "not known, because no thread was seen to serve a client",
                                   Severity::kCaveat};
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

double SumOf(const TimeParts& parts) {
  double micros = 0;
  for (const TimePart& part : parts) micros += part.micros;
  return micros;
}

void SortLargestFirst(TimeParts& parts) {
  std::stable_sort(parts.begin(), parts.end(),
                   [](const TimePart& a, const TimePart& b) { return a.micros > b.micros; });
}

std::optional<Finding> ObjectionToSplit(double sessions_us, const Measurement& measured) {
  // A session tidies up after its reply, and the capture's window is a little wider than the phase.
  constexpr double kMostExcess = 1.1;
  const double latency_us = Micros(measured.latency.total());
  if (measured.accompanied.operations > 0) return Finding(kSplitAccompanied);
  if (sessions_us == 0) return Finding(kSplitUnseen);
  if (sessions_us <= kMostExcess * latency_us) return std::nullopt;
  return Finding(kSplitExceeded,
                 {{"sessions", as::Micros(sessions_us)}, {"latency", as::Micros(latency_us)}});
}

}  // namespace

std::optional<double> ReportTimeSplit(const SessionTime& time, Result& result) {
  TimeParts parts = KnownParts(time);
  const double sessions_us = SumOf(parts);
  if (const auto objection = ObjectionToSplit(sessions_us, result.measurement)) {
    result.findings.push_back(*objection);
    return std::nullopt;
  }
  const Histogram& latency = result.measurement.latency;
  const double whole_us = std::max(Micros(latency.total()), sessions_us);
  const double mean_us = Ratio(Micros(latency.total()), latency.count());
  parts.push_back({&kTimeElsewhere, whole_us - sessions_us});
  SortLargestFirst(parts);

  Finding split(kTimeSplit, {{"mean", as::Micros(mean_us)}});
  for (const auto& [metric, micros] : parts) {
    const double share = micros / whole_us;
    result.figures.Set(*metric, share * mean_us);
    split.With({kTimePart,
                {{"share", as::Share(share)},
                 {"time", as::Micros(share * mean_us)},
                 {"part", std::string(metric->title)}}});
  }
  if (parts.size() < kTimeParts.size()) split.With(kWaitsUndivided);
  result.findings.push_back(split);
  return whole_us;
}

std::optional<double> ShareOfLatencyOnCpu(const Result& result) {
  const std::optional<double> on_cpu = result.figures.Find(kTimeOnCpu);
  if (!on_cpu) return std::nullopt;
  const Histogram& latency = result.measurement.latency;
  return Ratio(*on_cpu, Ratio(Micros(latency.total()), latency.count()));
}

void ConcludeTimeSplit(const Row& row, Conclusions& conclusions) {
  TimeParts parts;
  for (const Metric* metric : kTimeParts) {
    if (const auto micros = row.Typical(*metric)) parts.push_back({metric, *micros});
  }
  if (parts.empty()) return;
  const auto share_of = [whole = SumOf(parts)](const TimePart& part) {
    return as::Share(Ratio(part.micros, whole));
  };
  if (parts.size() < kTimeParts.size()) {
    conclusions.AddHeadline(row, {kShareOnCpu, {{"share", share_of(parts.front())}}});
    return;
  }
  SortLargestFirst(parts);
  conclusions.AddHeadline(row, {kLargestParts,
                                {{"share", share_of(parts[0])},
                                 {"part", std::string(parts[0].metric->title)},
                                 {"next_share", share_of(parts[1])},
                                 {"next_part", std::string(parts[1].metric->title)}}});
}

}  // namespace mtbench
