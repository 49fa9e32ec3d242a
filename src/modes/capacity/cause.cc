#include "modes/capacity/cause.h"

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

constexpr std::string_view kGaveOut = "Gave out";
constexpr FindingKind kOutOfMemory{"gave_out_memory", kGaveOut,
                                   "memory: the server had {memory}, and the limit is {limit}"};
constexpr FindingKind kMemoryKept{
    "memory_kept", "",
    "that includes what it has kept from earlier work; only a sandbox is restarted",
    Severity::kCaveat};
constexpr FindingKind kTooManyFailures{
    "gave_out_errors", kGaveOut,
    "the transactions: {share} were rejected or abandoned, and --goal-errors allows {limit}"};
constexpr FindingKind kNeverSteady{"gave_out_warm_up", kGaveOut,
                                   "the warm-up: the caches were still filling at its end",
                                   Severity::kCaveat, "give a longer --warmup"};
constexpr FindingKind kClientGaveOut{"gave_out_client", kGaveOut,
                                     "mtbench itself: its workers used up a CPU", Severity::kCaveat,
                                     "add --threads, or give --pin more CPUs"};
constexpr FindingKind kChoresGaveOut{
    "gave_out_chores", kGaveOut,
    "the work beside the traffic ({chores}): without it, p99 was {p99}"};
constexpr FindingKind kCacheGaveOut{
    "gave_out_cache", kGaveOut,
    "{cache}: {evidence}\nwith the same load on {few} tenants, p99 fell from {p99_of_all} to {p99}",
    Severity::kInfo, "--mode tune tries larger caches"};
constexpr FindingKind kCpuGaveOut{
    "gave_out_cpu", kGaveOut,
    "CPU: the server took {server} of all there is, and mtbench {client}"};
constexpr FindingKind kLockGaveOut{"gave_out_lock", kGaveOut,
                                   "a lock: statements waited for {what} for {share} of their time",
                                   Severity::kInfo, "--profile locks names it"};
constexpr FindingKind kSyncsGaveOut{"gave_out_syncs", kGaveOut,
                                    "syncs: statements were committing for {share} of their time",
                                    Severity::kInfo, "--mode fsync measures the disk"};
constexpr FindingKind kConnectionsGaveOut{
    "gave_out_connections", kGaveOut,
    "the connections: on average {busy} of the {connections} were waiting for an answer",
    Severity::kCaveat, "give as many --connections as your application has"};
constexpr FindingKind kUnexplained{
    "gave_out_unexplained", kGaveOut,
    "no limit showed: p50 was {p50}, and {busy} of {connections} connections were busy",
    Severity::kCaveat, "--profile cpu,locks shows where the time goes"};
constexpr FindingKind kAlsoMisses{"also_misses", "", "caches missed too: {evidence}"};
constexpr FindingKind kPassedLater{"passed_later", "",
                                   "a further run with so many met the goal, with a p99 of {p99}: "
                                   "this near the limit, chance decides",
                                   Severity::kCaveat};

// For each transaction. Fewer could not move a p99.
constexpr double kTellingMisses = 0.01;
constexpr double kTellingShare = 0.3;  // Of the statements' time.

// Each use of a view counts as a miss too, however much room there is.
bool MissesTables(const CacheRates& caches) {
  return caches.misses > kTellingMisses && caches.overflows.value_or(1) > kTellingMisses;
}
bool ReadsPages(const CacheRates& caches) { return caches.page_reads > kTellingMisses; }

double AllMisses(const CacheRates& caches) {
  return caches.misses.value_or(0) + caches.page_reads.value_or(0);
}

std::string DescribeMisses(const CacheRates& caches) {
  std::vector<std::string> parts;
  const auto add = [&](CacheRates::Rate rate, std::string_view what) {
    if (rate > kTellingMisses) parts.push_back(fmt::format("{} {}", FormatNumber(*rate), what));
  };
  if (MissesTables(caches)) add(caches.misses, "table-cache misses");
  add(caches.definition_loads, "definition loads");
  add(caches.dictionary_reads, "dictionary rows read");
  add(caches.page_reads, "pages read");
  return Join(parts, ", ") + " for each transaction";
}

std::string NameCache(const CacheRates& caches, const StateCounts& states) {
  const bool opening_is_costly = states.ShareOf(states.opening) >= kTellingShare;
  if (ReadsPages(caches) && !(MissesTables(caches) && opening_is_costly)) return "the buffer pool";
  return caches.definition_loads > kTellingMisses ? "table_open_cache and table_definition_cache"
                                                  : "table_open_cache";
}

