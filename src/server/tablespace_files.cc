#include "mtbench/server/tablespace_files.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

constexpr const char* kData = ".ibd";
constexpr const char* kConfig = ".cfg";
constexpr const char* kUnfinished = ".import";  // A second name of the copy, while it is imported.

fs::path With(fs::path table, const char* ending) { return table += ending; }

Failure CannotWrite(const fs::path& file) {
  return Failure(
      "cannot write {}: {}. If the disk is full, free some space and run the same command again, "
      "or clean up with --mode drop",
      file.string(), ErrnoText());
}

// The copy bears the time 0 until the server first writes to it.
void CopyFile(const fs::path& from, const fs::path& to) {
  const FileDescriptor in = OpenFile(from, O_RDONLY);
  const FileDescriptor out = OpenFile(to, O_WRONLY | O_CREAT | O_EXCL, 0660);
  ssize_t sent = 0;
  while ((sent = sendfile(out.get(), in.get(), nullptr, 64 * kMiB)) > 0) ThrowIfInterrupted();
  struct stat folder = {};
  constexpr std::array<timespec, 2> kEpoch{};
  if (sent < 0 || stat(to.parent_path().c_str(), &folder) != 0 ||
      (folder.st_uid != geteuid() && fchown(out.get(), folder.st_uid, folder.st_gid) != 0) ||
      futimens(out.get(), kEpoch.data()) != 0)
    throw CannotWrite(to);
}

}  // namespace

bool IsExported(const fs::path& table) {
  return IsReadable(With(table, kData)) && IsReadable(With(table, kConfig));
}

void BeginImport(const fs::path& from, const fs::path& to) {
  // Files are copied too fast for the guard of a phase, and a server cannot drop on a full disk.
  FileSystem(to).StopBeforeFull(fs::file_size(With(from, kData)));
  try {
    CopyFile(With(from, kData), With(to, kUnfinished));
  } catch (const Error&) {
    EndImport(to);
    throw;
  }
}

void PlaceImport(const fs::path& from, const fs::path& to) {
  CopyFile(With(from, kConfig), With(to, kConfig));
  if (link(With(to, kUnfinished).c_str(), With(to, kData).c_str()) != 0)
    throw CannotWrite(With(to, kData));
}

void EndImport(const fs::path& table) {
  for (const char* ending : {kConfig, kUnfinished}) unlink(With(table, ending).c_str());
}

bool IsImportUnfinished(const fs::path& table) { return Exists(With(table, kUnfinished)); }

void RemoveTablespaceFiles(const fs::path& table) {
  unlink(With(table, kData).c_str());
  EndImport(table);
}

void RemoveUnimportedCopies(const fs::path& data_folder) {
  std::error_code ignored;
  for (const auto& entry : fs::recursive_directory_iterator(data_folder, ignored)) {
    const fs::path& file = entry.path();
    if (file.extension() != kUnfinished) continue;
    const fs::path table = file.parent_path() / file.stem();
    if (struct stat data = {}; stat(With(table, kData).c_str(), &data) == 0 && data.st_mtime == 0)
      unlink(With(table, kData).c_str());
  }
}

}  // namespace mtbench
