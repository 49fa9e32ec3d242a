#include "modes/fsync.h"

#include "mtbench/modes/mode.h"

namespace mtbench {
namespace {

constexpr Metric kSyncLatency{"sync_latency_us", kMicros, kLower, "one sync"};
constexpr Metric kSyncLimit{"sync_limit_per_second", kPerSecond, kHigher, "rate that syncs allow"};
constexpr Metric kPredictedRate{"predicted_per_second", kPerSecond, kHigher, "predicted rate"};
constexpr Metric kSyncWaitShare{"sync_wait_share", kShare, kLower, "time waited for syncs"};
constexpr Metric kSyncBound{"sync_bound", kFlag, kLower, "limited by syncs"};

constexpr FindingKind kOneSync{"one_sync", "One sync",
                               "{time} for a 4 KiB append on the data's file system"};
constexpr auto kNoProbe = CaveatKind("one_sync_unknown", "One sync",
                                     "unknown: this user cannot write on the data's file system");
constexpr FindingKind kTracedLimit{
    "sync_limit", "Syncs allow",
    "{rate} tables/s: {syncs} awaited syncs of {each} each, {overlap} at a time"};
constexpr FindingKind kCountedLimit{
    "sync_limit", "Syncs allow",
    "{rate} tables/s: {syncs} counted syncs of {each} each, taken as one at a time"};
constexpr FindingKind kPrediction{"prediction", "Predicted",
                                  "{predicted} tables/s from those syncs plus the work without "
                                  "them; measured {measured} ({sign}{miss})"};
constexpr auto kPoorModel = CaveatKind("poor_model", "", "the model does not explain this run well",
                                       "trust the measured verdict");
constexpr auto kNoVerdict = CaveatKind("sync_gain_unknown", "Verdict",
                                       "unknown: from here, only the count of syncs can be had",
                                       "run mtbench on the server's machine");
constexpr FindingKind kByModel{"basis", "", "(by the model alone; a sandbox would measure it)"};
constexpr FindingKind kByMeasurement{"basis", "",
                                     "(without syncs the rate is {factor} times as high)"};
constexpr FindingKind kByAbsence{"basis", "", "(the server made no sync)"};
constexpr FindingKind kWouldHelp{"would_help", "Would help", ""};
constexpr FindingKind kCheaperSyncs{
    "cheaper_syncs", "", "", Severity::kInfo,
    "a disk with faster syncs; a shared tablespace (--layout), which needs fewer; more\n"
    "--threads, which share the log's; --durability relaxed, where data may be lost"};
constexpr FindingKind kProfileTheRest{
    "profile", "", "", Severity::kInfo,
    "--profile cpu,locks shows where the other {share} of the time goes"};

constexpr FindingKind kGainVerdict{"sync_gain", "Verdict",
                                   "faster syncs {gain}[ up to {factor} times the rate]: {share} "
                                   "of each statement waits for them"};
constexpr FindingKind kSyncHeadline{"sync_gain", "",
                                    "Syncs take {share} of each CREATE TABLE, so faster ones "
                                    "{gain}[ up to {factor} times the rate]."};

constexpr FindingKind kSpareSyncs{
    "spare_syncs", "",
    "To create tables faster, use a disk with faster syncs, or a shared tablespace (--layout), "
    "which needs fewer. Where data may be lost, as in CI, try --durability relaxed."};

constexpr double kShareWorthActing = 0.25;
constexpr double kMicrosPerSecond = 1e6;
constexpr double kNegligibleShare = 0.05;

// The rate if a table cost nothing but its syncs.
std::optional<Finding> LimitOfSyncs(const SyncEvidence& evidence) {
  const auto limit = [](const FindingKind& kind, double syncs, double each_us, double overlap) {
    return kind("rate"_a = as::Rate(kMicrosPerSecond * overlap / (syncs * each_us)),
                "syncs"_a = as::Number(syncs), "each"_a = as::Micros(each_us),
                "overlap"_a = as::Factor(overlap));
  };
  if (const auto& traced = evidence.traced; traced && traced->awaited > 0)
    return limit(
        kTracedLimit, Ratio(traced->awaited, evidence.tables),
        std::max(Ratio(traced->awaited_us, traced->awaited), evidence.probe_us.value_or(0)),
        std::max(1.0, Ratio(traced->awaited_us, traced->busy_us)));
  if (evidence.traced || !(evidence.counted_per_table > 0) || !evidence.probe_us)
    return std::nullopt;
  return limit(kCountedLimit, *evidence.counted_per_table, *evidence.probe_us, 1);
}

void AddPrediction(const SyncEvidence& evidence, double sync_us, SyncVerdict& verdict) {
  const double predicted =
      kMicrosPerSecond / (sync_us + kMicrosPerSecond / evidence.unsynced_per_second.value());
  const double miss = predicted / evidence.per_second - 1;
  verdict.figures.Set(kPredictedRate, predicted);
  Finding prediction = kPrediction("predicted"_a = as::RoughNumber(predicted),
                                   "measured"_a = as::Rate(evidence.per_second),
                                   "sign"_a = miss < 0 ? "" : "+", "miss"_a = as::Share(miss));
  if (std::abs(miss) > 0.3) prediction.With(kPoorModel);
  verdict.findings.push_back(prediction);
}

// `share` of a statement's time is waiting for syncs.
Finding GainAt(double share, const FindingKind& kind) {
  const Fact waited = "share"_a = as::Share(share);
  if (share < kNegligibleShare)
    return kind(waited, "gain"_a = "could add next to nothing to the rate");
  if (share > 0.99) return kind(waited, "gain"_a = "would raise the rate in proportion");
  return kind(waited, "gain"_a = "could give", "factor"_a = as::RoughNumber(1 / (1 - share)));
}

Finding WhatWouldHelp(double share) {
  Finding help = kWouldHelp;
  if (share >= kNegligibleShare) help.With(kCheaperSyncs);
  if (share < 1 - kNegligibleShare) help.With(kProfileTheRest("share"_a = as::Share(1 - share)));
  return help;
}

void ConcludeSyncs(const Row& row, Conclusions& conclusions) {
  const std::optional<double> share = row.Typical(kSyncWaitShare);
  if (!share) return;
  conclusions.AddHeadline(row, GainAt(*share, kSyncHeadline), kSyncWaitShare);
  if (*share >= kShareWorthActing)
    conclusions.actions.push_back({.finding = kSpareSyncs, .apart = row.name().apart});
}

constexpr auto kNotTraced = CaveatKind("traced_syncs_unknown", "Traced syncs", "unknown: {reason}");

constexpr auto kLoadsNoRows =
    WarningKind("loads_no_rows", "--mode fsync only creates, so it loads no --tenant-rows");
constexpr auto kNoSyncSeen = WarningKind(
    "no_sync_seen", "the settings claim durability, but no sync was seen; this is no durable run");

std::optional<double> ProbeIn(const std::optional<fs::path>& data_folder) {
  const auto latency = data_folder ? ProbeSyncLatency(*data_folder) : std::nullopt;
  return latency ? std::optional(Micros(*latency)) : std::nullopt;
}

void RestartSandbox(Trial& trial, bool suppress_syncs) {
  Sandbox& sandbox = *trial.server().sandbox();
  sandbox.Stop();
  sandbox.set_suppresses_syncs(suppress_syncs);
  sandbox.Start();
  trial.topology().Reconnect();
  trial.OpenClients();
}

// Only the syncs go; every setting stays, so that the difference is theirs alone.
const Result& RunWithoutSyncs(Trial& trial) {
  AwaitPurge(trial);
  RestartSandbox(trial, true);
  const Result& result = MeasureCreation(trial, "unsynced", {});
  RemoveCatalog(trial);
  RestartSandbox(trial, false);
  return result;
}

class Fsync : public OneTrial {
 public:
  explicit Fsync(const Arguments& /*arguments*/) {}

