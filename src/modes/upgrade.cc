#include "modes/upgrade.h"

#include <fstream>
#include <iomanip>
#include <sstream>

#include "mtbench/modes/shared_flags.h"
#include "mtbench/server/tool_login.h"

namespace mtbench {
namespace {

// Divides the run of mariadb-upgrade by when it prints its phases.
class ToolStages {
 public:
  // Phase 4/8: Running 'mysql_fix_privilege_tables'
  void Read(const std::string& line, Clock::time_point now) {
    constexpr std::string_view kPhase = "Phase ";
    const size_t slash = line.find('/');
    const size_t colon = line.find(": ");
    if (!line.starts_with(kPhase) || slash > colon || colon == std::string::npos) return;
    EndStage(now);
    stages_.push_back({"tool_phase_" + line.substr(kPhase.size(), slash - kPhase.size()),
                       Printable(line.substr(colon + 2))});
  }

  std::vector<Stage> Finish(Clock::time_point now) {
    EndStage(now);
    return std::move(stages_);
  }

 private:
  void EndStage(Clock::time_point now) {
    if (!stages_.empty()) stages_.back().time = now - last_start_;
    last_start_ = now;
  }

  std::vector<Stage> stages_;
  Clock::time_point last_start_;
};

// These messages are written at any log_error_verbosity, and their codes in any language.
constexpr const char* kInnoDbStarts = "[MY-013576]";
constexpr const char* kInnoDbStarted = "[MY-013577]";
constexpr const char* kServerUpgrade = "[MY-013381]";  // Both "started" and "completed".

struct Moment {
  std::string code;
  Duration time;
};

// 2026-01-31T12:20:51.248489Z 1 [System] [MY-013576] [InnoDB] ...
std::optional<Moment> ReadMoment(const std::string& line) {
  std::istringstream words(line);
  std::tm minute{};
  double seconds = 0;
  if (!(words >> std::get_time(&minute, "%Y-%m-%dT%H:%M:") >> seconds)) return std::nullopt;
  const size_t code = line.find("[MY-");
  if (code == std::string::npos) return std::nullopt;
  return Moment{line.substr(code, line.find(']', code) + 1 - code),
                std::chrono::seconds(timegm(&minute)) + FromSeconds(seconds)};
}

// The vendor's steps for an upgrade in place, in order. Borrows a server with a temporary sandbox.
class InPlaceUpgrade {
 public:
  InPlaceUpgrade(Server& server, ServerProgram newer, SandboxSettings settings)
      : server_(server), newer_(std::move(newer)), settings_(std::move(settings)) {}

  void ShutDown() {
    // A slow one leaves nothing in logs and buffers whose format the new program may not read.
    server_.admin().Execute("SET GLOBAL innodb_fast_shutdown=0");
    if (!server_.sandbox()->Stop())
      throw Failure("the old server's shutdown failed, or made no progress within --timeout");
  }

  pid_t Launch() {
    Sandbox& sandbox = *server_.sandbox();
    sandbox.Reconfigure(settings_);
    sandbox.ReplaceProgram(newer_);
    return sandbox.Launch();
  }

  void AwaitAnswer() {
    server_.sandbox()->AwaitAnswer();
    server_.Reconnect();
  }

  bool needs_tool() const { return newer_.dialect.needs_upgrade_tool(); }
  std::vector<Stage> RunTool() {
    // For the same version it would do nothing, and there would be nothing to rehearse.
    Strings options;
    if (older_ == newer_.dialect) options.emplace_back("force");
    const ToolLogin login(server_.endpoint());
    Command command = login.For(newer_.FindTool(Tool::kUpgrade), newer_.dialect, options);
    command.environment.push_back(server_.sandbox()->TemporaryFolderVariable());
    ToolStages stages;
    RunPatiently(command, "the upgrade tool failed", server_.sandbox()->LimitForTool(),
                 [&](const std::string& line) { stages.Read(line, Clock::now()); });
    return stages.Finish(Clock::now());
  }

