#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "mtbench/server/sandbox.h"

namespace mtbench {
namespace {

constexpr std::string_view kRecordName = "mtbench-sandbox.json";
constexpr std::string_view kReserveName = "mtbench-reserve";
constexpr std::string_view kTemporaryStem = "mtbench-";

// The record goes last, so that a removal which is cut short is taken up again.
void RemoveSandbox(const fs::path& folder) {
  RemoveLargeFolder(folder / "data");
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

fs::path MakePrivate(const SandboxSettings& settings) {
  const fs::path location = fs::absolute(SandboxLocation(settings));
  std::string path =
      settings.folder ? location : location / fmt::format("{}XXXXXX", kTemporaryStem);
  const bool made =
      settings.folder ? chmod(path.c_str(), S_IRWXU) == 0 : mkdtemp(path.data()) != nullptr;
  if (!made)
    throw Refusal("cannot make a private folder at {}: {}; choose a folder of your own",
                  location.string(), ErrnoText());
  return fs::canonical(path);
}

// A server needs room to start, also if it is started only to drop what filled the disk.
void ReserveRoomToStart(const fs::path& file) {
  const FileDescriptor reserve(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  constexpr off_t kRoom = 32 * kMiB;
  for (off_t size = 0; size < kRoom; size += kMiB) {
    if (posix_fallocate(reserve.get(), size, kMiB) != 0) return;
  }
}

ServerProgram FindProgramFor(const SandboxSettings& settings,
                             const std::optional<SandboxRecord>& record) {
  const bool as_before = record && !settings.program && fs::exists(record->program);
  return ServerProgram::Find(as_before ? record->program : settings.program);
}

void CheckAgainst(const SandboxRecord& record, const SandboxSettings& settings,
                  const Dialect& dialect) {
  if (record.series != dialect.Series())
    throw Refusal(
        "sandbox {} holds the data of {}, not of {}; name that server with --mysqld, or choose "
        "another folder",
        settings.folder->string(), record.series, dialect.Series());
  if (settings.page_size.value_or(record.page_size) != record.page_size)
    throw Refusal(
        "sandbox {} has a page size of {}, which cannot change; {}, or choose another folder",
        settings.folder->string(), record.page_size,
        settings.config_options.empty() ? "leave --page-size out" : "give that as --page-size");
}

void RunCoreUtility(Strings words) {
  words.front() = FindProgram(words.front(), {"/bin"}).value_or(words.front());
  RunPatiently({.arguments = std::move(words)}, "cannot copy the sandbox's data", std::nullopt);
}

// Byte by byte, since Btrfs and XFS would turn a library's copy into a link that takes no time.
void CopyFile(const fs::path& from, const fs::path& to, std::vector<char>& block) {
  const FileDescriptor source = OpenFile(from, O_RDONLY);
  const FileDescriptor target = OpenFile(to, O_WRONLY | O_CREAT | O_EXCL);
  while (const ssize_t got = read(source.get(), block.data(), block.size())) {
    ThrowIfInterrupted();
    if (got < 0 || !target.Write({block.data(), static_cast<size_t>(got)}))
      throw Failure("cannot copy {}: {}", from.string(), ErrnoText());
  }
}

}  // namespace

std::optional<SandboxRecord> SandboxRecord::Read(const fs::path& folder) {
  if (!Exists(folder)) return std::nullopt;
  const std::optional<std::string> text = ReadFile(folder / kRecordName, kMiB);
  if (!text) {
    // The root of a fresh file system is as good as empty.
    const auto is_content = [](const fs::directory_entry& entry) {
      return entry.path().filename() != "lost+found";
    };
    std::error_code error;
    const fs::directory_iterator entries(folder, error);
    if (!error && std::none_of(begin(entries), end(entries), is_content)) return std::nullopt;
    throw Refusal(
        "{} is neither an empty folder nor a sandbox of yours; give --sandbox a new folder",
        folder.string());
  }
  try {
    const auto json = nlohmann::json::parse(*text);
    if (const int version = json.at("format_version"); version != kFormatVersion)
      throw Refusal(
          "sandbox {} has format version {}, and this mtbench reads version {}; use the release "
          "that made it",
          folder.string(), version, kFormatVersion);
    return SandboxRecord{json.at("series"), json.at("program").get<std::string>(),
                         json.at("page_size"), json.at("temporary")};
  } catch (const nlohmann::json::exception& damage) {
    throw Refusal("{} is damaged ({}); give --sandbox a new folder",
                  (folder / kRecordName).string(), damage.what());
  }
}

fs::path SandboxLocation(const SandboxSettings& settings) {
  if (settings.folder) return *settings.folder;
  if (settings.parent) return *settings.parent;
  if (const auto chosen = Environment("TMPDIR")) return *chosen;
  // /tmp is often in memory, where syncs cost nothing and a large catalog does not fit.
  for (const std::string& folder :
       {std::string("/var/tmp"), std::string("/tmp"), Environment("HOME").value_or(".")}) {
    if (access(folder.c_str(), W_OK) == 0 && !FileSystem(folder).InMemory()) return folder;
  }
  return ".";
}

void RemoveAbandonedSandboxes(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    struct stat info = {};
    if (!entry.path().filename().string().starts_with(kTemporaryStem) ||
        lstat(entry.path().c_str(), &info) != 0 || !S_ISDIR(info.st_mode) ||
        info.st_uid != geteuid())
      continue;
    try {
      const auto record = SandboxRecord::Read(entry.path());
      if (!record || !record->temporary) continue;
      if (const FileDescriptor lock = TryLockFolder(entry.path())) RemoveSandbox(entry.path());
    } catch (const Refusal&) {
      continue;  // Not a sandbox, so not ours to remove.
    }
  }
}

SandboxFolder::SandboxFolder(const SandboxSettings& settings, const SandboxRecord& record)
    : location_(SandboxLocation(settings)),
      path_(MakePrivate(settings)),
      temporary_(!settings.folder),
      lock_(TryLockFolder(path_)) {
  if (!lock_ || temporary_) location_.Disown();  // Others may be about to use it.
  if (!lock_)
    throw Refusal("another mtbench is using sandbox {}; wait for it, or choose another folder",
                  path_.string());
  fs::remove(path_ / kReserveName);
  fs::remove_all(path_ / kScratchName);
  const nlohmann::ordered_json json = {{"format_version", SandboxRecord::kFormatVersion},
                                       {"series", record.series},
                                       {"program", Printable(record.program.string())},
                                       {"page_size", record.page_size},
                                       {"temporary", temporary_}};
  const std::string text = json.dump(2) + "\n";
  try {
    if (ReadFile(path_ / kRecordName, kMiB) != text) ReplaceFile(path_ / kRecordName, text);
  } catch (const Failure& failure) {
    if (temporary_) RemoveSandbox(path_);
    throw Refusal("{}; free some space, or put the sandbox elsewhere", failure.what());
  }
}

SandboxFolder::~SandboxFolder() {
  std::error_code ignored;
  fs::remove_all(path_ / kScratchName, ignored);
  if (temporary_) {
    RemoveSandbox(path_);
  } else if (fs::exists(path_ / "data", ignored)) {
    ReserveRoomToStart(path_ / kReserveName);
  }
}

fs::path SandboxFolder::PlainPath() const {
  constexpr size_t kLongest = 90;  // A socket's whole path must fit in 107 bytes.
  const std::string& path = path_.native();
  const bool plain = path.size() <= kLongest && ShellQuote(path) == path && !Contains(path, ":");
  return plain ? path : fmt::format("/proc/{}/fd/{}", getpid(), lock_.get());
}

SandboxSurvey::SandboxSurvey(const SandboxSettings& settings)
    : record(settings.folder ? SandboxRecord::Read(*settings.folder) : std::nullopt),
      program(FindProgramFor(settings, record)),
      usable(FileSystem(SandboxLocation(settings)).Usable()) {
  if (settings.durability == Durability::kOff) FindSyncSuppressor();
  if (record) CheckAgainst(*record, settings, program.dialect);
}

DiskSpace SandboxSurvey::RoomWith(const SandboxSettings& settings) const {
  DiskSpace room = usable;
  if (!record) room.bytes -= std::min(room.bytes, EmptyServerBytes(settings, program.dialect));
  return room;
}

uint64_t KeptRedoBytes(const SandboxSettings& settings) {
  if (!settings.folder) return 0;
  const fs::path data = *settings.folder / "data";
  uint64_t bytes = AllocatedBytes(data / "#innodb_redo").value_or(0);
  std::error_code missing;
  for (int i = 0; !missing; ++i) {
    const uint64_t size = fs::file_size(data / fmt::format("ib_logfile{}", i), missing);
    if (!missing) bytes += size;
  }
  return bytes;
}

void CloneFolder(const fs::path& from, const fs::path& to, bool writes_out) {
  RunCoreUtility({"cp", "--archive", "--reflink=auto", "--no-target-directory", from, to});
  if (writes_out) RunCoreUtility({"sync", "--file-system", to});
}

ColdCopy::ColdCopy(fs::path folder, const fs::path& scratch)
    : folder_(std::move(folder)), copy_(scratch / "copy") {
  DiskSpace need;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    ThrowIfInterrupted();
    ++need.inodes;
    if (!entry.is_regular_file()) continue;
    bytes_ += entry.file_size();
    const FileDescriptor file = OpenFile(entry.path(), O_RDONLY);
    sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
  }
  need.bytes = bytes_ + need.inodes * 4 * kKiB;
  if (!FileSystem(folder_).Usable().Holds(need))
    throw Failure("the disk has no room for a copy of the data ({}); use fewer --tables",
                  FormatBytes(need.bytes));
}

ColdCopy::~ColdCopy() { RemoveLargeFolder(copy_); }

void ColdCopy::Make() const {
  std::vector<char> block(kMiB);
  fs::create_directories(copy_);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    const fs::path target = copy_ / entry.path().lexically_relative(folder_);
    if (entry.is_directory()) fs::create_directory(target);
    if (entry.is_regular_file()) CopyFile(entry.path(), target, block);
  }
  if (syncfs(OpenFile(copy_, O_RDONLY).get()) != 0)
    throw Failure("cannot write the copy out: {}", ErrnoText());
}

}  // namespace mtbench
