#include <atomic>
#include <map>

#include "mtbench/observe/bystander.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/metadata_queries.h"
#include "mtbench/workloads/mode.h"
#include "mtbench/workloads/scaling.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

constexpr Flag kQueryFlag{
    "query", Flag::Kind::kInput, "FILE",
    "Your own queries too, in the first schema, with {schema} and {table} for the names"};
constexpr Flag kBudgetFlag{"budget", Flag::Kind::kValue, "DURATION",
                           "Cancel a query that takes longer (10s)"};

class Metadata : public Workload {
 public:
  explicit Metadata(const Arguments& arguments)
      : time_(arguments.Time(kTimeFlag).value_or(std::chrono::seconds(1))),
        budget_(arguments.Time(kBudgetFlag).value_or(std::chrono::seconds(10))),
        bystander_(arguments.IsOn(kBystanderFlag)) {
    if (const auto file = arguments.Path(kQueryFlag)) user_queries_ = ReadUserQueries(*file);
  }

  void Check(Bench& bench) const override {
    if (budget_ + std::chrono::seconds(3) > bench.admin().endpoint().timeout) {
      throw Refusal(
          "--timeout would end the run before --budget ends a query; make it at least 3 s longer");
    }
  }

  void Run(Bench& bench) const override {
    BuildCatalog(bench);
    const std::string lone_table = bench.catalog().ProvideLoneTable();
    std::vector<std::string> lines;
    std::map<std::string, std::pair<Duration, std::string>> fastest;
    for (const MetadataQuery& query : Queries(bench.spec())) {
      std::atomic<uint32_t> rows = 0;
      Phase phase = PhaseFor(query, bench.spec(), rows);
      if (bystander_)
        phase.observers.push_back(ObserveAsBystander(bench.admin().endpoint(), lone_table));
      Result& result = bench.Measure(phase);
      result.summarised = false;
      if (!result.error) result.counters["rows_returned"] = rows;
      lines.push_back(fmt::format("{:<22} {}", query.name, Describe(result)));
      if (result.error || query.question.empty()) continue;
      const std::pair form(result.measurement.latency.Percentile(0.5), query.name);
      auto& best = fastest.try_emplace(query.question, form).first->second;
      best = std::min(best, form);
    }
    bench.Conclude({"Schemas", fmt::format("the huge one has {} tables, the tiny one 2",
                                           FormatCount(LookedUpTable(bench.spec()) + 1))});
    if (const uint64_t others = CountOtherSchemas(bench.admin(), bench.spec()); others > 0) {
      bench.Warn(fmt::format(
          "the server holds {} other schema(s), whose tables slow the queries that name no schema",
          FormatCount(others)));
    }
    bench.Conclude({"Latency", Join(lines, "\n")});
    for (const auto& [question, form] : fastest)
      bench.Conclude({"Fastest", fmt::format("for {}: {}", question, form.second)});
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& /*dialect*/) const override {
    std::vector<std::string> statements;
    for (const MetadataQuery& query : Queries(spec)) statements.push_back(query.sql);
    return statements;
  }

  Needs needs() const override { return {.privileges = {"SELECT"}}; }

 private:
  std::vector<MetadataQuery> Queries(const CatalogSpec& spec) const {
    std::vector<MetadataQuery> queries = BuiltInQueries(spec);
    queries.insert(queries.end(), user_queries_.begin(), user_queries_.end());
    return queries;
  }

  // `last_rows` gets the size of each answer.
  Phase PhaseFor(const MetadataQuery& query, const CatalogSpec& spec,
                 std::atomic<uint32_t>& last_rows) const {
    const auto make_step = [query, &last_rows, schema = spec.SchemaName(0),
                            sql = SqlTemplate(spec, query.sql).For(LookedUpTable(spec))](
                               Client& client, size_t /*worker*/) -> Step {
      // A query can still write through a function or a WITH; the server knows best.
      client.connection().Execute("SET SESSION TRANSACTION READ ONLY");
      if (query.is_users) client.connection().Execute("USE " + schema);
      return [query, sql, &client, &last_rows] {
        const uint32_t rows = client.Run(sql);
        last_rows.store(rows, std::memory_order_relaxed);
        if (rows < query.least_rows || rows > query.most_rows) {
          throw Failure("got {} rows where the catalog has {}\n  in: {}", rows, query.least_rows,
                        sql);
        }
        return kOneOperation;
      };
    };
    return {.name = query.name,
            .activity = "Running " + query.name,
            .unit = "lookup",
            .schedule = {.duration = time_},
            .budget = budget_,
            .make_step = make_step};
  }

  static std::string Describe(const Result& result) {
    if (result.error) return *result.error + ", cancelled";
    const Histogram& latency = result.measurement.latency;
    std::string text = fmt::format(
        "p50 {:>8}  max {:>8}  {:>6} runs  {:>5} rows{}", FormatDuration(latency.Percentile(0.5)),
        FormatDuration(latency.max()), FormatCount(latency.count()),
        FormatCount(static_cast<uint64_t>(result.counters.at("rows_returned"))),
        BusyMark(result.machine_busy()));
    if (result.counters.contains("bystander_during_max_us")) {
      text += fmt::format("; bystander max {} (before: {})",
                          FormatMicros(result.counters.at("bystander_during_max_us")),
                          FormatMicros(result.counters.at("bystander_before_max_us")));
    }
    return text;
  }

  Duration time_;
  Duration budget_;
  bool bystander_;
  std::vector<MetadataQuery> user_queries_;
};

}  // namespace

Mode MetadataMode() {
  return {.name = "metadata",
          .summary = "Time SHOW and information_schema lookups, and how they grow with the catalog",
          .catalog_use = CatalogUse::kUses,
          .default_threads = 1,
          .flags = {&kTimeFlag, &kQueryFlag, &kBudgetFlag, &kBystanderFlag},
          .make = Make<Metadata>,
          .conclude = DescribeScaling};
}

}  // namespace mtbench
