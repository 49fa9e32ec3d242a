#include "modes/dump_tools.h"
#include "modes/physical_backup.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr std::string_view kGlobalLockSql = "FLUSH TABLES WITH READ LOCK";

constexpr Metric kTablesOpen{"open_tables", kCount, kNeither, "tables open before"};

constexpr FindingKind kLockTaken{
    "global_lock", "Lock",
    "FLUSH TABLES WITH READ LOCK[, with {tables} tables open], and UNLOCK TABLES at once"};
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
  const auto open = ReadGlobalStatus(trial.server().admin()).Number("Open_tables");
  phase.figures.Set(kTablesOpen, open);

  Result& result = trial.Measure(phase);
  result.judged_by = &metric::kWallTime;
  result.AddFirst(kLockTaken("tables"_a = IfKnown(open, as::Count, "")));
}

const Flag kNoMydumperFlag("no-mydumper", takes::Nothing(),
                           "Leave mydumper out, although it is installed");
const Flag kNoPhysicalFlag("no-physical", takes::Nothing(),
                           "Leave out the backup of the server's files");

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
constexpr FindingKind kAmongMany{"one_tenant", "Tenant",
                                 "{schema}, on a server with {tenants} tenants"};
constexpr FindingKind kTenantRestored{"tenant_restore", "",
                                      "One tenant was restored among the others in {time}."};
constexpr auto kMydumperFailed =
    ProblemKind("mydumper_failed", "mydumper", "gave no whole copy: {reason}",
                "try a newer one, or leave it out with --no-mydumper");

constexpr const char* kRestoreOfTenant = "tenant_restore";

uint64_t SizeOfDump(const fs::path& dump) {
  if (!fs::is_directory(dump)) return fs::file_size(dump);
  uint64_t bytes = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(dump)) bytes += file.file_size();
  return bytes;
}

// One pair of tools at work on some of the catalog's schemas. Borrows their contents.
struct DumpAndRestore {
  // Gives the dump's size.
  double TimeDump(Trial& source, const fs::path& folder) {
    dump = folder / tools.dump_row;
    Result& row = TimeTool(source, tools.dump_row, "Dumping", tools.dump);
    const auto bytes = static_cast<double>(SizeOfDump(dump));
    row.figures.Set(metric::kDataSize, bytes);
    row.Add(kDumpSize("bytes"_a = as::Bytes(bytes)));
    return bytes;
  }

  Result& TimeRestore(Trial& target, const Finding& place) const {
    Result& row = TimeTool(target, tools.restore_row, "Restoring", tools.restore);
    row.Add(place);
    VerifyTimedCopy(target.topology(), contents, "the restored server", row);
    return row;
  }

  Result& TimeTool(Trial& trial, const std::string& name, std::string_view doing,
                   const DumpTools::Maker& make) const {
    const ToolLogin login(trial.server().endpoint());
    const Command command = make(login, dump);
    const std::string tool = fs::path(command.arguments.front()).filename();
    Result& row =
        trial.Time({.name = name, .title = fmt::format("{} with {}", doing, tool), .work = [&] {
                      RunTool(command, trial.server());
                    }});
    const uint64_t tables =
        SumOf(contents, [&](const auto& each) { return trial.spec().TablesIn(each.first); });
    const double rate = Ratio(tables, Seconds(row.measurement.elapsed));
    row.figures.Set(kTableRate, rate);
    row.AddFirst(kToolRun("command"_a = DescribeCommand(command), "rate"_a = as::Rate(rate)));
    return row;
  }

  DumpTools tools;
  const CatalogContents& contents;
  fs::path dump{};
};

DumpTools ToolsFor(const Trial& trial, const CatalogContents& contents,
                   std::optional<uint64_t> tenant = std::nullopt) {
  const bool has_history = std::ranges::any_of(
      contents, [](const auto& each) { return each.second && each.second->history_rows > 0; });
  return ToolsOfServer(ServerProgram::Find(trial.topology().SettingsOfSpare().program),
                       trial.spec(), {has_history, tenant});
}

