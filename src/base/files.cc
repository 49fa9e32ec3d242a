#include "mtbench/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <future>
#include <limits>
#include <map>

#include "mtbench/base/text.h"
#include "mtbench/base/text_file.h"
#include "mtbench/base/units.h"

namespace mtbench {
namespace {

std::optional<std::string> ReadEvenAgain(const fs::path& path, size_t limit) {
  static std::map<fs::path, std::optional<std::string>> pipes;
  if (pipes.contains(path)) return pipes[path];
  std::error_code ignored;
  return fs::is_fifo(path, ignored) ? pipes[path] = ReadFile(path, limit) : ReadFile(path, limit);
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  const int saved = errno;
  if (fd_ >= 0) close(fd_);
  errno = saved;
}

bool FileDescriptor::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(fd_, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

FileDescriptor OpenFile(const fs::path& path, int flags, mode_t mode) {
  FileDescriptor file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (file) return file;
  throw Failure("cannot {} {}: {}", flags == O_RDONLY ? "read" : "write", path.string(),
                ErrnoText());
}

bool IsOpen(int descriptor) { return fcntl(descriptor, F_GETFD) >= 0; }

void OccupyStandardDescriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (!IsOpen(fd) && open("/dev/null", O_RDWR) != fd)
      throw Failure("cannot open /dev/null: {}", ErrnoText());
  }
}

FileDescriptor TryLockFolder(const fs::path& folder) {
  FileDescriptor handle(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!handle || flock(handle.get(), LOCK_EX | LOCK_NB) != 0) return FileDescriptor();
  return handle;
}

FolderIfUsed::FolderIfUsed(const fs::path& folder) {
  for (fs::path part = fs::absolute(folder); !Exists(part); part = part.parent_path())
    made_.push_back(part);
  std::error_code ignored;
  fs::create_directories(folder, ignored);  // Its first use will say what is wrong.
}

FolderIfUsed::~FolderIfUsed() {
  for (const fs::path& folder : made_) rmdir(folder.c_str());
}

std::optional<std::string> ReadFile(const fs::path& path, size_t limit) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 8192> block{};
  while (content.size() < limit) {
    const size_t wanted = std::min(block.size(), limit - content.size());
    const ssize_t got = read(file.get(), block.data(), wanted);
    if (got < 0) return std::nullopt;
    if (got == 0) break;
    content.append(block.data(), static_cast<size_t>(got));
  }
  return content;
}

std::string ReadUserText(const fs::path& path, std::string_view what, SizeLimit limit) {
  std::optional<std::string> text = ReadEvenAgain(path, limit.mebibytes * kMiB + 1);
  if (!text) throw UsageError("cannot read the {} {}: {}", what, path.string(), ErrnoText());
  if (text->size() > limit.mebibytes * kMiB)
    throw UsageError("the {} {} is over the limit of {} MiB; {}", what, path.string(),
                     limit.mebibytes, limit.remedy);
  const Blocks blocks = AsText(BlocksOf(*text), fmt::format("the {} {}", what, path.string()));
  std::string whole;
  for (std::string_view block; !(block = blocks()).empty();) whole += block;
  return whole;
}

std::string RestOfLine(const fs::path& file, std::string_view start) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(start)) return std::string(Trim(line.substr(start.size())));
  }
  return "";
}

bool Exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }
bool IsFolder(const fs::path& path) { return !path.empty() && Exists(path / ""); }
bool IsReadable(const fs::path& path) { return access(path.c_str(), R_OK) == 0; }

bool IsWrittenInPlace(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  return fs::exists(status) && !fs::is_regular_file(status);
}

