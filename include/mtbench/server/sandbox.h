#pragma once

#include "mtbench/base/process.h"
#include "mtbench/server/sandbox_settings.h"
#include "mtbench/server/server_program.h"

namespace mtbench {

// What a sandbox's data was made with, from `mtbench-sandbox.json` in its folder.
struct SandboxRecord {
  static constexpr int kFormatVersion = 1;

  // Nothing if `folder` is missing or empty. Throws Refusal if it holds anything but a sandbox.
  static std::optional<SandboxRecord> Read(const fs::path& folder);

  std::string series;  // Such as "MySQL 8.4". Another series would upgrade the data, or refuse it.
  fs::path program;
  uint64_t page_size = 0;
  bool temporary = false;
};

// The folder of a sandbox, or the one in which its temporary folder will be made.
fs::path SandboxLocation(const SandboxSettings& settings);

// Removes the temporary sandboxes in `parent` that killed runs of this user left behind.
void RemoveAbandonedSandboxes(const fs::path& parent);

// Exclusive use of a sandbox's folder, which only its user can enter. Removes a temporary one.
class SandboxFolder : Uncopyable {
 public:
  // Makes the folder, with `record` in it, if it is new. Throws Refusal if another mtbench has it.
  SandboxFolder(const SandboxSettings& settings, const SandboxRecord& record);
  ~SandboxFolder();

  const fs::path& path() const { return path_; }
  bool temporary() const { return temporary_; }

  // The same folder, while this object lives, by a path that is short enough for a socket and that
  // neither a shell script nor a list such as TMPDIR would split.
  fs::path PlainPath() const;

  // Within the folder, for work in progress. Whatever is in it goes, so it has a name that nobody
  // would give to a backup.
  static constexpr std::string_view kScratchName = "mtbench-scratch";

 private:
  FolderIfUsed location_;
  fs::path path_;
  bool temporary_;
  FileDescriptor lock_;
};

// What can be known of a sandbox without making or starting it.
struct SandboxSurvey {
  // Throws Refusal if a program is missing, or if the folder holds another kind of server's data.
  explicit SandboxSurvey(const SandboxSettings& settings);

  // For tables, besides what a server with these settings takes itself.
  DiskSpace RoomWith(const SandboxSettings& settings) const;

  std::optional<SandboxRecord> record;  // If it exists.
  ServerProgram program;
  DiskSpace usable;
};

// What the redo log of a kept sandbox takes now. A new log of any size replaces it.
uint64_t KeptRedoBytes(const SandboxSettings& settings);

// Copies a folder, with reflinks where the file system has them. If it `writes_out`, it returns
// once all is on disk. Throws Failure.
void CloneFolder(const fs::path& from, const fs::path& to, bool writes_out);

// A copy of a stopped server's data folder, in `scratch`. The copy goes when this object does.
class ColdCopy : Uncopyable {
 public:
  // Writes the folder's files out and drops them from the page cache, so that Make reads the disk.
  // Throws Failure if the disk has no room for the copy.
  ColdCopy(fs::path folder, const fs::path& scratch);
  ~ColdCopy();

  // Returns once the copy is on disk.
  void Make() const;

  uint64_t bytes() const { return bytes_; }

 private:
  fs::path folder_;
  fs::path copy_;
  uint64_t bytes_ = 0;
};

class PrivateOptionFile;

// A private server: on a Unix socket, in a folder that only its user can enter. It ends with
// this object, or with the process, however that ends. Use from the main thread only.
class Sandbox : Uncopyable {
 public:
  // Takes the folder. If that has no data, it gets a copy of the folder `original`, which no server
  // may be using, or else new data. The server is not started yet. `patience` bounds each
  // statement, and the time that a start or a shutdown may go without progress.
  Sandbox(SandboxSettings settings, ServerProgram program, std::chrono::seconds patience,
          const std::optional<fs::path>& original = {});
  ~Sandbox();

  // Returns once the server answers a query. Throws, with lines of its log, if it ends or stalls.
  void Start();
  // The same in two halves. With `port` it also listens there, on loopback, until it stops.
  pid_t Launch(std::optional<unsigned> port = std::nullopt);
  void AwaitAnswer();
  // A clean shutdown. False if the server had to be killed because it stalled.
  bool Stop();
  // Kills the server, as a crash would.
  void Crash() { server_.reset(); }

  // For the next Start, which then also begins with an empty buffer pool. The folder, the program
  // and the page size stay as they are.
  void Reconfigure(SandboxSettings settings);
  const SandboxSettings& settings() const { return settings_; }
  const ServerProgram& program() const { return program_; }
  // For the next Start, which may upgrade the data. Only a temporary sandbox allows it.
  void ReplaceProgram(ServerProgram program);

  // Whether the server's sync calls do nothing. A change takes effect at the next Start, and leaves
  // every setting as it is.
  bool suppresses_syncs() const { return suppresses_syncs_; }
  void set_suppresses_syncs(bool suppress) { suppresses_syncs_ = suppress; }

  // If the server has ended by itself, how, with the lines of its log that say why.
  std::optional<std::string> ExplainDeath();
  std::string ExplainLog() const;
  // For a tool that works on the running server.
  StallLimit LimitForTool() const { return {endpoint_.timeout, server_->pid()}; }

  const Endpoint& endpoint() const { return endpoint_; }
  const fs::path& folder() const { return folder_.path(); }
  fs::path data_folder() const { return folder() / "data"; }
  fs::path log_file() const { return folder() / "server.log"; }  // Of its last start.
  fs::path scratch_folder() const { return folder() / SandboxFolder::kScratchName; }

  // Sends a program's temporary files into the folder.
  std::string TemporaryFolderVariable() const {
    return "TMPDIR=" + (folder_.PlainPath() / "tmp").string();
  }

 private:
  void Initialise();
  void CopyDataFrom(const fs::path& original) const;
  void RecoverFromBinaryLog();
  // The `fixed` options come last, so that they win over the `chosen` ones.
  Command MakeCommand(const fs::path& program, const ServerOptions& chosen, const Strings& fixed);
  std::string ExplainFailedStart() const;

  SandboxSettings settings_;
  ServerProgram program_;
  bool suppresses_syncs_;
  SandboxFolder folder_;
  Endpoint endpoint_;
  std::unique_ptr<PrivateOptionFile> secrets_;  // A server reads it again to install a plugin.
  std::unique_ptr<Process> server_;
};

inline constexpr std::string_view kLoopback = "127.0.0.1";

// The library that turns a process's syncs into nothing. Throws Refusal if it is not installed.
fs::path FindSyncSuppressor();

}  // namespace mtbench
