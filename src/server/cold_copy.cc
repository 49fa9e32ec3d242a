#include "mtbench/server/cold_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include "mtbench/base/disk.h"
#include "mtbench/base/error.h"
#include "mtbench/base/signals.h"
#include "mtbench/base/units.h"

namespace mtbench {
namespace {

FileDescriptor Open(const fs::path& path, int flags) {
  FileDescriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throw Failure("cannot open {}: {}", path.string(), ErrnoText());
  return file;
}

// Byte by byte, since Btrfs and XFS would turn a library's copy into a link that takes no time.
void CopyFile(const fs::path& from, const fs::path& to, std::vector<char>& block) {
  const FileDescriptor source = Open(from, O_RDONLY);
  const FileDescriptor target = Open(to, O_WRONLY | O_CREAT | O_EXCL);
  while (const ssize_t got = read(source.get(), block.data(), block.size())) {
    ThrowIfInterrupted();
    if (got < 0 || !target.Write({block.data(), static_cast<size_t>(got)})) {
      throw Failure("cannot copy {}: {}", from.string(), ErrnoText());
    }
  }
}

}  // namespace

ColdCopy::ColdCopy(fs::path folder, const fs::path& scratch)
    : folder_(std::move(folder)), copy_(scratch / "copy") {
  DiskSpace need;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    ThrowIfInterrupted();
    ++need.inodes;
    if (!entry.is_regular_file()) continue;
    bytes_ += entry.file_size();
    const FileDescriptor file = Open(entry.path(), O_RDONLY);
    sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
  }
  need.bytes = bytes_ + need.inodes * 4 * kKiB;
  if (!FileSystem(folder_).Usable().Holds(need)) {
    throw Failure("the disk has no room for a copy of the data ({}); use fewer --tables",
                  FormatBytes(static_cast<double>(need.bytes)));
  }
}

ColdCopy::~ColdCopy() {
  std::error_code ignored;
  fs::remove_all(copy_, ignored);
}

void ColdCopy::Make() const {
  std::vector<char> block(kMiB);
  fs::create_directories(copy_);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    const fs::path target = copy_ / entry.path().lexically_relative(folder_);
    if (entry.is_directory()) fs::create_directory(target);
    if (entry.is_regular_file()) CopyFile(entry.path(), target, block);
  }
  if (syncfs(Open(copy_, O_RDONLY).get()) != 0)
    throw Failure("cannot write the copy out: {}", ErrnoText());
}

}  // namespace mtbench
