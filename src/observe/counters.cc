#include "mtbench/base/random.h"
#include "mtbench/observe/observers.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

constexpr Metric kCacheHits{"cache_hits_per_op", kNumber, kNeither, "hits/op"};
constexpr Metric kCacheOverflows{"cache_overflows_per_op", kNumber, kLower, "overflows/op"};
constexpr Metric kDefinitionLoads{"definition_loads_per_op", kNumber, kLower,
                                  "definition loads/op"};
constexpr Metric kDictionaryReads{"dictionary_reads_per_op", kNumber, kLower,
                                  "dictionary rows read/op"};

// MySQL counts its dictionary's tables too, so hits and misses do not add up to one.
constexpr FindingKind kTableCache{
    "table_cache", "Table cache",
    "[{share} of {unit}s missed it\n]for each {unit}, the server's own tables included: {hits} "
    "hits, {misses} misses, {overflows} overflows, {loads} definition loads"};
constexpr FindingKind kServerWide{"server_wide", "",
                                  "counted over the whole server, so other clients are included"};

constexpr Metric kSuppressedSyncs{"suppressed_syncs_per_op", kNumber, kLower,
                                  "suppressed syncs/op"};

constexpr FindingKind kSyncsCounted{
    "syncs", "Syncs", "{syncs} per {unit}, a lower bound (by the status counters {source})"};
constexpr FindingKind kSyncsSuppressed{"syncs_suppressed", "Syncs",
                                       "none: {syncs} per {unit} were suppressed (by {source})"};
constexpr FindingKind kNoSyncCalls{"syncs_suppressed", "Syncs",
                                   "none: they are suppressed, and the server counted no call"};
constexpr auto kNoSyncCounter =
    CaveatKind("syncs_unknown", "Syncs", "unknown: the server shows no counter for them");

class SyncCounters : public Observer {
 public:
  SyncCounters(Connection& connection, Strings names, bool suppressed)
      : connection_(connection), names_(std::move(names)), suppressed_(suppressed) {}

  void Start() override { before_ = ReadGlobalStatus(connection_); }
  void Stop() override { after_ = ReadGlobalStatus(connection_); }

  void Report(Result& result) override {
    double syncs = 0;
    Strings sources;
    for (const std::string& name : names_) {
      if (const auto rise = after_.RiseSince(before_, name)) {
        syncs += result.PerOperation(static_cast<double>(*rise));
        sources.push_back(name);
      }
    }
    if (sources.empty()) return result.Add(kNoSyncCounter);
    result.figures.Set(metric::kSyncs, suppressed_ ? 0 : syncs);
    if (suppressed_ && syncs == 0) return result.Add(kNoSyncCalls);
    if (suppressed_) result.figures.Set(kSuppressedSyncs, syncs);
    result.Add((suppressed_ ? kSyncsSuppressed : kSyncsCounted)(
        "syncs"_a = as::Number(syncs), "unit"_a = result.unit, "source"_a = Join(sources, " + ")));
  }

 private:
  Connection& connection_;
  Strings names_;
  bool suppressed_;
  NamedValues before_;
  NamedValues after_;
};

}  // namespace

NamedValues SessionCounters::Read(std::string_view pattern) const {
  if (sessions_ == Sessions::kAmongOperations) return {};
  const std::string sql = fmt::format("SHOW {} STATUS LIKE {}",
                                      is_server_wide() ? "GLOBAL" : "SESSION", QuoteText(pattern));
  if (is_server_wide()) return {admin_, sql};
  NamedValues sum;
  for (Client& client : clients_) sum.Add({client.connection(), sql});
  return sum;
}

std::shared_ptr<Observer> Observe(Hooks hooks) {
  struct Hooked : Observer {
    explicit Hooked(Hooks its_hooks) : hooks(std::move(its_hooks)) {}
    void Start() override { hooks.start(); }
    void Stop() override { hooks.stop(); }
    void Sample(const Snapshot& /*so_far*/, Figures& /*line*/) override { hooks.sample(); }
    void Report(Result& result) override { hooks.report(result); }
    Hooks hooks;
  };
  return std::make_shared<Hooked>(std::move(hooks));
}

