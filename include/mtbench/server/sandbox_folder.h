#pragma once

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
class SandboxFolder {
 public:
  // Makes the folder, with `record` in it, if it is new. Throws Refusal if another mtbench has it.
  SandboxFolder(const SandboxSettings& settings, const SandboxRecord& record);
  SandboxFolder(const SandboxFolder&) = delete;
  SandboxFolder& operator=(const SandboxFolder&) = delete;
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

// Copies a folder, with reflinks where the file system has them. Throws Failure.
void CloneFolder(const fs::path& from, const fs::path& to);

// Returns once all of a folder is on disk.
void WriteOut(const fs::path& folder);

// A copy of a stopped server's data folder, in `scratch`. The copy goes when this object does.
class ColdCopy {
 public:
  // Writes the folder's files out and drops them from the page cache, so that Make reads the disk.
  // Throws Failure if the disk has no room for the copy.
  ColdCopy(fs::path folder, const fs::path& scratch);
  ColdCopy(const ColdCopy&) = delete;
  ColdCopy& operator=(const ColdCopy&) = delete;
  ~ColdCopy();

  // Returns once the copy is on disk.
  void Make() const;

  uint64_t bytes() const { return bytes_; }

 private:
  fs::path folder_;
  fs::path copy_;
  uint64_t bytes_ = 0;
};

}  // namespace mtbench
