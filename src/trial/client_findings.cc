#include "trial/client_findings.h"

namespace mtbench {
namespace {

constexpr Metric kClientWait{"client_wait_us", kMicros, kLower, "mean wait for the client"};
constexpr Metric kClientWaitShare{"client_wait_share", kShare, kLower,
                                  "client's share of the latency"};

constexpr FindingKind kWaitedForClient{
    "client_wait", "Client wait",
    "{time} of the mean latency ({share}), while the thread served other connections"};

constexpr auto kBusyClient =
    WarningKind("client_limited",
                "the client may have limited {row}: its workers[ in {rank}] took {share} of a CPU",
                "add --threads, or give --pin more CPUs");
constexpr auto kSlowClient = WarningKind(
    "client_wait",
    "in {row}, replies waited for a busy client thread: {share} of the latency is not the server's",
    "add --threads and CPUs for them, or use fewer --connections");

constexpr Metric kLimitingRank{"limiting_rank", kCount, kNeither, "rank that is the limit"};

constexpr FindingKind kRanks{"ranks", "Ranks", "rank    count      p50      p99  CPU  host"};
constexpr FindingKind kRank{"rank", "", "{rank:>4} {count:>8} {p50:>8} {p99:>8} {cpu:>4}  {host}"};
constexpr auto kSlowRank = WarningKind(
    "slow_rank",
    "{rank} is the limit of {row}: its mean latency was {own}, against {others} for the others",
    "look for other work on that machine, or a slow network to the server");

constexpr Metric kReconnects{"reconnects", kCount, kLower, "reconnects"};
constexpr Metric kGap{"gap_us", kMicros, kLower, "longest gap"};

constexpr auto kHadGap =
    WarningKind("gap",
                "{row} had a gap of {gap}, in which workers did not get through the proxy; they "
                "reconnected {times}",
                "what was in flight is in no count, though the server may have done it");
constexpr auto kWasElsewhere = WarningKind(
    "other_server",
    "during {row}, the proxy led to another server that has the catalog, or to a new start of this "
    "one, so all figures from the server's counters and its process are left out");

std::string NameOfRank(const Measurement& measured, const RankPart& part) {
  return fmt::format("rank {} on {}", &part - measured.ranks.data(), part.host);
}

double MeanMicros(const Histogram& latency) {
  return Ratio(Micros(latency.total()), latency.count());
}

// All ranks send the same kind of work to the same server, so their latencies should be alike.
const RankPart* FindSlowRank(const Measurement& measured) {
  constexpr double kFarSlower = 2;
  constexpr uint64_t kLeastSamples = 100;
  const RankPart& slowest = *std::ranges::max_element(
      measured.ranks, {}, [](const RankPart& part) { return MeanMicros(part.latency); });
  const Histogram others = measured.latency.Since(slowest.latency);
  const bool is_slow = others.count() >= kLeastSamples &&
                       MeanMicros(slowest.latency) > kFarSlower * MeanMicros(others);
  return is_slow ? &slowest : nullptr;
}

}  // namespace

void JudgeClient(size_t connections, Result& result) {
  const Measurement& measured = result.measurement;
  const Fact row = "row"_a = result.name.Text();
  const auto blame = [&](const RankPart* part) -> std::string {
    if (part == nullptr) return "";
    result.figures.Set(kLimitingRank, part - measured.ranks.data());
    return NameOfRank(measured, *part);
  };
  if (constexpr double kSaturated = 0.85; measured.busiest_cpu > kSaturated) {
    const RankPart* busiest =
        FirstWith(measured.ranks, &RankPart::busiest_cpu, measured.busiest_cpu);
    result.figures.Set(metric::kClientLimited, 1);
    result.doubts.push_back(
        kBusyClient(row, "rank"_a = blame(busiest), "share"_a = as::Share(measured.busiest_cpu)));
  }
  if (const RankPart* slow = measured.ranks.empty() ? nullptr : FindSlowRank(measured))
    result.doubts.push_back(
        kSlowRank(row, "rank"_a = blame(slow), "own"_a = as::Micros(MeanMicros(slow->latency)),
                  "others"_a = as::Micros(MeanMicros(measured.latency.Since(slow->latency)))));
  if (connections == result.threads) return;

  const double each = Ratio(Micros(measured.client_wait), measured.latency.count());
  const double share = Ratio(measured.client_wait, measured.latency.total());
  result.figures.Set(kClientWait, each);
  result.figures.Set(kClientWaitShare, share);
  result.Add(kWaitedForClient("time"_a = as::Micros(each), "share"_a = as::Share(share)));
  if (constexpr double kTelling = 0.1; share > kTelling)
    result.doubts.push_back(kSlowClient(row, "share"_a = as::Share(share)));
}

void DescribeRanks(Result& result) {
  const std::vector<RankPart>& parts = result.measurement.ranks;
  if (parts.empty()) return;
  Finding table(kRanks);
  for (size_t rank = 0; rank < parts.size(); ++rank) {
    const RankPart& part = parts[rank];
    table.With(kRank("rank"_a = rank, "count"_a = part.operations,
                     "p50"_a = part.latency.Percentile(0.5),
                     "p99"_a = part.latency.Percentile(0.99),
                     "cpu"_a = part.cpu > Duration() ? FormatPercent(part.busiest_cpu) : "-",
                     "host"_a = part.host));
  }
  result.Add(table);
}

void DescribeOutages(Result& result) {
  const Outages& outages = result.measurement.outages;
  const Fact row = "row"_a = result.name.Text();
  result.figures.Set(kReconnects, outages.reconnects);
  result.figures.Set(kGap, Micros(outages.longest_gap));
  if (outages.longest_gap > Duration())
    result.doubts.push_back(kHadGap(row, "gap"_a = outages.longest_gap,
                                    "times"_a = FormatCountOf(outages.reconnects, "time")));
  if (outages.was_elsewhere) result.doubts.push_back(kWasElsewhere(row));
}

}  // namespace mtbench
