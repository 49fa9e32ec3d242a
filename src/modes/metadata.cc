#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

struct MetadataQuery {
  std::string name;
  std::string sql;  // In the form that SqlTemplate reads.
  uint64_t least_rows = 0;
  uint64_t most_rows = UINT64_MAX;
  std::string question{};  // Queries with the same one are forms of the same lookup.
  bool is_users = false;   // If so, it runs with the looked-up table's schema as the current one.
};

void AddLookups(std::vector<MetadataQuery>& queries, std::string_view size, std::string_view schema,
                std::string_view name) {
  const std::string table = EscapeTemplate(QuoteText(name));
  const std::string pattern =
      ReplaceAll(ReplaceAll(ReplaceAll(table, R"(\\)", R"(\\\\)"), "_", R"(\_)"), "%", R"(\%)");
  const std::string from = "SELECT table_name FROM information_schema.tables WHERE";
  const std::string question = fmt::format("a table in the {} schema", size);
  const auto add = [&](std::string_view form, std::string sql, uint64_t most_rows) {
    queries.push_back({fmt::format("{}-{}", form, size), std::move(sql), 1, most_rows, question});
  };
  add("show-like", fmt::format("SHOW TABLES FROM `{}` LIKE {}", schema, pattern), 1);
  add("like", fmt::format("{} table_schema='{}' AND table_name LIKE {}", from, schema, pattern), 1);
  add("equal", fmt::format("{} table_schema='{}' AND table_name={}", from, schema, table), 1);
  // A catalog with another prefix has the same names.
  add("like-any-schema", fmt::format("{} table_name LIKE {}", from, pattern), UINT64_MAX);
  add("equal-any-schema", fmt::format("{} table_name={}", from, table), UINT64_MAX);
}

// The table that the queries are about: the last of the first schema, which is the largest.
uint64_t LookedUpTable(const CatalogSpec& spec) { return spec.TablesIn(0) - 1; }

// "Huge" lookups are for that table, or for the last of a --huge-schema of so many. "Tiny" ones are
// for the lone table beside the manifest.
std::vector<MetadataQuery> BuiltInQueries(const CatalogSpec& spec,
                                          std::optional<uint64_t> huge_schema = {}) {
  std::vector<MetadataQuery> queries;
  if (huge_schema) {
    AddLookups(queries, "huge", spec.ScratchName(), fmt::format("filler_{}", *huge_schema));
  } else {
    AddLookups(queries, "huge", spec.SchemaName(0), spec.TableName(LookedUpTable(spec)));
  }
  AddLookups(queries, "tiny", spec.prefix, Manifest::kLoneTable);

  const uint64_t in_schema = LookedUpTable(spec) + 1;
  const auto add = [&](const char* name, const std::string& sql, uint64_t least_rows) {
    queries.push_back({name, sql, least_rows});
  };
  const std::string of_schema = " FROM information_schema.tables WHERE table_schema='{schema}'";
  add("static-columns", "SELECT table_name, table_type, engine" + of_schema, in_schema);
  add("size-columns", "SELECT table_name, table_rows, data_length, index_length" + of_schema,
      in_schema);
  add("scrape",
      "SELECT table_name, table_type, engine, version, row_format, table_rows, data_length, "
      "index_length, data_free, auto_increment, create_options" +
          of_schema,
      in_schema);
  queries.push_back({"largest-tables",
                     "SELECT table_schema, table_name FROM information_schema.tables ORDER BY "
                     "data_length + index_length DESC LIMIT 10",
                     10, 10});

  const TableDefinition& looked_up = spec.DefinitionOf(LookedUpTable(spec));
  const uint64_t keys = looked_up.schema.is_series && HasForeignKey(looked_up.table) ? 1 : 0;
  const std::string of_table = "table_schema='{schema}' AND table_name='{table}'";
  const std::string key_columns =
      "SELECT constraint_name, column_name FROM information_schema.key_column_usage WHERE ";
  add("columns",
      "SELECT column_name, column_type FROM information_schema.columns WHERE " + of_table, 1);
  add("keys-by-owner", key_columns + of_table + " AND referenced_table_name IS NOT NULL", keys);
  add("keys-by-referenced",
      key_columns + "referenced_table_schema='{schema}' AND referenced_table_name='{table}'", keys);
  add("triggers",
      "SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema='{schema}' "
      "AND event_object_table='{table}'",
      looked_up.table.trigger.empty() ? 0 : 1);

  return queries;
}

