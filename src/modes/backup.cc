#include <random>

#include "modes/operations.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

void RenameAdministrator(Connection& admin) {
  Endpoint renamed = admin.endpoint();
  renamed.user = fmt::format("mtbench_{:08x}", std::random_device()());
  admin.Execute(
      fmt::format("RENAME USER {}@localhost TO {}@localhost", admin.endpoint().user, renamed.user));
  admin.Open(renamed);
}

// Gives its name as SQL.
std::string CreateDefiner(Connection& admin, const std::string& definer) {
  const size_t at = definer.rfind('@');
  std::string user = QuoteText(definer.substr(0, at));
  // MariaDB's roles can define objects too.
  if (at == std::string::npos || at + 1 == definer.size()) {
    admin.Execute("CREATE ROLE " + user);
    return user;
  }
  const std::string account = user + "@" + QuoteText(definer.substr(at + 1));
  // An installer makes further administrators, such as root@127.0.0.1.
  admin.Execute("DROP USER IF EXISTS " + account);
  admin.Execute("CREATE USER " + account);
  return account;
}

// Gives the empty sandbox of a restore each account that defines a view or a program in `contents`,
// with privileges on the catalog's schemas only. That can be root, so the server's own login gets
// another name.
void ProvideDefiners(Server& empty, const CatalogContents& contents, const std::string& prefix) {
  std::set<std::string> definers;
  for (const std::optional<SchemaContents>& schema : contents) {
    if (schema) definers.insert(schema->definers.begin(), schema->definers.end());
  }
  if (definers.empty()) return;
  Connection& admin = empty.admin();
  RenameAdministrator(admin);
  const std::string schemas = QuoteName(AsPattern(prefix + "_") + "%");
  for (const std::string& definer : definers)
    admin.Execute(fmt::format("GRANT ALL ON {}.* TO {}", schemas, CreateDefiner(admin, definer)));
}

constexpr std::string_view kGlobalLockSql = "FLUSH TABLES WITH READ LOCK";

constexpr Metric kTablesOpen{"open_tables", kCount, kNeither, "tables open before"};

constexpr FindingKind kLockTaken{
    "global_lock", "Lock",
    "FLUSH TABLES WITH READ LOCK, with {tables} tables open, and UNLOCK TABLES at once"};
constexpr FindingKind kLockTook{
    "global_lock", "", "FLUSH TABLES WITH READ LOCK took {time}, with {tables} tables open."};

// Takes the lock and gives it back at once, beside a bystander who writes. That empties the caches.
void MeasureGlobalLock(Trial& trial) {
  Activity lock = Once("lock", [](Client& client) {
    client.Run(kGlobalLockSql);
    client.Run("UNLOCK TABLES");
  });
  lock.clients = OneClient(trial.server().endpoint());

  Phase phase{.name = "lock",
              .title = "Taking the global read lock",
              .lead = lock,
              .observers = {std::make_shared<PeakMemory>(trial.server().local())},
              .is_profiled = false};  // It is over too soon.
  AddBystander(trial, phase, Bystander::kWriter);
  const uint64_t open = ReadGlobalStatus(trial.server().admin())["Open_tables"];
  phase.figures.Set(kTablesOpen, open);

  Result& result = trial.Measure(phase);
  result.judged_by = &metric::kWallTime;
  result.AddFirst(kLockTaken("tables"_a = open));
}

const Flag kNoMydumperFlag("no-mydumper", takes::Nothing(),
                           "Leave mydumper out, although it is installed");

constexpr Metric kTableRate{"tables_per_second", kPerSecond, kHigher, "tables a second"};

constexpr FindingKind kToolRun{"tool", "Tool", "{command}\n{rate} tables a second"};
constexpr FindingKind kDumpSize{"dump_size", "Dump", "{bytes}"};
constexpr FindingKind kRestoredInto{"restored_into", "Into",
                                    "an empty sandbox of {server}, durability {durability}"};
constexpr FindingKind kLargestDump{
    "largest", "Largest",
    "to be restored in {goal} (an extrapolation): {tables} tables like these"};
constexpr FindingKind kRestoreTook{"restore", "",
                                   "{tables} tables were restored in {time}[; by extrapolation, "
                                   "{most} fit into the recovery goal]."};
constexpr auto kMydumperFailed =
    ProblemKind("mydumper_failed", "mydumper", "gave no whole copy: {reason}",
                "try a newer one, or leave it out with --no-mydumper");

class Backup : public OneTrial {
 public:
  explicit Backup(const Arguments& arguments)
      : OneTrial(std::make_shared<Dump>()),
        goal_(arguments),
        tries_mydumper_(!arguments.IsOn(kNoMydumperFlag)) {}

  Needs needs() const override {
    return {.second_server = true, .effort = {.per_table = 4, .starts = 2}};
  }

