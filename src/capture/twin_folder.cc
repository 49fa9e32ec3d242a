#include "capture/twin_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

Failure CannotWrite(const fs::path& path, std::string_view reason) {
  return Failure(
      "cannot write {}: {}. Nothing is kept; run again with --out on a disk that has room",
      path.string(), reason);
}

}  // namespace

TwinFolder::File::File(fs::path path)
    : path_(std::move(path)), descriptor_(OpenFile(path_, O_WRONLY | O_CREAT | O_EXCL)) {}

void TwinFolder::File::Write(std::string_view text) {
  unwritten_ += text;
  if (unwritten_.size() >= kMiB) Flush();
}

// The server may be on the same disk.
void TwinFolder::File::Flush() {
  if (FileSystem(path_).Usable().bytes < unwritten_.size())
    throw CannotWrite(path_, "the disk is nearly full");
  if (!descriptor_.Write(unwritten_)) throw CannotWrite(path_, ErrnoText());
  unwritten_.clear();
}

void TwinFolder::Check(const fs::path& path) {
  std::error_code unreadable;
  if (Exists(path) && !(IsFolder(path) && fs::is_empty(path, unreadable)))
    throw Refusal("{} exists, and is no empty folder; remove it, or give another --out",
                  path.string());
}

TwinFolder::TwinFolder(const fs::path& path, uint64_t bytes) : path_(path) {
  Check(path);
  if (!IsFolder(path) || chmod(path.c_str(), S_IRWXU) != 0)
    throw Refusal("cannot make {} a folder that only you can read; give another --out",
                  path.string());
  if (const uint64_t usable = FileSystem(path).Usable().bytes; usable < bytes)
    throw Refusal(
        "the samples have about {} of rows, and the disk of {} has {} to spare; free some, or give "
        "another --out",
        FormatBytes(bytes), path.string(), FormatBytes(usable));
}

TwinFolder::~TwinFolder() {
  for (const File& file : files_) unlink(file.path_.c_str());
}

TwinFolder::File& TwinFolder::Add(const std::string& name) {
  return files_.emplace_back(path_ / name);
}

void TwinFolder::FinishWith(const std::string& name, std::string_view text) {
  File& last = Add(name + "~");
  last.Write(text);
  for (File& file : files_) {
    file.Flush();
    if (fsync(file.descriptor_.get()) != 0) throw CannotWrite(file.path_, ErrnoText());
  }
  if (rename(last.path_.c_str(), (path_ / name).c_str()) != 0)
    throw CannotWrite(path_ / name, ErrnoText());
  files_.clear();
}

}  // namespace mtbench