// The statements of a --query file. Throws UsageError unless each only reads.
std::vector<MetadataQuery> ReadUserQueries(const fs::path& file) {
  const std::string text = ReadSqlFile(file, "--query file");
  std::vector<MetadataQuery> queries;
  const Statement all(text);
  for (size_t first = 0, end = 0; first < all.size(); first = end + 1) {
    end = all.Find(first, {";"});
    if (end == first) continue;
    const std::string sql(all.Text(first, end));
    const SqlToken& verb = all[all.VerbPlace(first)];
    if (!verb.IsAny({"SELECT", "SHOW", "WITH", "EXPLAIN", "DESCRIBE", "DESC", "("}) ||
        Statement(sql).Has({"OUTFILE", "DUMPFILE"}))
      throw UsageError("{} holds a statement that starts with {} and may write; keep only queries",
                       file.string(), verb.text);
    queries.push_back(
        {.name = fmt::format("query-{}", queries.size() + 1), .sql = sql, .is_users = true});
  }
  if (queries.empty()) throw UsageError("{} holds no query", file.string());
  return queries;
}

constexpr Metric kRowsReturned{"rows_returned", kCount, kNeither, "rows returned"};

constexpr FindingKind kSqlOfQuery{"sql", "SQL", "{sql}"};
constexpr FindingKind kLookups{"lookups", "Latency", ""};
constexpr FindingKind kFastestForm{"fastest_form", "Fastest", "for {question}: {name}"};
constexpr FindingKind kUseFastestForm{
    "use_fastest_form", "",
    "If your application looks tables up, check how. In the test for {question}, the first of "
    "these forms took {fast}, and the second {slow}.\n{fast_sql}\n{slow_sql}"};
constexpr FindingKind kLookup{
    "lookup", "", "{name:<22} p50 {p50:>8}  max {max:>8}  {runs:>6} runs  {rows:>5} rows"};
constexpr auto kLookupCancelled =
    ProblemKind("lookup_cancelled", "", "{name:<22} {reason}, cancelled");
constexpr auto kLookupFailed = ProblemKind("lookup_failed", "", "{name:<22} failed: {reason}");
constexpr FindingKind kLookupBystander{"bystander", "",
                                       "  bystander max {during} (before: {before})"};

Finding DescribeLookup(const Result& result) {
  if (result.error)
    return (result.figures.Has(metric::kBudget) ? kLookupCancelled : kLookupFailed)(
        "name"_a = result.name.phase, "reason"_a = *result.error);
  const Histogram& latency = result.measurement.latency;
  Finding lookup = kLookup("name"_a = result.name.phase, "p50"_a = latency.Percentile(0.5),
                           "max"_a = latency.max(), "runs"_a = latency.count(),
                           "rows"_a = as::Count(result.figures.Find(kRowsReturned).value()));
  if (const auto during = LongestOfBystander(result, "during"))
    lookup.With(
        kLookupBystander("during"_a = as::Micros(*during),
                         "before"_a = as::Micros(LongestOfBystander(result, "before").value())));
  return lookup.MarkedIf(result.machine_busy());
}

// Collects the queries of one trial, and says how they compare.
class LookupReport {
 public:
  // Gives the row its SQL.
  void Add(const MetadataQuery& query, const std::string& sql, Result& row) {
    row.Add(kSqlOfQuery("sql"_a = sql));
    lines_.push_back(DescribeLookup(row));
    if (!row.error && !query.question.empty())
      forms_[query.question].push_back({row.measurement.latency.Percentile(0.5), query.name, sql});
  }

  void Conclude(Trial& trial) const {
    Finding lookups = kLookups;
    lookups.details = lines_;
    trial.recorder().Conclude(lookups);

    constexpr int kFactorWorthActing = 10;
    bool has_advised = false;
    for (const auto& [question, forms] : forms_) {
      const auto [fast, slow] = std::ranges::minmax(forms, {}, &Form::median);
      trial.recorder().Conclude(kFastestForm("question"_a = question, "name"_a = fast.name));
      if (slow.median < kFactorWorthActing * fast.median || std::exchange(has_advised, true))
        continue;
      trial.recorder().Advise(
          {kUseFastestForm("question"_a = question, "fast"_a = fast.median, "slow"_a = slow.median,
                           "fast_sql"_a = fast.sql, "slow_sql"_a = slow.sql)});
    }
  }

 private:
  struct Form {
    Duration median;
    std::string name;
    std::string sql;
  };

  Findings lines_;
  std::map<std::string, std::vector<Form>> forms_;  // By their question.
};

constexpr FindingKind kSlowestLookup{
    "slowest_lookup", "", "The slowest metadata query that finished was {name}, at {p50}."};
constexpr auto kCancelledLookups =
    ProblemKind("cancelled_lookups", "",
                "These queries took over {budget} in some case, and were cancelled: {names}.");
constexpr auto kFailedLookups =
    ProblemKind("failed_lookups", "", "These queries failed in some case: {names}.");

// A lookup that overran it in any repetition leaves only a lower bound.
std::optional<double> OverrunBudget(const Row* row) {
  for (const Result* result : row->results) {
    if (const auto budget = result->figures.Find(metric::kBudget)) return budget;
  }
  return std::nullopt;
}

