#include "report/result_folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

namespace mtbench {
namespace {

// A folder of --out can hold an earlier run, and the user's own files under the same names. They
// are told apart by what is in them.
struct OwnFile {
  bool IsIn(const fs::path& folder) const {
    std::error_code ignored;
    if (!fs::is_regular_file(folder / name, ignored)) return false;
    const auto start = ReadFile(folder / name, 4 * kKiB);
    return start && (start->empty() || Contains(*start, mark));
  }

  std::string_view name;
  std::string_view mark;  // Near the start of every such file.
};

constexpr OwnFile kResult{"result.json", R"("executable": "mtbench")"};
constexpr OwnFile kRunFile{kRunFileName, R"("format": "mtbench-run")"};
constexpr OwnFile kSeries{"series.jsonl", R"("total_operations":)"};
constexpr OwnFile kReport{"report.html", "<title>mtbench report</title>"};

// A profile's folder is named like its row, such as create_tables-1000_layout-file_threads-4.
bool IsOwnProfile(const fs::directory_entry& entry) {
  const auto is_like = [&](const char* pattern) {
    return fnmatch(pattern, entry.path().filename().c_str(), 0) == 0;
  };
  return entry.is_directory() &&
         (is_like("*_tables-[0-9]*_layout-*") || is_like("*_threads-[0-9]*"));
}

// Relative to `folder`.
std::vector<fs::path> FindEarlierRun(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const OwnFile& file : {kResult, kRunFile, kSeries, kReport}) {
    if (file.IsIn(folder)) entries.emplace_back(file.name);
  }
  if (!kResult.IsIn(folder) && !kSeries.IsIn(folder)) return entries;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / "profiles", ignored)) {
    if (IsOwnProfile(entry)) entries.push_back("profiles" / entry.path().filename());
  }
  return entries;
}

// Throws Refusal if a file that this run will write exists, and no run of mtbench wrote it.
void RefuseToOverwriteOthersFiles(const fs::path& folder, bool with_report) {
  std::vector<OwnFile> files = {kResult, kRunFile, kSeries};
  if (with_report) files.push_back(kReport);
  for (const OwnFile& file : files) {
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(folder / file.name, ignored)) && !file.IsIn(folder))
      throw Refusal(
          "{} is not from mtbench, and would be overwritten; move it, or choose another --out",
          (folder / file.name).string());
  }
}

// Moves what an earlier run wrote into a new `earlier-N/`, and gives that path.
fs::path MoveEarlierRunAside(const fs::path& folder) {
  int number = 1;
  while (fs::exists(folder / fmt::format("earlier-{}", number))) ++number;
  fs::path aside = folder / fmt::format("earlier-{}", number);
  for (const fs::path& entry : FindEarlierRun(folder)) {
    fs::create_directories((aside / entry).parent_path());
    fs::rename(folder / entry, aside / entry);
  }
  if (fs::exists(aside / "profiles")) rmdir((folder / "profiles").c_str());  // Only if empty.
  return aside;
}

// The same for its option files. Those are apart, since a later run may be using them.
void MoveEarlierOptionFiles(const fs::path& folder, const fs::path& aside) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const bool is_named_so =
        name == "tuned.cnf" || fnmatch("tuned-[0-9]*.cnf", name.c_str(), 0) == 0;
    if (!is_named_so || !OwnFile{name, kOptionFileMark}.IsIn(folder)) continue;
    fs::create_directories(aside);
    fs::rename(entry.path(), aside / name);
  }
}

// Permission bits do not tell: root passes them, yet cannot write to /proc or a read-only disk.
void TryWritingIn(const fs::path& folder, const fs::path& target) {
  std::string trial = folder / ".mtbench-XXXXXX";
  const FileDescriptor file(mkstemp(trial.data()));
  const bool written = file && file.Write(std::string(4 * kKiB, ' '));
  const std::string reason = ErrnoText();
  if (file) unlink(trial.c_str());
  if (!written)
    throw UsageError("cannot write {}: {}; choose another place", target.string(), reason);
}