void ReplaceFile(const fs::path& path, std::string_view content) {
  const bool in_place = IsWrittenInPlace(path);
  const fs::path scratch =
      in_place ? path : fs::path(fmt::format("{}.{}~", path.string(), getpid()));
  const FileDescriptor file(open(scratch.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file && file.Write(content) && (in_place || rename(scratch.c_str(), path.c_str()) == 0))
    return;
  const std::string reason = ErrnoText();
  if (!in_place) unlink(scratch.c_str());
  throw Failure("cannot write {}: {}", path.string(), reason);
}

std::optional<fs::path> FindProgram(std::string_view name,
                                    const std::vector<fs::path>& more_folders) {
  std::vector<fs::path> folders;
  for (const std::string& folder : Split(Environment("PATH").value_or(""), ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  Extend(folders, more_folders);
  for (const fs::path& folder : folders) {
    fs::path program = folder / name;
    if (access(program.c_str(), X_OK) == 0 && !fs::is_directory(program)) return program;
  }
  return std::nullopt;
}

std::optional<std::string> Environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

FileSystem::FileSystem(const fs::path& path) : folder(fs::absolute(path)) {
  while (!Exists(folder) && folder.has_relative_path()) folder = folder.parent_path();
  folder = fs::canonical(folder);
}

DiskSpace FileSystem::Usable() const {
  struct statvfs info = {};
  if (statvfs(folder.c_str(), &info) != 0)
    throw Failure("cannot read the free space of {}: {}", folder.string(), ErrnoText());

  const uint64_t reserve = std::min<uint64_t>(kGiB, info.f_blocks * info.f_frsize / 10);
  const bool counts_inodes = info.f_files != 0;  // Btrfs makes them as it needs them.
  return {Less(info.f_bavail * info.f_frsize, reserve),
          counts_inodes ? Less(info.f_favail, 1000) : UINT64_MAX};
}

void FileSystem::StopBeforeFull(uint64_t more) const {
  DiskSpace usable = Usable();
  usable.bytes = Less(usable.bytes, more);
  if (usable.bytes == 0 || usable.inodes == 0)
    throw Failure(
        "stopped before the disk of {} runs out of {}. Free some and run the same command again, "
        "or clean up with --mode drop",
        folder.string(), usable.bytes == 0 ? "space" : "inodes");
}

std::string FileSystem::Type() const {
  const std::string wanted = (folder / "").string();
  std::string type = "unknown";
  size_t longest = 0;
  std::ifstream mounts("/proc/self/mounts");
  for (std::string line; std::getline(mounts, line);) {
    const Strings fields = Split(line, ' ');
    if (fields.size() < 3) continue;
    const std::string point = (fs::path(ReplaceAll(fields[1], R"(\040)", " ")) / "").string();
    if (wanted.starts_with(point) && point.size() >= longest) {
      longest = point.size();
      type = fields[2];
    }
  }
  return type;
}

bool FileSystem::InMemory() const {
  const std::string type = Type();
  return type == "tmpfs" || type == "ramfs";
}

std::optional<uint64_t> AllocatedBytes(const fs::path& folder, std::string_view except) {
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
  if (!entries) return std::nullopt;
  uint64_t total = 0;
  while (const dirent* entry = readdir(entries.get())) {
    const std::string_view name = entry->d_name;
    struct stat info = {};
    // By its name within the folder, so that the kernel need not walk its whole path.
    if (name == "." || name == ".." ||
        fstatat(dirfd(entries.get()), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    total += static_cast<uint64_t>(info.st_blocks) * 512;
    if (!S_ISDIR(info.st_mode) || name == except) continue;
    const std::optional<uint64_t> within = AllocatedBytes(folder / name, except);
    if (!within) return std::nullopt;
    total += *within;
  }
  return total;
}

void RemoveLargeFolder(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> parts;
  if (fs::is_directory(fs::symlink_status(folder, error))) {
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
      parts.push_back(entry->path());
  }
  std::atomic<size_t> next = 0;
  const auto remove_parts = [&] {
    std::error_code ignored;
    for (size_t i = next++; i < parts.size(); i = next++) fs::remove_all(parts[i], ignored);
  };
  // More than there are CPUs, since a file system may wait for the disk to discard each file.
  std::array<std::future<void>, 16> removers;
  for (auto& remover : removers) remover = std::async(remove_parts);
  for (auto& remover : removers) remover.wait();
  fs::remove_all(folder, error);
}

}  // namespace mtbench