double MedianOf(const Row* row) { return row->Typical(metric::kP50).value_or(0); }

std::string NamesOfLookups(const std::vector<const Row*>& rows) {
  Strings names;
  for (const Row* row : rows) AddOnce(names, row->name().phase);
  return Join(names, ", ");
}

// Names the slowest lookup and those that were cancelled, and says how each grows.
void ConcludeLookups(const std::vector<const Row*>& rows, Conclusions& conclusions) {
  if (const Row* slowest = std::ranges::max(rows, {}, MedianOf); slowest->is_measured())
    conclusions.AddHeadline(*slowest, kSlowestLookup("name"_a = slowest->name().phase,
                                                     "p50"_a = as::Micros(MedianOf(slowest))));
  if (const auto cancelled = Filter(rows, OverrunBudget); !cancelled.empty())
    conclusions.AddHeadline(
        *cancelled.front(),
        kCancelledLookups("budget"_a = as::Micros(OverrunBudget(cancelled.front()).value()),
                          "names"_a = NamesOfLookups(cancelled)));
  const auto failed = Filter(rows, [](const Row* row) {
    return !OverrunBudget(row) && row->whole.size() < row->results.size();
  });
  if (!failed.empty())
    conclusions.AddHeadline(*failed.front(), kFailedLookups("names"_a = NamesOfLookups(failed)));
  std::vector<Cost> costs;
  for (const Row* row : rows) {
    const std::optional<double> budget = OverrunBudget(row);
    if (budget || row->is_measured())
      costs.push_back({row->name().phase, row, budget.value_or(MedianOf(row)), budget.has_value()});
  }
  ConcludeScaling(costs, conclusions);
}

const auto kTimePerQueryFlag = kTimeFlag.WithDefault(1s);
const Flag kQueryFlag(
    "query", takes::InputFile(),
    "Your own queries too, in the first schema, with {schema} and {table} for the names");
const Flag kHugeSchemaFlag(
    "huge-schema", takes::Count(1, 20'000),
    "Make a schema of N plain tables for the huge lookups, and drop it afterwards");
const Flag kBudgetFlag("budget", takes::Time(), 10s, "Cancel a query that takes longer");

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
    if (huge_schema_) Extend(needs.privileges, {"CREATE", "DROP"});
    needs.effort = {.time = (kBuiltInQueries + std::ssize(user_queries_)) * time_,
                    .creates = 2 * huge_schema_.value_or(0)};
    return needs;
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return huge_schema_ ? Labels{{"huge-schema", std::to_string(*huge_schema_)}} : Labels{};
  }

  void Check(const CatalogSpec& /*spec*/, const ServerFacts& facts) const override {
    if (budget_ + 3s > facts.timeout)
      throw Refusal(
          "--timeout would end the run before --budget ends a query; make it at least 3 s longer");
  }

  void Prepare(Trial& trial) const override {
    // The lookups go by what the first schema holds, and a lookup that finds less is no error.
    const CatalogSpec& spec = trial.spec();
    if (trial.catalog().trusts_mark() &&
        ListSchema(trial.server().admin(), spec, 0, Listing::kNames).own_tables.size() !=
            spec.TablesIn(0))
      trial.catalog().Forget();
    BuildCatalog(trial);
    ProvideLoneTable(trial.catalog());
  }

  void Measure(Trial& trial) const override {
    if (const uint64_t others = CountOtherSchemas(trial.server().admin(), trial.spec()); others > 0)
      trial.recorder().Warn(kStrangers("schemas"_a = others));
    if (!huge_schema_) return MeasureAll(trial);
    InScratchSchema(trial.catalog(), Login::kAdmin, [&](const ScratchSchema& scratch) {
      Phase filling = EachTable(
          trial, "Making the huge schema", IndexSet::FirstOf(*huge_schema_),
          "CREATE TABLE " + scratch.schema + ".filler_{value} (id INT PRIMARY KEY)", Send);
      filling.fills_disk = true;
      trial.Prepare(AsAdmin(filling));
      MeasureAll(trial);
    });
  }

  Strings SampleSql(const CatalogSpec& spec) const override {
    return Map(Queries(spec), &MetadataQuery::sql);
  }

 private:
  std::vector<MetadataQuery> Queries(const CatalogSpec& spec) const {
    std::vector<MetadataQuery> queries = BuiltInQueries(spec, huge_schema_);
    Extend(queries, user_queries_);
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
    trial.recorder().Conclude(kSchemaSizes("tables"_a = huge));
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
      .in_checkup = {{kTimeFlag, 300ms}, {kBudgetFlag, 2s}, {kHugeSchemaFlag, 2000}},
      .make = Make<Metadata>,
      .conclude_all = ConcludeLookups};
}

}  // namespace mtbench