// Of a load that would fail with warm caches too.
Cause FindBottleneck(const Reading& seen, const StateCounts& states, size_t connections) {
  if (seen.uses_up_cpus()) {
    return {
        "CPU",
        {kCpuGaveOut,
         {{"server", as::Share(seen.server_cpu.value())}, {"client", as::Share(seen.client_cpu)}}}};
  }
  const double locked = std::max(seen.row_lock_share, states.ShareOf(states.locked));
  const double committing = states.ShareOf(states.committing);
  if (locked >= std::max(kTellingShare, committing)) {
    const char* what = locked == seen.row_lock_share ? "rows" : "tables or metadata";
    return {"a lock",
            {kLockGaveOut, {{"what", what}, {"share", as::Share(std::min(locked, 1.0))}}}};
  }
  if (committing >= kTellingShare)
    return {"syncs", {kSyncsGaveOut, {{"share", as::Share(committing)}}}};

  const std::vector<Fact> facts = {{"busy", as::Number(seen.busy_connections)},
                                   {"connections", as::Count(connections)},
                                   {"p50", as::Time(seen.latency.Percentile(0.5))}};
  if (Ratio(seen.busy_connections, connections) >= kUsedUp)
    return {"the connections", {kConnectionsGaveOut, facts}, true};
  return {"", {kUnexplained, facts}};
}

// The failure was a narrow one, so a narrow pass could be chance.
bool IsClearlyBetter(const Reading& reading, const Reading& other, const Goal& goal) {
  return Judge(reading, goal) == LimitSearch::Outcome::kClearPass &&
         reading.p99() < other.p99() * kClearShare;
}

// `alone` is a further run of the load that failed, without any chores.
Cause FindCauseInTraffic(const Reading& failed, const Reading& alone, const StateCounts& states,
                         const Circumstances& circumstances, const Controls& controls) {
  const bool misses = MissesTables(failed.caches) || ReadsPages(failed.caches);
  const Fact evidence{"evidence", DescribeMisses(failed.caches)};
  if (misses && controls.concentrate) {
    if (const Reading control = controls.concentrate();
        IsClearlyBetter(control, alone, circumstances.goal) &&
        AllMisses(control.caches) < AllMisses(failed.caches) / 2) {
      const std::string cache = NameCache(failed.caches, states);
      return {cache,
              {kCacheGaveOut,
               {{"cache", cache},
                evidence,
                {"few", as::Count(controls.few)},
                {"p99_of_all", as::Time(alone.p99())},
                {"p99", as::Time(control.p99())}}}};
    }
  }
  Cause cause = FindBottleneck(failed, states, circumstances.connections);
  if (misses) cause.finding.With({kAlsoMisses, {evidence}});
  return cause;
}

}  // namespace

Cause FindCause(const Reading& failed, const Circumstances& circumstances,
                const Controls& controls) {
  const Goal& goal = circumstances.goal;
  if (failed.Exceeds(goal.memory)) {
    Finding finding(kOutOfMemory, {{"memory", as::Bytes(failed.memory.value())},
                                   {"limit", as::Bytes(goal.memory.value())}});
    if (!circumstances.can_restart) finding.With(kMemoryKept);
    return {"memory", finding, !circumstances.can_restart};
  }
  if (goal.work.FailsTooOften(failed.outcome)) {
    return {"the transactions",
            {kTooManyFailures,
             {{"share", as::Share(failed.outcome.failed_share.value())},
              {"limit", as::Share(goal.work.most_failed)}}}};
  }
  if (!failed.is_steady) return {"the warm-up", kNeverSteady, true};
  if (failed.is_client_limited) return {"mtbench itself", kClientGaveOut, true};

  StateCounts states;
  const Reading alone = controls.watch_alone(states);
  const Fact p99{"p99", as::Time(alone.p99())};
  if (!circumstances.chores.empty() && IsClearlyBetter(alone, failed, goal))
    return {"the work beside the traffic",
            {kChoresGaveOut, {{"chores", circumstances.chores}, p99}}};

  Cause cause = FindCauseInTraffic(failed, alone, states, circumstances, controls);
  if (Passes(Judge(alone, goal))) cause.finding.With({kPassedLater, {p99}});
  return cause;
}

}  // namespace mtbench
