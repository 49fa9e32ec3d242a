#include "modes/upgrade/upgrade.h"

#include <fstream>
#include <iomanip>
#include <sstream>

#include "modes/upgrade/breakage.h"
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
    try {
      server_.sandbox()->AwaitAnswer();
    } catch (const Failure& failure) {
      throw Failure("in the upgrade to {}, {}", newer_.dialect.Name(), failure.what());
    }
    server_.Reconnect();
  }

  void TakeAllSteps() {
    ShutDown();
    Launch();
    AwaitAnswer();
    if (needs_tool()) RunTool();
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

constexpr Metric kProjectedTenants{"projected_tenants", kCount, kNeither,
                                   "tenants of the projection"};
constexpr Metric kProjectedMemory{"projected_rss_bytes", kBytes, kLower, "projected memory"};

constexpr FindingKind kStages{"stages", "Stages", ""};
constexpr FindingKind kPartOfDowntime{"part", "", "{time:>11}  {title}"};
constexpr FindingKind kStageOfPart{"stage", "", "{time:>15}  {title}"};
constexpr FindingKind kProjectedDowntime{
    "projection", "Projected",
    "{time} for {tables} tables[ ({tenants} tenants)] like these, if each adds as much as here (an "
    "extrapolation)"};
constexpr FindingKind kMemoryProjected{
    "memory_projection", "Projected",
    "{memory} of memory for {tables} tables[ ({tenants} tenants)] like these, if each adds as much "
    "as here (an extrapolation); less, once the server's caches are full"};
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

UpgradeMemory MemoryOf(Server& upgraded) {
  const auto number = [](uint64_t bytes) { return static_cast<double>(bytes); };
  return {number(upgraded.local().PeakResidentBytes().value_or(0)),
          number(ReadGlobalStatus(upgraded.admin())["Innodb_buffer_pool_bytes_data"]),
          number(upgraded.info().settings["innodb_buffer_pool_size"])};
}

// Gives a row the size that its projections are for, and adds one of them.
void AddProjection(const CatalogSpec& spec, uint64_t tables, Finding projection, Result& downtime) {
  std::optional<double> tenants;
  if (spec.counts_tenants()) tenants = std::floor(Ratio(tables, spec.tables_per_schema()));
  downtime.figures.Set(kProjectedTables, tables);
  downtime.figures.Set(kProjectedTenants, tenants);
  Extend(projection.facts, {"tables"_a = tables, "tenants"_a = IfKnown(tenants, as::Count, "")});
  downtime.Add(std::move(projection));
}

void ConcludeUpgrade(const Row& row, Conclusions& conclusions) {
  ConcludeBreakage(row, conclusions);
  if (!row.Typical(metric::kVerifiedTables)) return;
  conclusions.AddHeadline(row,
                          kDowntime("tables"_a = row.Usual(metric::kVerifiedTables),
                                    "time"_a = row.Usual(metric::kWallTime)),
                          metric::kWallTime);
}

const Flag kUpgradeToFlag("upgrade-to", takes::List(takes::Path("MYSQLD")),
                          "The newer server program");

const auto kUpgradeWorkloadFlag = [] {
  auto flag = kWorkloadFlag;
  flag.help = "Your transactions, or a slow or general log, to run on both versions";
  return flag;
}();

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
      : newer_(ReadNewerProgram(arguments)),
        project_to_(arguments.Get(kProjectToFlag)),
        workload_(arguments.AttachedTo<Workload>(kWorkloadFlag)),
        statements_(workload_.is_users() ? PartFor(workload_, {}) : nullptr) {}

  Needs needs() const override {
    Needs needs{.restarts = true, .second_server = true, .effort = {.per_table = 0.6, .starts = 5}};
    if (statements_) needs.Add(statements_->needs());
    needs.effect = Effect::kNone;  // They run on copies.
    return needs;
  }

  Strings Omissions() const override { return statements_ ? statements_->Omissions() : Strings(); }
  void Rehearse(const CatalogSpec& spec, Catalog& catalog,
                const RehearsalTerms& terms) const override {
    if (statements_) statements_->Rehearse(spec, catalog, terms);
  }
  void Prepare(Trial& trial) const override {
    Strategy::Prepare(trial);
    if (statements_) statements_->Prepare(trial);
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
    const auto comparison =
        statements_ ? std::make_unique<StatementComparison>(trial, workload_) : nullptr;
    trial.clients().clear();

    trial.recorder().Note("Copying the sandbox");
    const auto [downtime, plain_start, memory] = UpgradeCopy(trial, older, newer, comparison.get());
    const auto [empty, memory_when_empty] =
        UpgradeEmpty(trial, topology.MakeSpare(Topology::SpareData::kEmpty, older), newer);
    downtime->Add(kDowntimeCompared("start"_a = plain_start, "empty"_a = empty));
    if (is_alone) Project(trial.spec(), empty, memory_when_empty, memory, *downtime);
    if (!gone.empty()) downtime->Add(kOptionsGone("names"_a = Join(gone, ", ")));
    trial.recorder().Note("Starting the original again");
    topology.Restart(original);
  }

  Strings SampleSql(const CatalogSpec& /*spec*/) const override {
    return {"SET GLOBAL innodb_fast_shutdown=0"};
  }

 private:
  struct Upgraded {
    Result* downtime;
    Duration plain_start;
    UpgradeMemory memory;
  };

  // Only the downtime is summarised, and any part that has a profile to show.
  static Result& TimePart(Trial& trial, const Job& job) {
    Result& row = trial.Time(job);
    row.summarised = !row.profiles.empty();
    return row;
  }

  Upgraded UpgradeCopy(Trial& original, const SandboxSettings& old_settings,
                       const SandboxSettings& settings, StatementComparison* comparison) const {
    const auto make_copy = [&] {
      return original.topology().MakeSpare(Topology::SpareData::kCopy, old_settings);
    };
    std::unique_ptr<Sandbox> copy = make_copy();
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
    const LockedOutAccounts locked_out = FindLockedOutAccounts(server->admin());
    AwaitPurge(trial);

    const std::vector<DowntimePart> parts = TakeSteps(trial, {*server, newer_, settings});
    const UpgradeMemory memory = MemoryOf(*server);
    Result& downtime = trial.topology().Record("downtime", "operation", AsOneOperation(parts));
    downtime.judged_by = &metric::kWallTime;
    downtime.Add(kUpgraded("older"_a = older, "newer"_a = server->dialect().Name()));
    DescribeParts(parts, downtime);
    ReportLockedOutAccounts(locked_out, *server, downtime);

    // Where the copy has lost something, the statements show what that would cost.
    std::exception_ptr loss;
    try {
      VerifyTimedCopy(target, contents, "the upgraded copy", downtime);
    } catch (const Failure&) {
      loss = std::current_exception();
    }
    if (comparison != nullptr) {
      Server unchanged(make_copy());
      // MySQL's plans depend on what is in the buffer pool, so both must have read the same.
      Topology beside(target, unchanged);
      ReadContents(beside, "Reading the tables with the old program");
      ReportStatements(*comparison, workload_.log != nullptr, unchanged, trial);
    }
    if (loss) std::rethrow_exception(loss);
    TrySignUps(trial, downtime);
    return {&downtime, plain_start.measurement.elapsed, memory};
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
  std::pair<Duration, UpgradeMemory> UpgradeEmpty(Trial& original, std::unique_ptr<Sandbox> empty,
                                                  const SandboxSettings& settings) const {
    Server server(std::move(empty));
    InPlaceUpgrade upgrade(server, newer_, settings);
    const Result& row = TimePart(original, {.name = "empty",
                                            .title = "Upgrading that, for comparison",
                                            .work = [&] { upgrade.TakeAllSteps(); },
                                            .is_profiled = false});
    return {row.measurement.elapsed, MemoryOf(server)};
  }

  void Project(const CatalogSpec& spec, Duration time_when_empty, const UpgradeMemory& when_empty,
               const UpgradeMemory& memory, Result& downtime) const {
    ProjectDowntime(time_when_empty, spec, project_to_, downtime);
    const auto bytes = ProjectMemory(when_empty, memory, Ratio(project_to_, spec.tables));
    if (!bytes || ObjectionToProjecting(spec, project_to_)) return;
    downtime.figures.Set(kProjectedMemory, bytes);
    AddProjection(spec, project_to_, kMemoryProjected("memory"_a = as::RoughBytes(*bytes)),
                  downtime);
  }

  ServerProgram newer_;
  uint64_t project_to_;
  Workload workload_;
  std::shared_ptr<const Sendable> statements_;  // Null without a workload.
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
  downtime.figures.Set(kProjectedSeconds, seconds);
  AddProjection(spec, wanted, kProjectedDowntime("time"_a = as::RoughSeconds(seconds)), downtime);
}

std::optional<double> ProjectMemory(const UpgradeMemory& empty, const UpgradeMemory& full,
                                    double factor) {
  if (full.peak - empty.peak <= empty.peak / 10) return std::nullopt;
  const auto on_line = [&](double none, double some) {
    return none + std::max(0.0, some - none) * factor;
  };
  return on_line(empty.peak - empty.in_pool, full.peak - full.in_pool) +
         std::min(on_line(empty.in_pool, full.in_pool), full.pool_size);
}

Mode UpgradeMode() {
  return {.name = "upgrade",
          .summary = "Rehearse an upgrade on a copy: its downtime, and what it breaks",
          .flags = {&kUpgradeToFlag, &kProjectToFlag, &kUpgradeWorkloadFlag},
          .company = Company::kNone,
          .make = Make<Upgrade>,
          .conclude_row = ConcludeUpgrade,
          .scales = &metric::kWallTime};
}

}  // namespace mtbench
