#include "modes/capacity/cause.h"

namespace mtbench {
namespace {

constexpr FindingKind kOutOfMemory{"gave_out_memory", kGaveOut,
                                   "memory: the server had {memory}, and the limit is {limit}"};
constexpr auto kMemoryKept =
    CaveatKind("memory_kept", "",
               "that includes what it has kept from earlier work; only a sandbox is restarted");
constexpr FindingKind kTooManyFailures{
    "gave_out_errors", kGaveOut,
    "the transactions: {share} were rejected or abandoned, and --goal-errors allows {limit}"};
constexpr auto kNeverSteady =
    CaveatKind("gave_out_warm_up", kGaveOut,
               "the warm-up: the caches were still filling at its end", "give a longer --warmup");
constexpr auto kClientGaveOut =
    CaveatKind("gave_out_client", kGaveOut, "mtbench itself: its workers used up a CPU",
               "add --threads, or give --pin more CPUs");
constexpr FindingKind kOperationsGaveOut{
    "gave_out_chores", kGaveOut,
    "the work beside the traffic ({chores}): without it, p99 was {p99}"};
constexpr FindingKind kCacheGaveOut{"gave_out_cache", kGaveOut,
                                    "{cache}: {evidence}\nwith the same load on {few} tenants, p99 "
                                    "fell from {p99_of_all} to {p99}"};
constexpr FindingKind kStatementGaveOut{
    "gave_out_statement", kGaveOut,
    "one statement, which took {share} of the time[ and examines {examined} rows for {rows}]"
    "[, most of all in class {class}]\n{fingerprint}[\nplan: {plan}]"};
constexpr FindingKind kClassGaveOut{
    "gave_out_class", kGaveOut,
    "class {class}: its p99 was {p99}, and that of all others {others}"};
constexpr auto kTooBusy =
    CaveatKind("gave_out_machine", kGaveOut, "this machine: other work took {share} of its CPUs",
               "run again when it is quiet");
constexpr FindingKind kCpuGaveOut{
    "gave_out_cpu", kGaveOut,
    "CPU: the server took {server} of all there is, and mtbench {client}"};
constexpr FindingKind kLockGaveOut{"gave_out_lock", kGaveOut,
                                   "a lock: statements waited for {what} for {share} of their time",
                                   Severity::kInfo, "--profile locks names it"};
constexpr FindingKind kSyncsGaveOut{"gave_out_syncs", kGaveOut,
                                    "syncs: statements were committing for {share} of their time",
                                    Severity::kInfo, "--mode fsync measures the disk"};
constexpr auto kConnectionsGaveOut =
    CaveatKind("gave_out_connections", kGaveOut,
               "the connections: on average {busy} of the {connections} were waiting for an answer",
               "give as many --connections as your application has");
constexpr auto kUnexplained =
    CaveatKind("gave_out_unexplained", kGaveOut,
               "no limit showed: p50 was {p50}, and {busy} of {connections} connections were busy",
               "--profile cpu,locks shows where the time goes");
constexpr FindingKind kAlsoMisses{"also_misses", "", "caches missed too: {evidence}"};
constexpr auto kPassedLater = CaveatKind("passed_later", "",
                                         "a further run with so many met the goal, with a p99 of "
                                         "{p99}: this near the limit, chance decides");

constexpr FindingKind kMendStatement{
    "mend_statement", "",
    "Have a developer mend this statement, as with an index or a rewrite; no setting cures it. It "
    "takes {share} of the time of all statements, and {alone} even on an idle server[, where it "
    "examines {examined} rows to return {rows}].\n{fingerprint}"};
constexpr FindingKind kMoveClass{
    "move_class", "",
    "Give the tenants of class {class} a server or a goal of their own. Their p99 is {p99}, and "
    "that of all others {others}."};
constexpr FindingKind kEnlargeCache{
    "enlarge_cache", "",
    "To go further, try to enlarge {cache}. That is not proved yet; a checkup in a sandbox does so "
    "if it has the time, the memory and the open files."};
constexpr FindingKind kAddCpus{"add_cpus", "", "To go further, add CPUs or a second server."};
constexpr FindingKind kAddMemory{"add_memory", "", "To go further, add memory."};
constexpr FindingKind kFasterDisk{"faster_disk", "",
                                  "To go further, use a disk that syncs faster."};
constexpr FindingKind kShortenLocks{
    "shorten_locks", "", "To go further, shorten the transactions that hold locks on {what}."};

// For each transaction. Fewer could not move a p99.
constexpr double kTellingMisses = 0.01;
constexpr double kTellingShare = 0.3;  // Of the statements' time.
constexpr double kTellingGain = 1.2;   // Of the ceiling.

Cause OfMeasuring(std::string name, Finding finding) {
  return {.name = std::move(name), .finding = std::move(finding), .is_of_measuring = true};
}

// Each use of a view counts as a miss too, however much room there is.
bool MissesTables(const CacheRates& caches) {
  return caches.misses > kTellingMisses && caches.overflows.value_or(1) > kTellingMisses;
}

bool ReadsPages(const Reading& reading) {
  return reading.has_full_pool && reading.caches.page_reads > kTellingMisses;
}

double AllMisses(const CacheRates& caches) {
  return caches.misses.value_or(0) + caches.page_reads.value_or(0);
}

std::string DescribeMisses(const CacheRates& caches) {
  Strings parts;
  const auto add = [&](CacheRates::Rate rate, std::string_view what) {
    if (rate > kTellingMisses) parts.push_back(fmt::format("{} {}", FormatNumber(*rate), what));
  };
  if (MissesTables(caches)) add(caches.misses, "table-cache misses");
  add(caches.definition_loads, "definition loads");
  add(caches.dictionary_reads, "dictionary rows read");
  add(caches.page_reads, "pages read");
  return Join(parts, ", ") + " for each transaction";
}

Cause BlameCache(const Reading& failed, const StateCounts& states, std::vector<Fact> facts) {
  const bool opening_is_costly = states.ShareOf(states.opening) >= kTellingShare;
  const bool is_pool = ReadsPages(failed) && !(MissesTables(failed.caches) && opening_is_costly);
  const std::string_view settings = failed.caches.definition_loads > kTellingMisses
                                        ? "table_open_cache and table_definition_cache"
                                        : "table_open_cache";
  facts.push_back("cache"_a = is_pool ? kBufferPool : settings);
  const std::string name(is_pool ? kBufferPool : kTableCache);
  return {name, {kCacheGaveOut, facts}, kEnlargeCache("cache"_a = name)};
}

// One that takes much of the time, and scans for its rows or would miss the goal on an idle server.
std::optional<Cause> BlameStatement(const Reading& failed, const Goal& goal) {
  constexpr double kLongScan = 1000;
  constexpr double kExaminedForEachRow = 10;
  if (failed.breakdown.statements.empty()) return std::nullopt;
  const Breakdown::Statements& costliest = failed.breakdown.statements.front();
  const bool scans =
      costliest.rows_examined >= std::max(kLongScan, kExaminedForEachRow * costliest.rows_returned);
  if (costliest.time_share < kTellingShare || !(scans || costliest.alone > goal.p99))
    return std::nullopt;
  const std::vector<Fact> facts = {
      "fingerprint"_a = costliest.fingerprint,
      "share"_a = as::Share(costliest.time_share),
      "alone"_a = costliest.alone,
      "examined"_a = scans ? Fact::Value(as::Count(costliest.rows_examined.value())) : "",
      "rows"_a = as::Number(costliest.rows_returned),
      "class"_a = costliest.tenant_class,
      "plan"_a = costliest.plan};
  return Cause{"one statement", {kStatementGaveOut, facts}, Finding(kMendStatement, facts)};
}

// In an overload all classes wait in the same queue. So this is one that is slow by itself.
std::optional<Cause> BlameClass(const Reading& failed, const Goal& goal) {
  const std::vector<Breakdown::Class>& classes = failed.breakdown.classes;
  const auto p99_of = [](const Breakdown::Class& each) { return each.latency.Percentile(0.99); };
  const auto slowest = std::ranges::max_element(classes, {}, p99_of);
  Histogram others;
  for (const Breakdown::Class& each : classes) {
    if (&each != &*slowest) others += each.latency;
  }
  if (others.count() == 0 || slowest->latency.Percentile(0.9) <= goal.p99 ||
      others.Percentile(0.99) > goal.p99 * kClearShare)
    return std::nullopt;
  const std::vector<Fact> facts = {"class"_a = slowest->name, "p99"_a = p99_of(*slowest),
                                   "others"_a = others.Percentile(0.99)};
  return Cause{"class " + slowest->name, {kClassGaveOut, facts}, Finding(kMoveClass, facts)};
}

// Of a load that would fail with warm caches too.
Cause FindBottleneck(const Reading& seen, const StateCounts& states,
                     const Circumstances& circumstances) {
  if (auto cause = BlameStatement(seen, circumstances.goal)) return *cause;
  if (auto cause = BlameClass(seen, circumstances.goal)) return *cause;
  if (seen.uses_up_cpus())
    return {"the CPU",
            kCpuGaveOut("server"_a = as::Share(seen.server_cpu.value()),
                        "client"_a = as::Share(seen.client_cpu)),
            kAddCpus};
  const double locked = std::max(seen.row_lock_share, states.ShareOf(states.locked));
  const double committing = states.ShareOf(states.committing);
  if (locked >= std::max(kTellingShare, committing)) {
    const Fact what = "what"_a = locked == seen.row_lock_share ? "rows" : "tables or metadata";
    return {"a lock", kLockGaveOut(what, "share"_a = as::Share(std::min(locked, 1.0))),
            kShortenLocks(what)};
  }
  if (committing >= kTellingShare)
    return {"the disk's syncing", kSyncsGaveOut("share"_a = as::Share(committing)), kFasterDisk};

  const std::vector<Fact> facts = {{"busy", as::Number(seen.busy_connections)},
                                   {"connections", as::Count(circumstances.connections)},
                                   {"p50", as::Time(seen.latency.Percentile(0.5))}};
  if (Ratio(seen.busy_connections, circumstances.connections) >= kUsedUp)
    return OfMeasuring("the connections", {kConnectionsGaveOut, facts});
  return {"", {kUnexplained, facts}};
}

// The failure was a narrow one, so a narrow pass could be chance.
bool IsClearlyBetter(const Reading& reading, const Reading& other, const Goal& goal) {
  return Judge(reading, goal) == LimitSearch::Outcome::kClearPass &&
         reading.p99() < other.p99() * kClearShare;
}

// `alone` is a further run of the load that failed, without any operations.
Diagnosis DiagnoseTraffic(const Reading& failed, const Reading& alone, const StateCounts& states,
                          const Circumstances& circumstances, const Controls& controls) {
  Diagnosis diagnosis{FindBottleneck(failed, states, circumstances)};
  if (!MissesTables(failed.caches) && !ReadsPages(failed)) return diagnosis;
  const Fact evidence = "evidence"_a = DescribeMisses(failed.caches);
  diagnosis.cause.finding.With(kAlsoMisses(evidence));
  if (!controls.concentrate) return diagnosis;

  const Reading control = controls.concentrate();
  diagnosis.uncached_per_second = control.ceiling;
  // At the edge of the CPUs, the least saving shows in the p99. And a few tenants are cheaper even
  // without misses, since they fit into the CPU's own caches.
  const bool saves_cpu =
      !failed.uses_up_cpus() || (AllMisses(failed.caches) >= kCostlyMisses &&
                                 control.ceiling >= kTellingGain * failed.ceiling);
  if (saves_cpu && IsClearlyBetter(control, alone, circumstances.goal) &&
      AllMisses(control.caches) < AllMisses(failed.caches) / 2) {
    diagnosis.besides_caches = diagnosis.cause;
    diagnosis.cause = BlameCache(
        failed, states,
        {evidence, "few"_a = controls.few, "p99_of_all"_a = alone.p99(), "p99"_a = control.p99()});
  }
  return diagnosis;
}

// What needs no further probe.
std::optional<Cause> FindPlainCause(const Reading& failed, const Circumstances& circumstances) {
  const Goal& goal = circumstances.goal;
  if (failed.Exceeds(goal.memory)) {
    Finding finding = kOutOfMemory("memory"_a = as::Bytes(failed.memory.value()),
                                   "limit"_a = as::Bytes(goal.memory.value()));
    if (circumstances.can_restart) return Cause{"memory", finding, kAddMemory};
    return OfMeasuring("memory", finding.With(kMemoryKept));
  }
  if (goal.work.FailsTooOften(failed.outcome))
    return Cause{"the share of failed transactions",
                 kTooManyFailures("share"_a = as::Share(failed.outcome.failed_share.value()),
                                  "limit"_a = as::Share(goal.work.most_failed))};
  if (circumstances.is_too_busy)
    return OfMeasuring("this busy machine", kTooBusy("share"_a = as::Share(failed.foreign_cpu())));
  if (!failed.is_warm)
    return BlameStatement(failed, goal).value_or(OfMeasuring("the warm-up", kNeverSteady));
  if (failed.is_client_limited) return OfMeasuring("mtbench itself", kClientGaveOut);
  return std::nullopt;
}

}  // namespace

Diagnosis Diagnose(const Reading& failed, const Circumstances& circumstances,
                   const Controls& controls) {
  if (auto cause = FindPlainCause(failed, circumstances)) return {*cause};
  StateCounts states;
  const Reading alone = controls.watch_alone ? controls.watch_alone(states) : failed;
  states.AddUnseen(alone.busy_connections);
  const Fact p99 = "p99"_a = alone.p99();
  if (!circumstances.operations.empty() && IsClearlyBetter(alone, failed, circumstances.goal))
    return {{"the work beside the traffic",
             kOperationsGaveOut("chores"_a = circumstances.operations, p99)}};

  Diagnosis diagnosis = DiagnoseTraffic(failed, alone, states, circumstances, controls);
  if (alone.is_long == failed.is_long && Passes(Judge(alone, circumstances.goal)))
    diagnosis.cause.finding.With(kPassedLater(p99));
  return diagnosis;
}

}  // namespace mtbench
