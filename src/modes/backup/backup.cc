#include <algorithm>

#include "modes/all_modes.h"
#include "modes/backup/definers.h"
#include "modes/backup/dump_tools.h"
#include "modes/backup/global_lock.h"
#include "modes/projection.h"
#include "modes/recovery_goal.h"
#include "mtbench/catalog/ddl.h"
#include "mtbench/db/redaction.h"
#include "mtbench/results/scaling.h"
#include "mtbench/server/sandbox_survey.h"
#include "mtbench/server/server_options.h"

namespace mtbench {
namespace {

const auto kNoMydumperFlag =
    Flag("no-mydumper", takes::Nothing(), "Leave mydumper out, although it is installed");

constexpr Metric kTableRate{"tables_per_second", Unit::kPerSecond, Better::kHigher,
                            "tables a second"};

constexpr FindingKind kToolRun{"tool", "Tool", "{command}\n{rate} tables a second"};
constexpr FindingKind kDumpSize{"dump_size", "Dump", "{bytes}"};
constexpr FindingKind kRestoredInto{"restored_into", "Into",
                                    "an empty sandbox of {server}, durability {durability}"};
constexpr FindingKind kLargestDump{
    "largest", "Largest",
    "to be restored in {goal} (an extrapolation): {tables} tables like these"};
constexpr FindingKind kRestoreTook{"restore", "",
                                   "{tables} tables were restored in {time}; by extrapolation, "
                                   "{most} fit into the recovery goal."};
constexpr FindingKind kRestoreTookAlone{"restore", "", "{tables} tables were restored in {time}."};
constexpr FindingKind kMydumperFailed{"mydumper_failed", "mydumper", "gave no whole copy: {reason}",
                                      Severity::kProblem,
                                      "try a newer one, or leave it out with --no-mydumper"};

class Backup : public OneTrial {
 public:
  explicit Backup(const Arguments& arguments)
      : OneTrial(std::make_shared<Dump>()),
        goal_(arguments),
        tries_mydumper_(!arguments.IsOn(kNoMydumperFlag)) {}

  Needs needs() const override {
    return {.second_server = true, .effort = {.per_table = 4, .starts = 2}};
  }

  void Check(const CatalogSpec& /*spec*/, const Prospect& prospect) const override {
    const ServerProgram program = SandboxSurvey(prospect.sandbox.value_or(prospect.spare)).program;
    if (const std::string series = prospect.server->dialect.Series();
        program.dialect.Series() != series) {
      throw Refusal(
          "a dump of {0} is restored into a sandbox, and {1} is {2}; name a {0} with --mysqld",
          series, program.path.string(), program.dialect.Name());
    }
  }

  void Measure(Trial& trial) const override {
    SandboxSettings settings = trial.topology().SettingsOfSpare();
    // The first server has taken these routines already.
    settings.options.emplace_back("loose_log_bin_trust_function_creators=1");
    // With that, the definers' grant could have no wildcard.
    if (trial.node().info().settings.IsOn("partial_revokes") ||
        settings.config_options.Find("partial_revokes") != nullptr) {
      settings.options.emplace_back("partial_revokes=OFF");
    }

    const CatalogContents contents = ReadContents(trial.topology(), "Reading the tables");
    if (trial.node().is_private()) MeasureGlobalLock(trial);
    const bool has_history = std::ranges::any_of(
        contents, [](const auto& schema) { return schema && schema->history_rows > 0; });
    DumpAndRestore(trial,
                   ToolsOfServer(ServerProgram::Find(settings.program), trial.spec(), has_history),
                   settings, contents);

    const std::optional<DumpTools> mydumper = FindMydumper(trial.spec(), trial.clients().size());
    if (!mydumper || !tries_mydumper_) return;
    if (!trial.node().is_private())
      return trial.recorder().Note("mydumper takes a global lock, so it runs in a sandbox only");
    try {
      DumpAndRestore(trial, *mydumper, settings, contents);
    } catch (const Failure& failure) {
      trial.recorder().Conclude({kMydumperFailed, {{"reason", failure.what()}}});
    }
  }