  void Measure(Trial& trial) const override {
    SandboxSettings settings = trial.topology().SettingsOfSpare();
    // The first server has taken these routines already.
    settings.options.emplace_back("loose_log_bin_trust_function_creators=1");
    // With that, the definers' grant could have no wildcard.
    if (trial.server().info().settings.IsOn("partial_revokes") ||
        settings.config_options.Find("partial_revokes") != nullptr)
      settings.options.emplace_back("partial_revokes=OFF");

    const CatalogContents contents = ReadContents(trial.topology(), "Reading the tables");
    if (trial.server().is_private()) MeasureGlobalLock(trial);
    const bool has_history = std::ranges::any_of(
        contents, [](const auto& schema) { return schema && schema->history_rows > 0; });
    DumpAndRestore(trial,
                   ToolsOfServer(ServerProgram::Find(settings.program), trial.spec(), has_history),
                   settings, contents);

    const std::optional<DumpTools> mydumper = FindMydumper(trial.spec(), trial.clients().size());
    if (!mydumper || !tries_mydumper_) return;
    if (!trial.server().is_private())
      return trial.recorder().Note("mydumper takes a global lock, so it runs in a sandbox only");
    try {
      DumpAndRestore(trial, *mydumper, settings, contents);
    } catch (const Failure& failure) {
      trial.recorder().Conclude(kMydumperFailed("reason"_a = failure.what()));
    }
  }

 private:
  void DumpAndRestore(Trial& trial, const DumpTools& tools, const SandboxSettings& settings,
                      const CatalogContents& contents) const {
    Server empty(trial.topology().MakeSpare(Topology::SpareData::kEmpty, settings));
    const fs::path dump = empty.sandbox()->folder() / "dump";
    Result& dumped = TimeTool(trial, tools.dump_row, "Dumping", tools.dump, dump);
    const auto bytes = static_cast<double>(SizeOfDump(dump));
    dumped.figures.Set(metric::kDataSize, bytes);
    dumped.Add(kDumpSize("bytes"_a = as::Bytes(bytes)));

    ProvideDefiners(empty, contents, trial.spec().prefix);
    Topology target(trial.topology(), empty);
    Trial on_empty(target);
    // No dump has general tablespaces.
    if (const CatalogSpec& spec = trial.spec(); spec.layout == Layout::kGeneral)
      on_empty.Prepare(EachSchema(on_empty, "Creating tablespaces",
                                  IndexSet::FirstOf(spec.schemas()), kCreateTablespaceSql, Send));
    Result& restored = TimeTool(on_empty, tools.restore_row, "Restoring", tools.restore, dump);
    restored.Add(kRestoredInto("server"_a = empty.dialect().Name(),
                               "durability"_a = DurabilityNameOf(settings)));
    VerifyTimedCopy(target, contents, "the restored server", restored);
    Extrapolate(trial.spec(), bytes, restored);
  }

  static Result& TimeTool(Trial& trial, const std::string& row, std::string_view doing,
                          const DumpTools::Maker& make, const fs::path& dump) {
    const ToolLogin login(trial.server().endpoint());
    const Command command = make(login, dump);
    const std::string tool = fs::path(command.arguments.front()).filename();
    Result& result =
        trial.Time({.name = row, .title = fmt::format("{} with {}", doing, tool), .work = [&] {
                      RunDumpTool(command, trial.server());
                    }});
    const double rate = Ratio(trial.spec().tables, Seconds(result.measurement.elapsed));
    result.figures.Set(kTableRate, rate);
    result.AddFirst(kToolRun("command"_a = DescribeCommand(command), "rate"_a = as::Rate(rate)));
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
    if (const auto objection = ObjectionToProjecting(spec, most)) return restored.Add(*objection);
    restored.figures.Set(kLargestTables, most);
    Finding largest = kLargestDump("goal"_a = goal_.time, "tables"_a = as::RoughNumber(most));
    AddInTenants(spec, most, largest);
    restored.Add(largest);
  }

  RecoveryGoal goal_;
  bool tries_mydumper_;
};

void ConcludeBackup(const Row& row, Conclusions& conclusions) {
  if (row.Typical(kTablesOpen))
    conclusions.AddHeadline(
        row,
        kLockTook("time"_a = row.Usual(metric::kWallTime), "tables"_a = row.Usual(kTablesOpen)),
        metric::kWallTime);
  if (!row.Typical(metric::kVerifiedTables)) return;
  conclusions.AddHeadline(
      row,
      kRestoreTook("tables"_a = row.Usual(metric::kVerifiedTables),
                   "time"_a = row.Usual(metric::kWallTime),
                   "most"_a = IfKnown(row.Typical(kLargestTables), as::RoughNumber, "")),
      metric::kWallTime);
}

}  // namespace

Mode BackupMode() {
  return {.name = "backup",
          .summary = "Time a dump, its restore, and the global read lock",
          .flags = {&kLinkSpeedFlag, &kGoalFlag, &kNoMydumperFlag},
          .make = Make<Backup>,
          .conclude_row = ConcludeBackup,
          .scales = &metric::kWallTime};
}

}  // namespace mtbench