bool IsWithin(const fs::path& inner, const fs::path& outer) {
  const auto plain = [](const fs::path& path) {
    return (fs::weakly_canonical(fs::absolute(path)) / "").string();
  };
  return plain(inner).starts_with(plain(outer));
}

}  // namespace

ResultFolder::ResultFolder(fs::path path, const std::optional<fs::path>& sandbox, bool with_report)
    : path_(std::move(path)) {
  TryWritingIn(FileSystem(path_).folder, path_);
  // A new sandbox must be empty, so a folder within one is locked only once it is used.
  if (!sandbox || !IsWithin(path_, *sandbox)) {
    made_.emplace(path_);
    lock_ = TryLockFolder(path_);
    if (!lock_ && errno == EWOULDBLOCK) {
      made_->Disown();
      throw Refusal("another mtbench is writing into {}; wait for it, or choose another --out",
                    path_.string());
    }
  }
  RefuseToOverwriteOthersFiles(path_, with_report);
}

void ResultFolder::Open() {
  if (series_) return;
  fs::create_directories(path_);
  if (!lock_) lock_ = TryLockFolder(path_);
  aside_ = MoveEarlierRunAside(path_);
  series_ = OpenFile(path_ / "series.jsonl", O_WRONLY | O_CREAT | O_APPEND, 0666);
}

void ResultFolder::Save(std::string_view file_name, const std::string& content) {
  Open();
  ReplaceFile(path_ / file_name, content);
}

fs::path ResultFolder::SaveOptionFile(const std::string& content) {
  Open();
  if (!std::exchange(has_option_file_, true)) MoveEarlierOptionFiles(path_, aside_);
  fs::path file = path_ / "tuned.cnf";
  for (int more = 2; fs::exists(fs::symlink_status(file)); ++more)
    file.replace_filename(fmt::format("tuned-{}.cnf", more));
  ReplaceFile(file, content);
  return file;
}

void ResultFolder::AppendInterval(const std::string& row, size_t repetition, const Snapshot& from,
                                  const Snapshot& to, const Figures& more) {
  Open();
  const double seconds = Seconds(to.elapsed - from.elapsed);
  nlohmann::ordered_json line = {
      {"format_version", kSeriesFormatVersion},
      {"name", Printable(row)},
      {"repetition", repetition},
      {"elapsed_s", Seconds(to.elapsed)},
      {"interval_s", seconds},
      {"operations", to.operations - from.operations},
      {"total_operations", to.operations},
      {"items_per_second", Ratio(to.operations - from.operations, seconds)}};
  if (const Histogram latency = to.latency.Since(from.latency); latency.count() > 0) {
    line["p50_us"] = Micros(latency.Percentile(0.5));
    line["p99_us"] = Micros(latency.Percentile(0.99));
    line["max_us"] = Micros(latency.max());
  }
  for (const auto& [name, figure] : more.by_name()) line[name] = figure.value;
  if (!series_.Write(line.dump() + "\n"))
    throw Failure("cannot write to {}: {}", path_.string(), ErrnoText());
}

fs::path ResultFolder::MakeProfileFolder(const std::string& row, size_t repetition) {
  Open();
  constexpr size_t kLongestName = 200;
  std::string name = ReplaceAll(ReplaceAll(row, "/", "_"), ":", "-").substr(0, kLongestName);
  if (repetition > 0) name += fmt::format("_repetition-{}", repetition);
  fs::path folder = path_ / "profiles" / name;
  for (int more = 2; !fs::create_directories(folder); ++more)
    folder.replace_filename(fmt::format("{}+{}", name, more));
  return folder;
}

void CheckWritableFile(const fs::path& file) {
  if (IsFolder(file))
    throw UsageError("cannot write {}: it is a folder; name a file", file.string());
  if (Exists(file) && access(file.c_str(), W_OK) != 0)
    throw UsageError("cannot write {}: {}; choose another place", file.string(), ErrnoText());
  if (!IsWrittenInPlace(file)) TryWritingIn(fs::absolute(file).parent_path(), file);
}

}  // namespace mtbench
