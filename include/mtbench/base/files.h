#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "mtbench/base/error.h"

namespace mtbench {

namespace fs = std::filesystem;

// Owns a file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

  // False, with errno set, if not all of `bytes` could be written.
  bool Write(std::string_view bytes) const;

 private:
  int fd_;
};

// Throws Failure.
FileDescriptor OpenFile(const fs::path& path, int flags, mode_t mode = 0600);

bool IsOpen(int descriptor);

// Puts /dev/null on any of the three standard descriptors that is closed. Otherwise the next file
// or connection would get its number, and with it whatever is printed.
void OccupyStandardDescriptors();

// Empty if it cannot be had; errno is then EWOULDBLOCK if somebody else has it. The kernel releases
// it however its holder ends.
FileDescriptor TryLockFolder(const fs::path& folder);

// Makes a folder and its parents. Those that it made go with it, as far as they are empty then.
class FolderIfUsed : Uncopyable {
 public:
  explicit FolderIfUsed(const fs::path& folder);
  ~FolderIfUsed();

  // For when it turns out to be another process's too.
  void Disown() { made_.clear(); }

 private:
  std::vector<fs::path> made_;  // The innermost first.
};

// Up to `limit` bytes of a file, or nothing (with errno set) if it cannot be read.
std::optional<std::string> ReadFile(const fs::path& path, size_t limit);

struct SizeLimit {
  size_t mebibytes = 1;
  std::string_view remedy = "cut it down to what mtbench needs";
};

// A file that a person saved, as UTF-8 without its BOM, and otherwise unchanged. Throws UsageError
// if it is unreadable, binary, or too large. `what` names it in that message. A pipe gives the same
// text each time. Main thread only.
std::string ReadUserText(const fs::path& path, std::string_view what, SizeLimit limit = {});

// What follows `start` in the first line that begins so, such as "VmRSS:" of a file in /proc.
std::string RestOfLine(const fs::path& file, std::string_view start);

// These are false also where the answer is hidden from this user.
bool Exists(const fs::path& path);
bool IsFolder(const fs::path& path);
bool IsReadable(const fs::path& path);

// Readers see the old content or the new, never a part. A device, pipe or link is written in place.
void ReplaceFile(const fs::path& path, std::string_view content);
bool IsWrittenInPlace(const fs::path& path);

// The first executable called `name` on PATH, or else in `more_folders`.
std::optional<fs::path> FindProgram(std::string_view name,
                                    const std::vector<fs::path>& more_folders = {});

// Nothing if the variable is unset or empty.
std::optional<std::string> Environment(const char* name);

// An amount of a file system: what is free on it, or what a run needs of it.
struct DiskSpace {
  uint64_t bytes = 0;
  uint64_t inodes = 0;

  bool Holds(const DiskSpace& need) const { return bytes >= need.bytes && inodes >= need.inodes; }
};

// The file system that holds `path`, or that would hold it once it is created.
struct FileSystem {
  explicit FileSystem(const fs::path& path);

  // What mtbench may still fill. A reserve stays for the server and for everybody else: 10% of the
  // file system, at most 1 GiB, and 1,000 inodes.
  DiskSpace Usable() const;
  // Throws Failure if nothing of that would be left after so many more bytes.
  void StopBeforeFull(uint64_t more = 0) const;

  // Such as "ext4" or "tmpfs".
  std::string Type() const;
  bool InMemory() const;

  fs::path folder;  // The nearest folder that exists.
};

// The allocated size of everything under `folder`, without the subfolders that are called
// `except`. Nothing if a part cannot be read.
std::optional<uint64_t> AllocatedBytes(const fs::path& folder, std::string_view except = "");

// As fs::remove_all, with several threads. It leaves what it cannot remove, and follows no link.
void RemoveLargeFolder(const fs::path& folder);

}  // namespace mtbench