 private:
  Server& server_;
  Dialect older_ = server_.dialect();
  ServerProgram newer_;
  SandboxSettings settings_;
};

// One of the steps that the downtime consists of.
struct DowntimePart {
  std::string title;
  const Result* row;
  std::vector<Stage> stages{};
};

constexpr Metric kStageTime{"stage_{}_us", kMicros, kLower, "stage: {}"};

constexpr FindingKind kStages{"stages", "Stages", ""};
constexpr FindingKind kPartOfDowntime{"part", "", "{time:>11}  {title}"};
constexpr FindingKind kStageOfPart{"stage", "", "{time:>15}  {title}"};
constexpr FindingKind kProjectedDowntime{
    "projection", "Projected",
    "{time} for {tables} tables like these, if each adds as much as here (an extrapolation)"};
constexpr FindingKind kDowntime{"downtime", "",
                                "The upgrade of {tables} tables took the server down for {time}."};

Measurement AsOneOperation(const std::vector<DowntimePart>& parts) {
  Measurement all;
  for (const DowntimePart& part : parts) all.Append(part.row->measurement);
  Measurement sum = TimeOnce([] {}, all.elapsed);
  sum.machine = all.machine;
  return sum;
}

void DescribeParts(const std::vector<DowntimePart>& parts, Result& downtime) {
  Finding stages = kStages;
  std::optional<double> peak;
  for (const auto& [title, row, its_stages] : parts) {
    stages.With(kPartOfDowntime("time"_a = row->measurement.elapsed, "title"_a = title));
    for (const Stage& stage : its_stages) {
      downtime.figures.Set(kStageTime, Micros(stage.time), {stage.key, stage.title});
      stages.With(kStageOfPart("time"_a = stage.time, "title"_a = stage.title));
    }
    // The first part is the old server's.
    if (row != parts.front().row) peak = std::max(peak, row->figures.Find(metric::kPeakMemory));
  }
  downtime.Add(stages);
  PeakMemory::ReportPeak(peak, downtime);
}

void ConcludeUpgrade(const Row& row, Conclusions& conclusions) {
  if (!row.Typical(metric::kVerifiedTables)) return;
  conclusions.AddHeadline(row,
                          kDowntime("tables"_a = row.Usual(metric::kVerifiedTables),
                                    "time"_a = row.Usual(metric::kWallTime)),
                          metric::kWallTime);
}

const Flag kUpgradeToFlag("upgrade-to", takes::List(takes::Path("MYSQLD")),
                          "The newer server program");

constexpr FindingKind kUpgraded{"upgraded", "Upgraded", "a copy, from {older} to {newer}"};
constexpr FindingKind kDowntimeCompared{
    "compared", "Compare with",
    "{start} for a plain start of the old server, {empty} for the upgrade of an empty one"};
constexpr auto kOptionsGone = CaveatKind(
    "options_gone", "Settings", "left out, since the new server would not start with them: {names}",
    "take them out of my.cnf first");

constexpr auto kSameVersion =
    WarningKind("same_version", "both programs are {server}, so no data changes its format");

ServerProgram ReadNewerProgram(const Arguments& arguments) {
  const std::optional<fs::path> path = arguments.Find(kUpgradeToFlag);
  if (!path)
    throw UsageError(
        "--mode upgrade needs the newer server as --upgrade-to MYSQLD; --mysqld names the older");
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

  void Check(const CatalogSpec& /*spec*/, const ServerFacts& facts) const override {
    const Dialect& older = facts.server->dialect;
    if (const auto obstacle = older.ObstacleToUpgrade(newer_.dialect))
      throw Refusal("cannot upgrade {} to {}: {}", older.Name(), newer_.dialect.Name(), *obstacle);
    if (newer_.dialect.needs_upgrade_tool()) newer_.FindTool(Tool::kUpgrade);
  }

  void Measure(Trial& trial) const override {
    if (trial.server().dialect() == newer_.dialect)
      trial.recorder().Warn(kSameVersion("server"_a = newer_.dialect.Name()));
    const bool is_alone = !WarnOfOtherSchemas(trial.topology());
    const SandboxSettings original = trial.server().sandbox()->settings();
    const SandboxSettings older = trial.topology().SettingsOfSpare();
    SandboxSettings newer = older;
    const Strings gone = RemoveUnknownOptions(ServerVocabulary::Of(newer_), newer);
    Topology& topology = trial.topology();
    trial.clients().clear();

    trial.recorder().Note("Copying the sandbox");
    const auto [downtime, plain_start] =
        UpgradeCopy(trial, topology.MakeSpare(Topology::SpareData::kCopy, older), newer);
    const Duration empty =
        UpgradeEmpty(trial, topology.MakeSpare(Topology::SpareData::kEmpty, older), newer);
    downtime->Add(kDowntimeCompared("start"_a = plain_start, "empty"_a = empty));
    if (is_alone) ProjectDowntime(empty, trial.spec(), project_to_, *downtime);
    if (!gone.empty()) downtime->Add(kOptionsGone("names"_a = Join(gone, ", ")));
    trial.recorder().Note("Starting the original again");
    topology.Restart(original);
  }

  Strings SampleSql(const CatalogSpec& /*spec*/) const override {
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
    std::optional<Server> server;
    const Result& plain_start =
        TimePart(original, {.name = "plain_start",
                            .title = "Starting the copy with the old program",
                            .work = [&] { server.emplace(std::move(copy)); },
                            .is_profiled = false});
    Topology target(original.topology(), server.value());
    Trial trial(target);
    const std::string older = server->dialect().Name();
    const CatalogContents contents = ReadContents(trial.topology(), "Reading the tables");
    AwaitPurge(trial);

    const std::vector<DowntimePart> parts = TakeSteps(trial, {*server, newer_, settings});
    Result& downtime = trial.topology().Record("downtime", "operation", AsOneOperation(parts));
    downtime.judged_by = &metric::kWallTime;
    downtime.Add(kUpgraded("older"_a = older, "newer"_a = server->dialect().Name()));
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
    std::ifstream log(trial.server().sandbox()->log_file());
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
    Server server(std::move(empty));
    InPlaceUpgrade upgrade(server, newer_, settings);
    const auto take_steps = [&] {
      upgrade.ShutDown();
      upgrade.Launch();
      upgrade.AwaitAnswer();
      if (upgrade.needs_tool()) upgrade.RunTool();
    };
    const Job job{"empty", "Upgrading that, for comparison", take_steps, {}, /*is_profiled=*/false};
    return TimePart(original, job).measurement.elapsed;
  }

  ServerProgram newer_;
  uint64_t project_to_;
};

}  // namespace

std::vector<Stage> StagesOfStart(std::istream& log, Duration whole) {
  std::map<std::string, std::vector<Duration>> times;
  for (std::string line; std::getline(log, line);) {
    if (const auto moment = ReadMoment(line)) times[moment->code].push_back(moment->time);
  }
  const auto& starts = times[kInnoDbStarts];
  const auto& started = times[kInnoDbStarted];
  const auto& upgrade = times[kServerUpgrade];
  if (starts.empty() || started.empty()) return {};

  std::vector<Stage> stages = {{"innodb", "InnoDB starts", started.front() - starts.front()}};
  if (!upgrade.empty()) {
    stages.push_back({"dictionary", "the data dictionary is built or upgraded",
                      upgrade.front() - started.front()});
    stages.push_back({"server", "system tables are upgraded, and others checked",
                      upgrade.back() - upgrade.front()});
  }
  stages.push_back(
      {"rest", "all else, from loading to the first answer", whole - SumOf(stages, &Stage::time)});
  return stages;
}

Strings RemoveUnknownOptions(const ServerVocabulary& newer, SandboxSettings& settings) {
  Strings names;
  const auto judge = [&](const std::string& written) {
    const std::string name = ReplaceAll(ToLower(written), "-", "_");
    if (!name.starts_with("loose_") && !newer.Find(name)) AddOnce(names, name);
  };
  for (const auto& [group, name] : settings.config_lines) {
    if (newer.Reads(group)) judge(name);
  }
  for (const ServerOption& option : settings.options) judge(option.name());

  const auto is_unknown = [&](const ServerOption& option) {
    return !option.name().starts_with("loose_") && !newer.Find(option.name());
  };
  std::erase_if(settings.config_options, is_unknown);
  std::erase_if(settings.options, is_unknown);
  return names;
}

void ProjectDowntime(Duration empty, const CatalogSpec& spec, uint64_t wanted, Result& downtime) {
  if (const auto objection = ObjectionToProjecting(spec, wanted)) return downtime.Add(*objection);
  // Two upgrades of one empty server can differ by a quarter.
  const Duration of_tables = downtime.measurement.elapsed - empty;
  if (of_tables < empty / 2)
    return downtime.Add(NoProjection(
        "the tables added too little to an empty server's downtime to tell it from noise",
        "use more tables"));
  const double seconds = Seconds(empty) + Seconds(of_tables) * Ratio(wanted, spec.tables);
  downtime.figures.Set(kProjectedTables, wanted);
  downtime.figures.Set(kProjectedSeconds, seconds);
  downtime.Add(kProjectedDowntime("time"_a = as::RoughSeconds(seconds), "tables"_a = wanted));
}

Mode UpgradeMode() {
  return {.name = "upgrade",
          .summary = "Time the downtime of an upgrade, on a copy of the sandbox",
          .flags = {&kUpgradeToFlag, &kProjectToFlag},
          .company = Company::kNone,
          .make = Make<Upgrade>,
          .conclude_row = ConcludeUpgrade,
          .scales = &metric::kWallTime};
}

}  // namespace mtbench