CacheCounters::Reading CacheCounters::Read() {
  return {sessions_.Read("%open%"), ReadGlobalStatus(admin_)};
}

CacheRates CacheCounters::RatesOver(uint64_t operations) const {
  const auto rate = [&](NamedValues Reading::*scope, std::string_view name) -> CacheRates::Rate {
    const auto rise = (after_.*scope).RiseSince(before_.*scope, name);
    if (!rise) return std::nullopt;
    return Ratio(*rise, operations);
  };
  const auto of_sessions = [&](std::string_view name) { return rate(&Reading::sessions, name); };
  const auto of_server = [&](std::string_view name) { return rate(&Reading::global, name); };
  return {.hits = of_sessions("Table_open_cache_hits"),
          .misses = of_sessions("Table_open_cache_misses"),
          .overflows = of_sessions("Table_open_cache_overflows"),
          .definition_loads = of_sessions("Opened_table_definitions"),
          .dictionary_reads = of_server("Innodb_system_rows_read"),
          .page_reads = of_server("Innodb_buffer_pool_reads"),
          .page_writes = of_server("Innodb_pages_written"),
          .open_files = after_.global.Number("Innodb_num_open_files"),
          .free_pages = after_.global.Number("Innodb_buffer_pool_pages_free")};
}

void CacheCounters::Report(Result& result) {
  const CacheRates rates = RatesOver(result.measurement.operations);
  result.figures.Set(kCacheHits, rates.hits);
  result.figures.Set(metric::kCacheMisses, rates.misses);
  result.figures.Set(kCacheOverflows, rates.overflows);
  result.figures.Set(kDefinitionLoads, rates.definition_loads);
  result.figures.Set(kDictionaryReads, rates.dictionary_reads);
  result.figures.Set(metric::kPageReads, rates.page_reads);

  // A transaction opens several tables, so its misses are no share.
  const bool has_share = rates.misses && result.unit != "transaction";
  const Fact::Value share = has_share ? Fact::Value(as::Share(std::min(1.0, *rates.misses))) : "";

  result.Add(kTableCache("share"_a = share, "unit"_a = result.unit,
                         "hits"_a = IfKnown(rates.hits, as::Number),
                         "misses"_a = IfKnown(rates.misses, as::Number),
                         "overflows"_a = IfKnown(rates.overflows, as::Number),
                         "loads"_a = IfKnown(rates.definition_loads, as::Number)));
  if (sessions_.is_server_wide()) result.findings.back().With(kServerWide);
}

std::shared_ptr<Observer> ObserveSyncCounters(Server& server) {
  return std::make_shared<SyncCounters>(
      server.admin(), server.info().is_aurora() ? Strings() : server.dialect().SyncCounters(),
      server.suppresses_syncs());
}

void StateCounts::Add(std::string_view state, std::string_view statement) {
  ++all;
  const std::string words = ToLower(state);
  if (words == "opening tables" || words == "closing tables") {
    ++opening;
  } else if (words == "user lock" || (words.starts_with("waiting") && words.ends_with(" lock"))) {
    ++locked;
  } else if (words == "query end" || words.ends_with("commit") ||
             EqualsIgnoreCase(statement, "COMMIT")) {
    ++committing;
  }
}

void SessionStates::Start() {
  sampler_ = std::jthread([this](const std::stop_token& stop) {
    // At even intervals, it could keep step with a load of a fixed rate.
    Random pauses(0, 0);
    try {
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::microseconds(pauses.Below(40'000)));
        Look();
      }
    } catch (const Error&) {
      counts_ = {};  // The load's own error will say what became of the server.
    }
  });
}

void SessionStates::Look() {
  enum Column { kSchema = 3, kCommand = 4, kState = 6, kStatement = 7 };
  ++counts_.looks;
  for (const auto& row : connection_.Rows("SHOW PROCESSLIST")) {
    const bool is_at_work = row.at(kCommand) == "Query" || row.at(kCommand) == "Execute";
    if (is_at_work &&
        (row.at(kSchema).starts_with(schemas_) || Contains(row.at(kStatement), schemas_)))
      counts_.Add(row.at(kState), row.at(kStatement));
  }
}

}  // namespace mtbench