  Needs needs() const override {
    return {.use = CatalogUse::kBorrows, .effort = {.per_table = 1, .starts = 2}};
  }

  void Check(const CatalogSpec& /*spec*/, const ServerFacts& facts) const override {
    if (facts.can_restart()) FindSyncSuppressor();
  }

  void Measure(Trial& trial) const override {
    if (trial.spec().rows.any()) trial.recorder().Warn(kLoadsNoRows);
    const Server& server = trial.server();
    SyncEvidence evidence{.probe_us = ProbeIn(server.local().data_folder)};
    const auto obstacle = server.local().pid ? SyncTrace::Obstacle()
                                             : "the server's process is not visible from here";
    const auto trace = obstacle ? nullptr : std::make_shared<SyncTrace>(*server.local().pid);
    Result& result = MeasureCreation(trial, "create", {}, trace ? Observers{trace} : Observers{});
    RemoveCatalog(trial);

    evidence.tables = static_cast<double>(result.measurement.operations);
    evidence.per_second = result.measurement.PerSecond();
    evidence.machine_busy = result.machine_busy();
    if (trace) {
      evidence.traced = trace->syncs();
    } else {
      result.Add(kNotTraced("reason"_a = *obstacle));
      evidence.counted_per_table = result.figures.Find(metric::kSyncs);
    }
    if (server.can_restart() && !server.suppresses_syncs()) {
      const Result& unsynced = RunWithoutSyncs(trial);
      evidence.unsynced_per_second = unsynced.measurement.PerSecond();
      evidence.machine_busy = evidence.machine_busy || unsynced.machine_busy();
    }

    const SyncVerdict verdict = JudgeSyncs(evidence);
    result.figures.SetAll(verdict.figures);
    Extend(trial.recorder().report.findings, verdict.findings);
    const bool claims_durability =
        !server.suppresses_syncs() &&
        server.info().settings.Number("innodb_flush_log_at_trx_commit") == 1;
    if (claims_durability && result.figures.Find(metric::kSyncs) == 0)
      result.doubts.emplace_back(kNoSyncSeen);
  }
};

}  // namespace

SyncVerdict JudgeSyncs(const SyncEvidence& evidence) {
  SyncVerdict verdict;
  verdict.figures.Set(kSyncLatency, evidence.probe_us);
  verdict.findings.push_back(evidence.probe_us ? kOneSync("time"_a = as::Micros(*evidence.probe_us))
                                               : kNoProbe);

  std::optional<double> share;
  Finding basis = kByModel;
  if (const auto limit = LimitOfSyncs(evidence)) {
    const double sync_us = kMicrosPerSecond / limit->Number("rate");
    share = std::min(1.0, sync_us * evidence.per_second / kMicrosPerSecond);
    verdict.figures.Set(kSyncLimit, limit->Number("rate"));
    verdict.findings.push_back(*limit);
    if (evidence.unsynced_per_second) AddPrediction(evidence, sync_us, verdict);
  }
  if (const auto unsynced = evidence.unsynced_per_second) {
    share = std::max(0.0, 1 - evidence.per_second / *unsynced);
    basis = kByMeasurement("factor"_a = as::Factor(*unsynced / evidence.per_second));
  }
  // However the two runs happened to differ, it was not for syncs if there were none.
  if (evidence.traced ? evidence.traced->total == 0 : evidence.counted_per_table == 0) {
    share = 0;
    basis = kByAbsence;
  }
  if (!share) {
    verdict.findings.emplace_back(kNoVerdict);
    return verdict;
  }

  verdict.figures.Set(kSyncWaitShare, share);
  verdict.figures.Set(kSyncBound, *share >= 0.5);
  verdict.findings.push_back(
      GainAt(*share, kGainVerdict).With(basis.MarkedIf(evidence.machine_busy)));
  verdict.findings.push_back(WhatWouldHelp(*share));
  return verdict;
}

Mode FsyncMode() {
  return {.name = "fsync",
          .summary = "Find out whether the disk's syncs limit CREATE TABLE",
          .default_threads = 1,
          .company = Company::kNone,
          .make = Make<Fsync>,
          .conclude_row = ConcludeSyncs};
}

}  // namespace mtbench
