#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mtbench/server/sandbox_settings.h"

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

}  // namespace mtbench
