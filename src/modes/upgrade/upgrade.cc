#include <fstream>

#include "modes/all_modes.h"
#include "modes/projection.h"
#include "modes/upgrade/downtime.h"
#include "modes/upgrade/in_place.h"
#include "mtbench/steps/removing.h"
#include "mtbench/trial/verifying.h"

namespace mtbench {
namespace {

const auto kUpgradeToFlag =
    Flag("upgrade-to", takes::Path("MYSQLD"), "The newer server program").AsList();

constexpr FindingKind kUpgraded{"upgraded", "Upgraded", "a copy, from {older} to {newer}"};
constexpr FindingKind kDowntimeCompared{
    "compared", "Compare with",
    "{start} for a plain start of the old server, {empty} for the upgrade of an empty one"};
constexpr FindingKind kOptionsGone{
    "options_gone", "Settings", "left out, since the new server would not start with them: {names}",
    Severity::kCaveat, "take them out of my.cnf first"};

constexpr auto kSameVersion =
    WarningKind("same_version", "both programs are {server}, so no data changes its format");

ServerProgram ReadNewerProgram(const Arguments& arguments) {
  const std::optional<fs::path> path = arguments.Find(kUpgradeToFlag);
  if (!path) {
    throw UsageError(
        "--mode upgrade needs the newer server as --upgrade-to MYSQLD; --mysqld names the older");
  }
  return ServerProgram::Find(ResolveServerProgram(*path, kUpgradeToFlag.name));
}

class Upgrade : public OneTrial {
 public:
  explicit Upgrade(const Arguments& arguments)
      : newer_(ReadNewerProgram(arguments)), project_to_(arguments.Get(kProjectToFlag)) {}

  Needs needs() const override {
    return {.restarts = true, .second_server = true, .effort = {.per_table = 0.6, .starts = 5}};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"upgrade-to", ReplaceAll(newer_.dialect.Name(), " ", "-")}};
  }

  void Check(const CatalogSpec& /*spec*/, const Prospect& prospect) const override {
    const Dialect& older = prospect.server->dialect;
    if (const auto obstacle = older.ObstacleToUpgrade(newer_.dialect))
      throw Refusal("cannot upgrade {} to {}: {}", older.Name(), newer_.dialect.Name(), *obstacle);
    if (newer_.dialect.needs_upgrade_tool()) newer_.FindTool(Tool::kUpgrade);
  }

  void Measure(Trial& trial) const override {
    if (trial.node().dialect() == newer_.dialect)
      trial.recorder().Warn({kSameVersion, {{"server", newer_.dialect.Name()}}});
    const bool is_alone = !WarnOfOtherSchemas(trial.topology());
    const SandboxSettings original = trial.node().sandbox()->settings();
    const SandboxSettings older = trial.topology().SettingsOfSpare();
    SandboxSettings newer = older;
    const std::vector<std::string> gone = RemoveUnknownOptions(ServerVocabulary::Of(newer_), newer);
    Topology& topology = trial.topology();
    trial.clients().clear();

    trial.recorder().Note("Copying the sandbox");
    const auto [downtime, plain_start] =
        UpgradeCopy(trial, topology.MakeSpare(Topology::SpareData::kCopy, older), newer);
    const Duration empty =
        UpgradeEmpty(trial, topology.MakeSpare(Topology::SpareData::kEmpty, older), newer);
    downtime->findings.push_back(
        {kDowntimeCompared, {{"start", as::Time(plain_start)}, {"empty", as::Time(empty)}}});
    if (is_alone) ProjectDowntime(empty, trial.spec(), project_to_, *downtime);
    if (!gone.empty()) downtime->findings.push_back({kOptionsGone, {{"names", Join(gone, ", ")}}});
    trial.recorder().Note("Starting the original again");
    topology.Restart(original);
  }

  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const ServerInfo& /*server*/) const override {
    return {"SET GLOBAL innodb_fast_shutdown=0"};
  }

 private:
  // Only the downtime is summarised, and any part that has a profile to show.
  static Result& TimePart(Trial& trial, const Job& job) {
    Result& row = trial.Time(job);
    row.summarised = !row.profiles.empty();
    return row;
  }

  // Gives the row of the downtime, and the time of a plain start.
  std::pair<Result*, Duration> UpgradeCopy(Trial& original, std::unique_ptr<Sandbox> copy,
                                           const SandboxSettings& settings) const {
    std::optional<Node> node;
    const Result& plain_start =
        TimePart(original, {.name = "plain_start",
                            .title = "Starting the copy with the old program",
                            .work = [&] { node.emplace(std::move(copy)); },
                            .is_profiled = false});
    Topology target(original.topology(), node.value());
    Trial trial(target);
    const std::string older = node->dialect().Name();
    const CatalogContents contents = ReadContents(trial.topology(), "Reading the tables");
    AwaitPurge(trial);

    const std::vector<DowntimePart> parts = TakeSteps(trial, {*node, newer_, settings});
    Result& downtime = trial.topology().Record("downtime", "operation", SumOf(parts));
    downtime.judged_by = &metric::kWallTime;
    downtime.findings.push_back({kUpgraded, {{"older", older}, {"newer", node->dialect().Name()}}});
    DescribeParts(parts, downtime);
    VerifyTimedCopy(target, contents, "the upgraded copy", downtime);
    return {&downtime, plain_start.measurement.elapsed};
  }

  static std::vector<DowntimePart> TakeSteps(Trial& trial, InPlaceUpgrade upgrade) {
    trial.clients().clear();
    const Result& shutdown = TimePart(trial, {.name = "shutdown",
                                              .title = "Shutting the old server down",
                                              .work = [&] { upgrade.ShutDown(); },
                                              .is_profiled = false});
    const Result& start = TimePart(trial, {.name = "start",
                                           .title = "Starting the new server",
                                           .work = [&] { upgrade.AwaitAnswer(); },
                                           .launch = [&] { return upgrade.Launch(); }});
    std::ifstream log(trial.node().sandbox()->log_file());
    std::vector<DowntimePart> parts = {{"slow shutdown of the old server", &shutdown},
                                       {"start of the new server, to its first answer", &start,
                                        StagesOfStart(log, start.measurement.elapsed)}};
    if (!upgrade.needs_tool()) return parts;

    std::vector<Stage> stages;
    const Result& tool =
        TimePart(trial, {.name = "tool", .title = "Running the upgrade tool", .work = [&] {
                           stages = upgrade.RunTool();
                         }});
    parts.push_back({"upgrade tool", &tool, stages});
    return parts;
  }

  // What an upgrade costs whatever the catalog.
  Duration UpgradeEmpty(Trial& original, std::unique_ptr<Sandbox> empty,
                        const SandboxSettings& settings) const {
    Node node(std::move(empty));
    InPlaceUpgrade upgrade(node, newer_, settings);
    const auto take_steps = [&] {
      upgrade.ShutDown();
      upgrade.Launch();
      upgrade.AwaitAnswer();
      if (upgrade.needs_tool()) upgrade.RunTool();
    };
    return TimePart(original, {.name = "empty",
                               .title = "Upgrading that, for comparison",
                               .work = take_steps,
                               .is_profiled = false})
        .measurement.elapsed;
  }

  ServerProgram newer_;
  uint64_t project_to_;
};

}  // namespace

Mode UpgradeMode() {
  return {.name = "upgrade",
          .summary = "Time the downtime of an upgrade, on a copy of the sandbox",
          .flags = {&kUpgradeToFlag, &kProjectToFlag},
          .company = Company::kNone,
          .make = Make<Upgrade>,
          .conclude_all = ConcludeUpgrades};
}

}  // namespace mtbench
