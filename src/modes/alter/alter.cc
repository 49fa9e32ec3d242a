#include "modes/all_modes.h"
#include "modes/alter/user_change.h"
#include "modes/shared_flags.h"

namespace mtbench {
namespace {

enum class Change { kAddColumn, kAddIndex };
constexpr Choices<Change, 2> kChanges{{"add-column", "add-index"}};

const auto kAlterFlag = Flag("alter", takes::OneOf("CHANGE", kChanges), "add-column or add-index")
                            .WithDefault(Change::kAddColumn)
                            .AsList();
const auto kAlterSqlFlag =
    Flag("alter-sql", takes::Text("SQL"),
         "Your own change: \"ALTER TABLE {schema}.{table} ...\", or just what follows that")
        .Once();
const auto kProjectToFlag =
    Flag("project-to", takes::Count(1, kMostTables), "Project the time for a catalog of this size")
        .WithDefault(1'000'000);

constexpr Metric kProjectedTables{"projected_tables", Unit::kCount, Better::kNeither,
                                  "tables of the projection"};
constexpr Metric kProjectedSeconds{"projected_seconds", Unit::kSeconds, Better::kLower,
                                   "projected time"};

constexpr FindingKind kProjection{
    "projection", "Projected",
    "{time} for {tables} tables like these, if the rate held (an extrapolation)"};
constexpr FindingKind kAlterPace{
    "alter_pace", "",
    "{operations} tables were altered at {rate} a second; 1 in 100 took over {p99}."};

constexpr std::string_view kAlterTable = "ALTER TABLE {schema}.{table} ";

class Alter : public Workload {
 public:
  explicit Alter(const Arguments& arguments)
      : options_(ReadWalkOptions(arguments)),
        change_(arguments.Get(kAlterFlag)),
        project_to_(arguments.Get(kProjectToFlag)) {
    if (arguments.Has(kAlterFlag) && arguments.Has(kAlterSqlFlag))
      throw UsageError("give --alter or --alter-sql, not both");
    if (const auto sql = arguments.Find(kAlterSqlFlag)) user_change_ = ReadUserChange(*sql);
  }

  Needs needs() const override {
    return {.privileges = {"ALTER", "CREATE", "INSERT"},
            .writes = true,
            .lasting_change = user_change_};
  }

  void Furnish(Trial& trial) const override {
    BuildCatalog(trial);
    trial.catalog().ChooseLayout(trial.spec(), trial.node().globals());
    for (const char* undo : {"DROP INDEX mtbench_added", "DROP COLUMN mtbench_added"}) {
      trial.Prepare(EachTable(trial, "Undoing earlier changes",
                              IndexSet::FirstOf(trial.spec().tables),
                              std::string(kAlterTable) + undo, SendUnless(ErrorKind::kMissing)));
    }
  }

  void Run(Trial& trial) const override {
    Phase phase = EachTable(trial, "Altering tables", IndexSet::FirstOf(trial.spec().tables),
                            Sql(trial.spec()), Send);
    phase.fills_disk = true;
    ObserveAsUsual(trial, phase, options_);
    Result& result = trial.Measure(phase);

    const double seconds = Ratio(project_to_, result.measurement.PerSecond());
    result.figures.Set(kProjectedTables, project_to_);
    result.figures.Set(kProjectedSeconds, seconds);
    result.findings.push_back(
        {kProjection, {{"time", as::RoughSeconds(seconds)}, {"tables", as::Count(project_to_)}}});
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& /*dialect*/) const override {
    return {Sql(spec)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"alter", user_change_ ? "custom" : kChanges.Name(change_)}};
  }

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
          .flags = {&kAlterFlag, &kAlterSqlFlag, &kProjectToFlag, &kBystanderFlag},
          .make = Make<Alter>,
          .conclude_row = [](const Row& row, Conclusions& conclusions) {
            conclusions.AddPace(row, kAlterPace);
          }};
}

}  // namespace mtbench
