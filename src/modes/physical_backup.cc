#include "modes/physical_backup.h"

#include <fcntl.h>
#include <unistd.h>

#include "mtbench/server/tool_login.h"
#include "mtbench/steps/load.h"

namespace mtbench {
namespace {

constexpr const char* kBackupOfFiles = "physical";
constexpr const char* kRestoreOfFiles = "physical_restore";

constexpr Metric kLockTime{"lock_us", kMicros, kLower, "longest wait for its locks"};
constexpr Metric kPrepareTime{"prepare_us", kMicros, kLower, "time to prepare"};

constexpr FindingKind kFilesCopied{"physical_backup", "Backup",
                                   "{bytes} of files, with {tool}\n"
                                   "a schema change had to wait for up to {lock} meanwhile"};
constexpr FindingKind kFilesRestored{
    "physical_restore", "Restore",
    "[{prepare} to prepare the backup, ]{copy} to copy it, and {start} to start a server on it"};
constexpr auto kNoPhysicalBackup =
    CaveatKind("no_physical_backup", "Physical", "not timed: {reason}");
constexpr auto kPhysicalFailed =
    ProblemKind("physical_backup_failed", "Physical", "gave no whole copy: {reason}",
                "--no-physical leaves it out");
constexpr FindingKind kPhysicalTook{
    "physical_backup", "",
    "A physical backup took {time}, and held schema changes up for {lock} at most."};
constexpr FindingKind kPhysicalRestoreTook{"physical_restore", "",
                                           "A server was running on that backup after {time}."};

// A copy of a running sandbox's data. It lies where a killed run's is cleared away, and goes with
// this object. Borrows the server.
class FileBackup : Uncopyable {
 public:
  // Throws Refusal if the server has no way to make one.
  explicit FileBackup(Server& server)
      : server_(server), folder_(server.sandbox()->scratch_folder() / "backup") {
    if (server.dialect().has_backup_tool()) {
      tool_ = server.sandbox()->program().FindTool(Tool::kBackup);
    } else if (!server.dialect().has_clone_plugin()) {
      throw Refusal("{} has no clone plugin", server.dialect().Name());
    } else if (!server.info().settings.Text("clone_buffer_size")) {
      if (server.admin().Send("INSTALL PLUGIN clone SONAME 'mysql_clone.so'").error != 0)
        throw Refusal("the server cannot load its clone plugin, mysql_clone.so");
      has_installed_plugin_ = true;
    }
    fs::create_directories(folder_.parent_path());
  }

  ~FileBackup() {
    if (has_installed_plugin_) server_.admin().Send("UNINSTALL PLUGIN clone");
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  void Make(Client& client) const {
    if (!tool_) {
      client.Run("CLONE LOCAL DATA DIRECTORY=" + QuoteText(folder_.string()));
      return;
    }
    const ToolLogin login(server_.endpoint());
    Run(login.For(*tool_, {"backup", "target-dir=" + folder_.string()}));
  }

  // A clone does that when a server starts on it.
  std::optional<Duration> Prepare() const {
    if (!tool_) return std::nullopt;
    const Strings words = {*tool_, "--no-defaults", "--prepare",
                           "--target-dir=" + folder_.string()};
    return TimeOnce([&] { Run({words}); }).elapsed;
  }

  const fs::path& folder() const { return folder_; }
  std::string tool_name() const { return tool_ ? tool_->filename().string() : "the clone plugin"; }

 private:
  void Run(Command command) const {
    command.environment.push_back(server_.sandbox()->TemporaryFolderVariable());
    RunTool(command, server_);
  }

  Server& server_;
  fs::path folder_;
  std::optional<fs::path> tool_;
  bool has_installed_plugin_ = false;
};

// The tools' own accounts of their locks change from version to version, so a bystander meets them.
void TimeBackupOfFiles(Trial& trial, const FileBackup& backup) {
  Server& server = trial.server();
  const uint64_t bytes = AllocatedBytes(server.sandbox()->data_folder()).value_or(0);
  FileSystem(backup.folder()).StopBeforeFull(bytes);
  // Otherwise its syncs would also wait for what has just been loaded.
  syncfs(OpenFile(server.sandbox()->folder(), O_RDONLY).get());
  Phase phase{.name = kBackupOfFiles,
              .title = "Backing up with " + backup.tool_name(),
              .lead = Once("operation", [&](Client& client) { backup.Make(client); }),
              .observers = {std::make_shared<PeakMemory>(server.local())}};
  phase.lead.clients = OneClient(server.endpoint().WithTimeFor(bytes));
  AddBystander(trial, phase, Bystander::kDdl);

  Result& row = trial.Measure(phase);
  const std::optional<double> lock = LongestOfBystander(row, "during");
  const auto size = static_cast<double>(AllocatedBytes(backup.folder()).value_or(0));
  row.judged_by = &metric::kWallTime;
  row.figures.Set(kLockTime, lock);
  row.figures.Set(metric::kDataSize, size);
  row.AddFirst(kFilesCopied("bytes"_a = as::Bytes(size), "tool"_a = backup.tool_name(),
                            "lock"_a = IfKnown(lock, as::Micros)));
}

void TimeRestoreOfFiles(Trial& trial, const FileBackup& backup, const CatalogContents& contents) {
  Topology& topology = trial.topology();
  trial.recorder().Note("Starting a server on the backup");
  std::unique_ptr<Sandbox> sandbox;
  std::optional<Server> server;
  const std::optional<Duration> prepare = backup.Prepare();
  const Duration copy = TimeOnce([&] {
                          sandbox =
                              topology.MakeSpareFrom(backup.folder(), topology.SettingsOfSpare());
                        }).elapsed;
  const Duration before_start = prepare.value_or(Duration()) + copy;
  const Measurement whole = TimeOnce([&] { server.emplace(std::move(sandbox)); }, before_start);

  Topology restored(topology, server.value());
  Result& row = restored.Record(kRestoreOfFiles, "operation", whole);
  row.judged_by = &metric::kWallTime;
  if (prepare) row.figures.Set(kPrepareTime, Micros(*prepare));
  row.Add(kFilesRestored("prepare"_a = IfKnown(row.figures.Find(kPrepareTime), as::Micros, ""),
                         "copy"_a = copy, "start"_a = whole.elapsed - before_start));
  VerifyTimedCopy(restored, contents, "the restored server", row);
}

}  // namespace

void TimePhysicalBackup(Trial& trial, const CatalogContents& contents) {
  if (!trial.server().is_private())
    return trial.recorder().Note("A physical backup takes all data, so it runs in a sandbox only");
  try {
    const FileBackup backup(trial.server());
    TimeBackupOfFiles(trial, backup);
    TimeRestoreOfFiles(trial, backup, contents);
  } catch (const Refusal& refusal) {
    trial.recorder().Conclude(kNoPhysicalBackup("reason"_a = refusal.what()));
  } catch (const Error& error) {
    ThrowIfInterrupted();
    trial.recorder().Conclude(kPhysicalFailed("reason"_a = error.what()));
  }
}

bool ConcludePhysicalBackup(const Row& row, Conclusions& conclusions) {
  const bool is_backup = row.name().phase == kBackupOfFiles;
  if (!is_backup && row.name().phase != kRestoreOfFiles) return false;
  const Fact time = "time"_a = row.Usual(metric::kWallTime);
  conclusions.AddHeadline(
      row,
      is_backup ? kPhysicalTook(time, "lock"_a = row.Usual(kLockTime)) : kPhysicalRestoreTook(time),
      metric::kWallTime);
  return true;
}

}  // namespace mtbench
