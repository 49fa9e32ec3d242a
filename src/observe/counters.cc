#include "mtbench/observe/counters.h"

#include "mtbench/base/random.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

constexpr Metric kCacheHits{"cache_hits_per_op", Unit::kNumber, Better::kNeither, "hits/op"};
constexpr Metric kCacheOverflows{"cache_overflows_per_op", Unit::kNumber, Better::kLower,
                                 "overflows/op"};
constexpr Metric kDefinitionLoads{"definition_loads_per_op", Unit::kNumber, Better::kLower,
                                  "definition loads/op"};
constexpr Metric kDictionaryReads{"dictionary_reads_per_op", Unit::kNumber, Better::kLower,
                                  "dictionary rows read/op"};

// MySQL counts its dictionary's tables too, so hits and misses do not add up to one.
constexpr FindingKind kTableCache{
    "table_cache", "Table cache",
    "{share} of {unit}s missed it\nfor each, the server's own tables included: {hits} hits, "
    "{misses} misses, {overflows} overflows, {loads} definition loads"};
constexpr FindingKind kTableCacheOfMany{"table_cache", "Table cache",
                                        "for each {unit}: {hits} hits, {misses} misses, "
                                        "{overflows} overflows, {loads} definition loads"};
constexpr FindingKind kServerWide{"server_wide", "",
                                  "counted over the whole server, since sessions come and go"};

constexpr Metric kSuppressedSyncs{"suppressed_syncs_per_op", Unit::kNumber, Better::kLower,
                                  "suppressed syncs/op"};

constexpr FindingKind kSyncsCounted{
    "syncs", "Syncs", "{syncs} per {unit}, a lower bound (by the status counters {source})"};
constexpr FindingKind kSyncsSuppressed{"syncs_suppressed", "Syncs",
                                       "none: {syncs} per {unit} were suppressed (by {source})"};
constexpr FindingKind kNoSyncCalls{"syncs_suppressed", "Syncs",
                                   "none: they are suppressed, and the server counted no call"};
constexpr FindingKind kNoSyncCounter{
    "syncs_unknown", "Syncs", "unknown: the server shows no counter for them", Severity::kCaveat};

class SyncCounters : public Observer {
 public:
  SyncCounters(Connection& connection, const Dialect& dialect, bool suppressed)
      : connection_(connection), names_(dialect.SyncCounters()), suppressed_(suppressed) {}

  void Start() override { before_ = ReadGlobalStatus(connection_); }
  void Stop() override { after_ = ReadGlobalStatus(connection_); }

  void Report(Result& result) override {
    double syncs = 0;
    std::vector<std::string> sources;
    for (const std::string& name : names_) {
      if (const auto rise = after_.RiseSince(before_, name)) {
        syncs += result.PerOperation(static_cast<double>(*rise));
        sources.push_back(name);
      }
    }
    if (sources.empty()) {
      result.findings.emplace_back(kNoSyncCounter);
      return;
    }
    result.figures.Set(metric::kSyncs, suppressed_ ? 0 : syncs);
    if (suppressed_ && syncs == 0) {
      result.findings.emplace_back(kNoSyncCalls);
      return;
    }
    if (suppressed_) result.figures.Set(kSuppressedSyncs, syncs);
    result.findings.push_back(
        {suppressed_ ? kSyncsSuppressed : kSyncsCounted,
         {{"syncs", as::Number(syncs)}, {"unit", result.unit}, {"source", Join(sources, " + ")}}});
  }

 private:
  Connection& connection_;
  std::vector<std::string> names_;
  bool suppressed_;
  NamedValues before_;
  NamedValues after_;
};

}  // namespace

NamedValues SessionCounters::Read(std::string_view pattern) const {
  const std::string sql = fmt::format("SHOW {} STATUS LIKE {}",
                                      is_server_wide() ? "GLOBAL" : "SESSION", QuoteText(pattern));
  if (is_server_wide()) return {admin_, sql};
  NamedValues sum;
  for (Client& client : clients_) sum.Add({client.connection(), sql});
  return sum;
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

  const auto share = rates.misses ? std::optional(std::min(1.0, *rates.misses)) : std::nullopt;
  // A transaction opens several tables, so its misses are no share.
  result.findings.push_back({result.unit == "transaction" ? kTableCacheOfMany : kTableCache,
                             {{"share", IfKnown(share, as::Share)},
                              {"unit", result.unit},
                              {"hits", IfKnown(rates.hits, as::Number)},
                              {"misses", IfKnown(rates.misses, as::Number)},
                              {"overflows", IfKnown(rates.overflows, as::Number)},
                              {"loads", IfKnown(rates.definition_loads, as::Number)}}});
  if (sessions_.is_server_wide()) result.findings.back().With(kServerWide);
}

std::shared_ptr<Observer> ObserveSyncCounters(Node& node) {
  return std::make_shared<SyncCounters>(node.admin(), node.dialect(), node.suppresses_syncs());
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
  for (const auto& row : connection_.Rows("SHOW PROCESSLIST")) {
    const bool is_at_work = row.at(kCommand) == "Query" || row.at(kCommand) == "Execute";
    if (is_at_work &&
        (row.at(kSchema).starts_with(schemas_) || Contains(row.at(kStatement), schemas_)))
      counts_.Add(row.at(kState), row.at(kStatement));
  }
}

}  // namespace mtbench
