#include <atomic>
#include <mutex>

#include "modes/all_modes.h"
#include "modes/metadata/conclusions.h"
#include "modes/metadata/lookup_report.h"
#include "mtbench/catalog/rehearsal.h"
#include "mtbench/modes/shared_flags.h"
#include "mtbench/steps/impact.h"
#include "mtbench/steps/table_by_table.h"

namespace mtbench {
namespace {

const auto kTimePerQueryFlag = kTimeFlag.WithDefault(std::chrono::seconds(1));
const auto kQueryFlag =
    Flag("query", takes::Path("FILE"),
         "Your own queries too, in the first schema, with {schema} and {table} for the names")
        .AsInput()
        .Once();
const auto kHugeSchemaFlag =
    Flag("huge-schema", takes::Count(1, 20'000),
         "Make a schema of N plain tables for the huge lookups, and drop it afterwards");
const auto kBudgetFlag = Flag("budget", takes::Time(), "Cancel a query that takes longer")
                             .WithDefault(std::chrono::seconds(10));

constexpr FindingKind kSchemaSizes{"schemas", "Schemas",
                                   "the huge one has {tables} tables, the tiny one a few"};

constexpr auto kStrangers = WarningKind("other_tables",
                                        "the server holds {schemas} other schema(s), whose tables "
                                        "slow the queries that name no schema");

// What the workers of one query have seen.
struct LookupOutcome {
  StepResult Fail(const std::string& reason) {
    const std::scoped_lock lock(mutex);
    failure = reason;
    return kFinished;
  }

  std::atomic<uint32_t> rows = 0;  // Of the last answer.
  std::mutex mutex;
  std::optional<std::string> failure;
};

// A built-in query can fail because of a stranger's table, which is no reason to skip the others.
StepResult LookUp(Client& client, const MetadataQuery& query, const std::string& sql,
                  LookupOutcome& outcome) {
  try {
    const uint32_t rows = client.Run(sql);
    outcome.rows.store(rows, std::memory_order_relaxed);
    if (rows >= query.least_rows && rows <= query.most_rows) return kOneOperation;
    return outcome.Fail(
        fmt::format("got {} rows where the catalog has {}", rows, query.least_rows));
  } catch (const ServerError& error) {
    if (query.is_users || error.is_fatal()) throw;
    return outcome.Fail(fmt::format("error {}: {}", error.code(), error.message()));
  }
}

class Metadata : public OneTrial {
 public:
  explicit Metadata(const Arguments& arguments)
      : time_(arguments.Get(kTimePerQueryFlag)),
        budget_(arguments.Get(kBudgetFlag)),
        huge_schema_(arguments.Find(kHugeSchemaFlag)),
        bystander_(arguments.IsOn(kBystanderFlag)) {
    if (const auto file = arguments.Find(kQueryFlag)) user_queries_ = ReadUserQueries(*file);
  }

  Needs needs() const override {
    constexpr int kBuiltInQueries = 18;
    Needs needs{.privileges = {"SELECT"}, .users_sql = !user_queries_.empty(), .trusts_mark = true};
    if (huge_schema_) needs.privileges.insert(needs.privileges.end(), {"CREATE", "DROP"});
    needs.effort = {.time = (kBuiltInQueries + std::ssize(user_queries_)) * time_,
                    .creates = 2 * huge_schema_.value_or(0)};
    return needs;
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return huge_schema_ ? Labels{{"huge-schema", std::to_string(*huge_schema_)}} : Labels{};
  }

  void Check(const CatalogSpec& /*spec*/, const Prospect& prospect) const override {
    if (budget_ + std::chrono::seconds(3) > prospect.timeout) {
      throw Refusal(
          "--timeout would end the run before --budget ends a query; make it at least 3 s longer");
    }
  }

  void Prepare(Trial& trial) const override {
    // The lookups go by what the first schema holds, and a lookup that finds less is no error.
    const CatalogSpec& spec = trial.spec();
    if (trial.catalog().trusts_mark() &&
        ListSchema(trial.node().admin(), spec, 0, Listing::kNames).own_tables.size() !=
            spec.TablesIn(0))
      trial.catalog().Forget();
    BuildCatalog(trial);
    ProvideLoneTable(trial.catalog());
  }

  void Measure(Trial& trial) const override {
    if (const uint64_t others = CountOtherSchemas(trial.node().admin(), trial.spec()); others > 0) {
      trial.recorder().Warn({kStrangers, {{"schemas", as::Count(others)}}});
    }
    if (!huge_schema_) return MeasureAll(trial);
    InScratchSchema(trial.catalog(), Login::kAdmin, [&](const Workbench& /*bench*/) {
      Phase filling = EachTable(trial, "Making the huge schema", IndexSet::FirstOf(*huge_schema_),
                                CreateHugeSchemaTableSql(trial.spec()), Send);
      filling.fills_disk = true;
      trial.Prepare(AsAdmin(filling));
      MeasureAll(trial);
    });
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    std::vector<std::string> statements;
    for (const MetadataQuery& query : Queries(spec)) statements.push_back(query.sql);
    return statements;
  }

 private:
  std::vector<MetadataQuery> Queries(const CatalogSpec& spec) const {
    std::vector<MetadataQuery> queries = BuiltInQueries(spec, huge_schema_);
    queries.insert(queries.end(), user_queries_.begin(), user_queries_.end());
    return queries;
  }

  void MeasureAll(Trial& trial) const {
    const CatalogSpec& spec = trial.spec();
    LookupReport report;
    for (const MetadataQuery& query : Queries(spec)) {
      const std::string sql = spec.Template(query.sql).For(LookedUpTable(spec));
      report.Add(query, sql, MeasureQuery(trial, query, sql));
    }
    const uint64_t huge = huge_schema_.value_or(LookedUpTable(spec) + 1);
    trial.recorder().Conclude({kSchemaSizes, {{"tables", as::Count(huge)}}});
    report.Conclude(trial);
  }

  Result& MeasureQuery(Trial& trial, const MetadataQuery& query, const std::string& sql) const {
    LookupOutcome outcome;
    Phase phase = PhaseFor(query, sql, trial.spec().SchemaName(0), outcome);
    if (bystander_) AddBystander(trial, phase);
    Result& result = trial.Measure(phase);
    result.summarised = false;
    result.judged_by = &metric::kP50;
    if (outcome.failure) result.error = outcome.failure;
    if (!result.error) result.figures.Set(kRowsReturned, outcome.rows.load());
    return result;
  }

  Phase PhaseFor(const MetadataQuery& query, const std::string& sql, const std::string& schema,
                 LookupOutcome& outcome) const {
    const auto make_step = [query, sql, schema, &outcome](Client& client,
                                                          size_t /*worker*/) -> Step {
      // A query can still write through a function or a WITH; the server knows best.
      client.connection().Execute("SET SESSION TRANSACTION READ ONLY");
      if (query.is_users) client.connection().Execute("USE " + schema);
      return [query, sql, &client, &outcome] { return LookUp(client, query, sql, outcome); };
    };
    return {.name = query.name,
            .title = "Running " + query.name,
            .lead = {.unit = "lookup",
                     .schedule = {time_},
                     .make_step = make_step,
                     .login = query.is_users ? Login::kTenant : Login::kAdmin},
            .budget = budget_};
  }

  Duration time_;
  Duration budget_;
  std::optional<uint64_t> huge_schema_;
  bool bystander_;
  std::vector<MetadataQuery> user_queries_;
};

}  // namespace

Mode MetadataMode() {
  return {
      .name = "metadata",
      .summary = "Time SHOW and information_schema lookups, and how they grow",
      .default_threads = 1,
      .flags = {&kTimePerQueryFlag, &kQueryFlag, &kHugeSchemaFlag, &kBudgetFlag, &kBystanderFlag},
      .in_checkup = {{kTimeFlag, std::chrono::milliseconds(300)},
                     {kBudgetFlag, std::chrono::seconds(2)},
                     {kHugeSchemaFlag, 2000}},
      .make = Make<Metadata>,
      .conclude_all = ConcludeLookups};
}

}  // namespace mtbench
