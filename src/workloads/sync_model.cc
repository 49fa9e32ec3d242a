#include "mtbench/workloads/sync_model.h"

#include <algorithm>
#include <cmath>

namespace mtbench {
namespace {

constexpr double kMicrosPerSecond = 1e6;
constexpr double kNegligibleShare = 0.05;

// The time that syncs take per table, and the words that say where it comes from.
std::optional<std::pair<double, std::string>> SyncTimePerTable(const SyncEvidence& evidence) {
  if (const auto& traced = evidence.traced; traced && traced->awaited > 0) {
    const double each_us =
        std::max(Ratio(traced->awaited_us, traced->awaited), evidence.probe_us.value_or(0));
    const double count = Ratio(traced->awaited, evidence.tables);
    const double overlap = std::max(1.0, Ratio(traced->awaited_us, traced->busy_us));
    return std::pair(count * each_us / overlap,
                     fmt::format("{} awaited syncs of {} each, {:.2f} at a time",
                                 FormatNumber(count), FormatMicros(each_us), overlap));
  }
  if (evidence.traced || !(evidence.counted_per_table > 0) || !evidence.probe_us)
    return std::nullopt;
  return std::pair(
      *evidence.counted_per_table * *evidence.probe_us,
      fmt::format("{} counted syncs of {} each, taken as one at a time",
                  FormatNumber(*evidence.counted_per_table), FormatMicros(*evidence.probe_us)));
}

void AddPrediction(const SyncEvidence& evidence, double sync_us, SyncVerdict& verdict) {
  const double predicted =
      kMicrosPerSecond / (sync_us + kMicrosPerSecond / evidence.unsynced_per_second.value());
  const double miss = predicted / evidence.per_second - 1;
  verdict.counters["predicted_per_second"] = predicted;
  verdict.findings.push_back(
      {"Predicted",
       fmt::format(
           "{} tables/s from those syncs plus the work without them; measured {} ({:+.0f}%){}",
           FormatRoughNumber(predicted), FormatNumber(evidence.per_second), miss * 100,
           std::abs(miss) > 0.3
               ? "\nthe model does not explain this run well; trust the measured verdict"
               : "")});
}

// `share` of a statement's time is waiting for syncs.
std::string DescribeGain(double share) {
  if (share < kNegligibleShare) return "faster syncs could add next to nothing to the rate";
  if (share > 0.99) return "the rate would rise with the speed of the syncs";
  return fmt::format("faster syncs could give up to {} times the rate",
                     FormatRoughNumber(1 / (1 - share)));
}

std::string DescribeHelp(double share) {
  std::vector<std::string> lines;
  if (share >= kNegligibleShare) {
    lines.emplace_back(
        "a disk with faster syncs; a shared tablespace (--layout), which needs fewer; more\n"
        "--threads, which share the log's; --durability relaxed, where data may be lost");
  }
  if (share < 1 - kNegligibleShare) {
    lines.push_back(fmt::format("--profile cpu,locks shows where the other {} of the time goes",
                                FormatPercent(1 - share)));
  }
  return Join(lines, "\n");
}

}  // namespace

SyncVerdict JudgeSyncs(const SyncEvidence& evidence) {
  SyncVerdict verdict;
  if (evidence.probe_us) verdict.counters["sync_latency_us"] = *evidence.probe_us;
  verdict.findings.push_back(
      {"One sync",
       evidence.probe_us
           ? FormatMicros(*evidence.probe_us) + " for a 4 KiB append on the data's file system"
           : "unknown: this user cannot write on the data's file system"});
  std::optional<double> share;
  std::string basis = "by the model alone; a sandbox would measure it";
  if (const auto time = SyncTimePerTable(evidence)) {
    const auto& [sync_us, source] = *time;
    share = std::min(1.0, sync_us * evidence.per_second / kMicrosPerSecond);
    verdict.counters["sync_limit_per_second"] = kMicrosPerSecond / sync_us;
    verdict.findings.push_back(
        {"Syncs allow",
         fmt::format("{} tables/s: {}", FormatNumber(kMicrosPerSecond / sync_us), source)});
    if (evidence.unsynced_per_second) AddPrediction(evidence, sync_us, verdict);
  }
  if (const auto unsynced = evidence.unsynced_per_second) {
    share = std::max(0.0, 1 - evidence.per_second / *unsynced);
    basis = fmt::format("without syncs the rate is {:.2f} times as high",
                        *unsynced / evidence.per_second);
  }
  // However the two runs happened to differ, it was not for syncs if there were none.
  if (evidence.traced ? evidence.traced->total == 0 : evidence.counted_per_table == 0) {
    share = 0;
    basis = "the server made no sync";
  }
  if (!share) {
    verdict.findings.push_back({"Verdict",
                                "unknown: from here, only the count of syncs can be had; run "
                                "mtbench on the server's machine"});
    return verdict;
  }

  verdict.counters["sync_wait_share"] = *share;
  verdict.counters["sync_bound"] = *share >= 0.5 ? 1 : 0;
  verdict.findings.push_back(
      {"Verdict",
       fmt::format("{}: {} of each statement waits for them\n({}){}", DescribeGain(*share),
                   FormatPercent(*share), basis, BusyMark(evidence.machine_busy))});
  verdict.findings.push_back({"Would help", DescribeHelp(*share)});
  return verdict;
}

}  // namespace mtbench
