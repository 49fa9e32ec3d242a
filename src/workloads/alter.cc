#include <algorithm>

#include "mtbench/catalog/sql_tokens.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/mode.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

constexpr Flag kAlterFlag{"alter", Flag::Kind::kList, "CHANGE,...",
                          "add-column or add-index (add-column)"};
constexpr Flag kAlterSqlFlag{
    "alter-sql", Flag::Kind::kInput, "SQL",
    "Your own change: \"ALTER TABLE {schema}.{table} ...\", or just what follows that"};
constexpr Flag kProjectToFlag{"project-to", Flag::Kind::kValue, "N",
                              "Project the time for a catalog of this size (1M)"};

enum class Change { kAddColumn, kAddIndex };
constexpr Choices<Change, 2> kChanges{{"add-column", "add-index"}};

constexpr std::string_view kAlterTable = "ALTER TABLE {schema}.{table} ";

// The user's change without its ALTER TABLE. It may reach no table but the one that it is sent for,
// and must leave that where the manifest says it is.
std::string ReadUserChange(const std::string& sql) {
  const std::string named =
      ReplaceAll(ReplaceAll(ReplaceAll(sql, "`{schema}`", "{schema}"), "`{table}`", "{table}"),
                 "{schema}.{table}", "{table}");
  std::vector<SqlToken> tokens = TokenizeSql(named);
  if (!tokens.empty() && tokens.back().Is(";")) tokens.pop_back();
  if (tokens.size() >= 2 && tokens[0].Is("ALTER") && tokens[1].Is("TABLE")) {
    if (tokens.size() < 5 || JoinTokens({tokens.begin() + 2, tokens.begin() + 5}) != "{table}") {
      throw UsageError("--alter-sql must name its table as {{schema}}.{{table}}");
    }
    tokens.erase(tokens.begin(), tokens.begin() + 5);
  }
  if (tokens.empty()) throw UsageError("--alter-sql holds no change");
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool renames_table =
        tokens[i].Is("RENAME") &&
        (i + 1 == tokens.size() || !tokens[i + 1].IsAny({"COLUMN", "INDEX", "KEY"}));
    if (renames_table || tokens[i].IsAny({";", "TABLE", "TABLESPACE", "REFERENCES", "ENGINE",
                                          "UNION", "CONNECTION", "DIRECTORY"})) {
      throw UsageError(
          "--alter-sql may not use {}: the table must stay what and where the manifest says, and "
          "touch no other",
          tokens[i].text);
    }
  }
  return JoinTokens(tokens);
}

class Alter : public Workload {
 public:
  explicit Alter(const Arguments& arguments)
      : options_(arguments),
        change_(arguments.Choice(kAlterFlag, kChanges).value_or(Change::kAddColumn)),
        project_to_(arguments.Count(kProjectToFlag, 1, kMostTables).value_or(1'000'000)) {
    if (arguments.Has(kAlterFlag) && arguments.Has(kAlterSqlFlag))
      throw UsageError("give --alter or --alter-sql, not both");
    if (const auto sql = arguments.Text(kAlterSqlFlag)) user_change_ = ReadUserChange(*sql);
  }

  void Run(Bench& bench) const override {
    const IndexSet all = IndexSet::FirstOf(bench.spec().tables);
    BuildCatalog(bench);
    bench.catalog().ChooseLayout(bench.spec(), bench.globals());
    for (const char* undo : {"DROP INDEX mtbench_added", "DROP COLUMN mtbench_added"}) {
      bench.Prepare(EachTable(bench, "Undoing earlier changes", all,
                              std::string(kAlterTable) + undo, SendUnless(ErrorKind::kMissing)));
    }

    Phase phase = EachTable(bench, "Altering tables", all, Sql(bench.spec()), Send);
    phase.fills_disk = true;
    ObserveAsUsual(bench, phase, options_);
    Result& result = bench.Measure(phase);
    const double seconds = Ratio(project_to_, result.measurement.PerSecond());
    result.counters["projected_tables"] = static_cast<double>(project_to_);
    result.counters["projected_seconds"] = seconds;
    result.findings.push_back(
        {"Projected",
         fmt::format("{} for {} tables like these, if the rate held (an extrapolation)",
                     FormatRoughSeconds(seconds), FormatCount(project_to_))});
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& /*dialect*/) const override {
    return {Sql(spec)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"alter", user_change_ ? "custom" : kChanges.Name(change_)}};
  }

  Needs needs() const override { return {.privileges = {"ALTER", "CREATE", "INSERT"}}; }

 private:
  std::string Sql(const CatalogSpec& spec) const {
    const std::string built_in =
        change_ == Change::kAddColumn
            ? "ADD COLUMN mtbench_added INT"
            : fmt::format("ADD INDEX mtbench_added ({})", RowSqlOf(spec.shape).column);
    return std::string(kAlterTable) + user_change_.value_or(built_in);
  }

  WalkOptions options_;
  Change change_;
  uint64_t project_to_;
  std::optional<std::string> user_change_;
};

}  // namespace

Mode AlterMode() {
  return {.name = "alter",
          .summary = "Make one schema change in every table, as a migration does",
          .catalog_use = CatalogUse::kUses,
          .flags = {&kAlterFlag, &kAlterSqlFlag, &kProjectToFlag, &kBystanderFlag},
          .make = Make<Alter>};
}

}  // namespace mtbench