 private:
  void DumpAndRestore(Trial& trial, const DumpTools& tools, const SandboxSettings& settings,
                      const CatalogContents& contents) const {
    Node empty(trial.topology().MakeSpare(Topology::SpareData::kEmpty, settings));
    const fs::path dump = empty.sandbox()->folder() / "dump";
    Result& dumped = TimeTool(trial, tools.dump_row, "Dumping", tools.dump, dump);
    const auto bytes = static_cast<double>(SizeOfDump(dump));
    dumped.figures.Set(metric::kDataSize, bytes);
    dumped.findings.push_back({kDumpSize, {{"bytes", as::Bytes(bytes)}}});

    ProvideDefiners(empty, contents, trial.spec().prefix);
    Topology target(trial.topology(), empty);
    Trial on_empty(target);
    // No dump has general tablespaces.
    if (const CatalogSpec& spec = trial.spec(); spec.layout == Layout::kGeneral) {
      on_empty.Prepare(EachSchema(on_empty, "Creating tablespaces",
                                  IndexSet::FirstOf(spec.schemas()), kCreateTablespaceSql, Send));
    }
    Result& restored = TimeTool(on_empty, tools.restore_row, "Restoring", tools.restore, dump);
    restored.findings.push_back(
        {kRestoredInto,
         {{"server", empty.dialect().Name()}, {"durability", DurabilityNameOf(settings)}}});
    VerifyTimedCopy(target, contents, "the restored server", restored);
    Extrapolate(trial.spec(), bytes, restored);
  }

  static Result& TimeTool(Trial& trial, const std::string& row, std::string_view doing,
                          const DumpTools::Maker& make, const fs::path& dump) {
    const ToolLogin login(trial.node().endpoint());
    const Command command = make(login, dump);
    const std::string tool = fs::path(command.arguments.front()).filename();
    Result& result =
        trial.Time({.name = row, .title = fmt::format("{} with {}", doing, tool), .work = [&] {
                      RunDumpTool(command, trial.node());
                    }});
    const double rate = Ratio(trial.spec().tables, Seconds(result.measurement.elapsed));
    result.figures.Set(kTableRate, rate);
    result.findings.insert(
        result.findings.begin(),
        {kToolRun, {{"command", DescribeCommand(command)}, {"rate", as::Rate(rate)}}});
    return result;
  }

  static uint64_t SizeOfDump(const fs::path& dump) {
    if (!fs::is_directory(dump)) return fs::file_size(dump);
    uint64_t bytes = 0;
    for (const fs::directory_entry& file : fs::directory_iterator(dump)) bytes += file.file_size();
    return bytes;
  }

  // A restore is the dump's transfer over the link, and then its loading.
  void Extrapolate(const CatalogSpec& spec, double bytes, Result& restored) const {
    const double most = goal_.MostTables(
        spec, bytes / goal_.link_bytes_per_second() + Seconds(restored.measurement.elapsed));
    if (const auto objection = ObjectionToProjecting(spec, most))
      return restored.findings.push_back(*objection);
    restored.figures.Set(kLargestTables, most);
    Finding largest(kLargestDump,
                    {{"goal", as::Time(goal_.time)}, {"tables", as::RoughNumber(most)}});
    AddInTenants(spec, most, largest);
    restored.findings.push_back(largest);
  }

  RecoveryGoal goal_;
  bool tries_mydumper_;
};

void ConcludeBackup(const Row& row, Conclusions& conclusions) {
  ConcludeGlobalLock(row, conclusions);
  const std::optional<double> tables = row.Typical(metric::kVerifiedTables);
  if (!tables) return;
  const std::optional<double> most = row.Typical(kLargestTables);
  Finding took(most ? kRestoreTook : kRestoreTookAlone,
               {{"tables", as::Count(*tables)},
                {"time", as::Micros(row.Typical(metric::kWallTime).value())}});
  if (most) took.facts.push_back({"most", as::RoughNumber(*most)});
  conclusions.AddHeadline(row, took, metric::kWallTime);
}

void ConcludeBackups(const std::vector<const Row*>& rows, Conclusions& conclusions) {
  ConcludeScaling(rows, metric::kWallTime, conclusions);
}

}  // namespace

Mode BackupMode() {
  return {.name = "backup",
          .summary = "Time a dump, its restore, and the global read lock",
          .flags = {&kLinkSpeedFlag, &kGoalFlag, &kNoMydumperFlag},
          .make = Make<Backup>,
          .conclude_row = ConcludeBackup,
          .conclude_all = ConcludeBackups};
}

}  // namespace mtbench
