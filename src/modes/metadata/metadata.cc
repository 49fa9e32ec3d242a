#include <algorithm>
#include <atomic>
#include <map>

#include "mtbench/steps/bystander.h"

#include "modes/all_modes.h"
#include "modes/metadata/conclusions.h"
#include "modes/metadata/queries.h"
#include "modes/shared_flags.h"

namespace mtbench {
namespace {

const auto kTimePerQueryFlag = kTimeFlag.WithDefault(std::chrono::seconds(1));
const auto kQueryFlag =
    Flag("query", takes::Path("FILE"),
         "Your own queries too, in the first schema, with {schema} and {table} for the names")
        .AsInput()
        .Once();
const auto kBudgetFlag = Flag("budget", takes::Time(), "Cancel a query that takes longer")
                             .WithDefault(std::chrono::seconds(10));

constexpr Metric kRowsReturned{"rows_returned", Unit::kCount, Better::kNeither, "rows returned"};

constexpr FindingKind kSchemaSizes{"schemas", "Schemas",
                                   "the huge one has {tables} tables, the tiny one 2 or 3"};
constexpr FindingKind kLookups{"lookups", "Latency", ""};
constexpr FindingKind kLookup{
    "lookup", "", "{name:<22} p50 {p50:>8}  max {max:>8}  {runs:>6} runs  {rows:>5} rows"};
constexpr FindingKind kLookupCancelled{"lookup_cancelled", "", "{name:<22} {reason}, cancelled",
                                       Severity::kProblem};
constexpr FindingKind kLookupBystander{"bystander", "",
                                       "  bystander max {during} (before: {before})"};
constexpr FindingKind kFastestForm{"fastest_form", "Fastest", "for {question}: {name}"};

Finding DescribeLookup(const Result& result) {
  if (result.error)
    return {kLookupCancelled, {{"name", result.name.phase}, {"reason", *result.error}}};
  const Histogram& latency = result.measurement.latency;
  Finding lookup(kLookup, {{"name", result.name.phase},
                           {"p50", as::Time(latency.Percentile(0.5))},
                           {"max", as::Time(latency.max())},
                           {"runs", as::Count(latency.count())},
                           {"rows", as::Count(result.figures.Find(kRowsReturned).value())}});
  if (const auto during = LongestOfBystander(result, "during")) {
    lookup.With({kLookupBystander,
                 {{"during", as::Micros(*during)},
                  {"before", as::Micros(LongestOfBystander(result, "before").value())}}});
  }
  return lookup.MarkedIf(result.machine_busy());
}

class Metadata : public Workload {
 public:
  explicit Metadata(const Arguments& arguments)
      : time_(arguments.Get(kTimePerQueryFlag)),
        budget_(arguments.Get(kBudgetFlag)),
        bystander_(arguments.IsOn(kBystanderFlag)) {
    if (const auto file = arguments.Find(kQueryFlag)) user_queries_ = ReadUserQueries(*file);
  }

  Needs needs() const override { return {.privileges = {"SELECT"}, .trusts_census = true}; }

  void Check(const CatalogSpec& /*spec*/, const Prospect& prospect) const override {
    if (budget_ + std::chrono::seconds(3) > prospect.timeout) {
      throw Refusal(
          "--timeout would end the run before --budget ends a query; make it at least 3 s longer");
    }
  }

  void Furnish(Trial& trial) const override {
    // The lookups go by what the first schema holds, and a lookup that finds less is no error.
    trial.catalog().CheckSchema(0);
    BuildCatalog(trial);
    trial.catalog().ProvideLoneTable();
  }

  void Run(Trial& trial) const override {
    Finding lookups = kLookups;
    std::map<std::string, std::pair<Duration, std::string>> fastest;
    for (const MetadataQuery& query : Queries(trial.spec())) {
      const Result& result = MeasureQuery(trial, query);
      lookups.With(DescribeLookup(result));
      if (result.error || query.question.empty()) continue;
      const std::pair form(result.measurement.latency.Percentile(0.5), query.name);
      auto& best = fastest.try_emplace(query.question, form).first->second;
      best = std::min(best, form);
    }

    if (const uint64_t others = CountOtherSchemas(trial.node().admin(), trial.spec()); others > 0) {
      trial.Warn(fmt::format(
          "the server holds {} other schema(s), whose tables slow the queries that name no schema",
          FormatCount(others)));
    }
    trial.Conclude({kSchemaSizes, {{"tables", as::Count(LookedUpTable(trial.spec()) + 1)}}});
    trial.Conclude(lookups);
    for (const auto& [question, form] : fastest)
      trial.Conclude({kFastestForm, {{"question", question}, {"name", form.second}}});
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    std::vector<std::string> statements;
    for (const MetadataQuery& query : Queries(spec)) statements.push_back(query.sql);
    return statements;
  }

 private:
  std::vector<MetadataQuery> Queries(const CatalogSpec& spec) const {
    std::vector<MetadataQuery> queries = BuiltInQueries(spec);
    queries.insert(queries.end(), user_queries_.begin(), user_queries_.end());
    return queries;
  }

  const Result& MeasureQuery(Trial& trial, const MetadataQuery& query) const {
    std::atomic<uint32_t> rows = 0;
    Phase phase = PhaseFor(query, trial.spec(), rows);
    if (bystander_) AddBystander(trial, phase);
    Result& result = trial.Measure(phase);
    result.summarised = false;
    result.judged_by = &metric::kP50;
    if (!result.error) result.figures.Set(kRowsReturned, rows.load());
    return result;
  }

  // `last_rows` gets the size of each answer.
  Phase PhaseFor(const MetadataQuery& query, const CatalogSpec& spec,
                 std::atomic<uint32_t>& last_rows) const {
    const auto make_step = [query, &last_rows, schema = spec.SchemaName(0),
                            sql = spec.Template(query.sql).For(LookedUpTable(spec))](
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
            .title = "Running " + query.name,
            .lead = {.unit = "lookup", .schedule = {time_}, .make_step = make_step},
            .budget = budget_};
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
          .default_threads = 1,
          .flags = {&kTimePerQueryFlag, &kQueryFlag, &kBudgetFlag, &kBystanderFlag},
          .make = Make<Metadata>,
          .conclude_all = ConcludeLookups};
}

}  // namespace mtbench
