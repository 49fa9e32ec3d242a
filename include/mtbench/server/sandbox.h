#pragma once

#include "mtbench/base/process.h"
#include "mtbench/server/sandbox_folder.h"

namespace mtbench {

class PrivateOptionFile;

// A private server: on a Unix socket, in a folder that only its user can enter. It ends with
// this object, or with the process, however that ends. Use from the main thread only.
class Sandbox {
 public:
  // Takes the folder. If that has no data, it gets a copy of `original`'s, which must be stopped,
  // or else new data. The server is not started yet. `patience` bounds each statement, and the time
  // that a start or a shutdown may go without progress.
  Sandbox(SandboxSettings settings, ServerProgram program, std::chrono::seconds patience,
          const Sandbox* original = nullptr);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  // Returns once the server answers a query. Throws, with lines of its log, if it ends or
  // stalls instead.
  void Start();
  // The same in two halves. With `port` it also listens there, on loopback, until it stops.
  pid_t Launch(std::optional<unsigned> port = std::nullopt);
  void AwaitAnswer();
  // A clean shutdown. False if the server had to be killed because it stalled.
  bool Stop();
  // Kills the server, as a crash would.
  void Crash();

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
  std::string TemporaryFolderVariable() const;

 private:
  void Initialise();
  void CopyDataFrom(const Sandbox& original) const;
  void RecoverFromBinaryLog();
  // The `fixed` options come last, so that they win over the `chosen` ones.
  Command MakeCommand(const fs::path& program, const ServerOptions& chosen,
                      const std::vector<std::string>& fixed);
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