// The tenant with the most rows.
CatalogContents LargestOf(const CatalogContents& all) {
  const auto rows_of = [](const auto& each) { return each.second ? each.second->rows : 0; };
  return {*std::ranges::max_element(all, {}, rows_of)};
}

class Backup : public OneTrial {
 public:
  explicit Backup(const Arguments& arguments)
      : OneTrial(std::make_shared<Dump>()),
        goal_(arguments),
        tries_mydumper_(!arguments.IsOn(kNoMydumperFlag)),
        tries_files_(!arguments.IsOn(kNoPhysicalFlag)) {}

  Needs needs() const override {
    return {.second_server = true, .effort = {.per_table = 4, .starts = 3}};
  }

  void Measure(Trial& trial) const override {
    const CatalogContents contents = ReadContents(trial.topology(), "Reading the tables");
    if (trial.server().is_private()) MeasureGlobalLock(trial);
    // A restore keeps the disk and its server busy for a while, so the backups come early.
    if (tries_files_) TimePhysicalBackup(trial, contents);
    const CatalogContents one = LargestOf(contents);
    DumpTools of_one = ToolsFor(trial, one, one.begin()->first);
    of_one.dump_row = "tenant_dump";
    of_one.restore_row = kRestoreOfTenant;
    TimeAll(trial, {ToolsFor(trial, contents), contents}, DumpAndRestore{of_one, one});
    if (tries_mydumper_) TryMydumper(trial, contents);
  }

 private:
  void TryMydumper(Trial& trial, const CatalogContents& contents) const {
    const std::optional<DumpTools> mydumper = FindMydumper(trial.spec(), trial.clients().size());
    if (!mydumper) return;
    if (!trial.server().is_private())
      return trial.recorder().Note("mydumper takes a global lock, so it runs in a sandbox only");
    try {
      TimeAll(trial, {*mydumper, contents});
    } catch (const Failure& failure) {
      trial.recorder().Conclude(kMydumperFailed("reason"_a = failure.what()));
    }
  }

  // The `tenant` is lost and restored on the spare server, once that has all the others.
  void TimeAll(Trial& trial, DumpAndRestore all, std::optional<DumpAndRestore> tenant = {}) const {
    const CatalogSpec& spec = trial.spec();
    const SandboxSettings settings = SettingsForRestore(trial);
    Server empty(trial.topology().MakeSpare(Topology::SpareData::kEmpty, settings));
    const double bytes = all.TimeDump(trial, empty.sandbox()->folder());
    if (tenant) tenant->TimeDump(trial, empty.sandbox()->folder());

    PrepareForRestore(empty, spec, all.contents);
    Topology target(trial.topology(), empty);
    Trial spare(target);
    const Finding into = kRestoredInto("server"_a = empty.dialect().Name(),
                                       "durability"_a = DurabilityNameOf(settings));
    Extrapolate(spec, bytes, all.TimeRestore(spare, into));
    if (!tenant) return;
    const std::string schema = spec.SchemaName(tenant->contents.begin()->first);
    empty.admin().Execute(InSchema(kDropSchemaSql, schema));
    tenant->TimeRestore(spare, kAmongMany("schema"_a = schema, "tenants"_a = spec.schemas()));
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
  bool tries_files_;
};

void ConcludeBackup(const Row& row, Conclusions& conclusions) {
  if (row.Typical(kTablesOpen))
    conclusions.AddHeadline(
        row,
        kLockTook("time"_a = row.Usual(metric::kWallTime), "tables"_a = row.Usual(kTablesOpen)),
        metric::kWallTime);
  if (ConcludePhysicalBackup(row, conclusions) || !row.Typical(metric::kVerifiedTables)) return;
  if (row.name().phase == kRestoreOfTenant) {
    conclusions.AddHeadline(row, kTenantRestored("time"_a = row.Usual(metric::kWallTime)),
                            metric::kWallTime);
    return;
  }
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
          .summary = "Time dumps, a physical backup, their restores and their locks",
          .flags = {&kLinkSpeedFlag, &kGoalFlag, &kNoMydumperFlag, &kNoPhysicalFlag},
          .make = Make<Backup>,
          .conclude_row = ConcludeBackup,
          .scales = &metric::kWallTime};
}

}  // namespace mtbench
