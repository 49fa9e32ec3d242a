#include "report/earlier_run.h"

#include <fnmatch.h>
#include <unistd.h>

#include "mtbench/base/error.h"
#include "mtbench/results/result.h"
#include "report/run_file.h"

namespace mtbench {
namespace {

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

}  // namespace

void RefuseToOverwriteOthersFiles(const fs::path& folder, bool with_report) {
  std::vector<OwnFile> files = {kResult, kRunFile, kSeries};
  if (with_report) files.push_back(kReport);
  for (const OwnFile& file : files) {
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(folder / file.name, ignored)) && !file.IsIn(folder)) {
      throw Refusal(
          "{} is not from mtbench, and would be overwritten; move it, or choose another --out",
          (folder / file.name).string());
    }
  }
}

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

}  // namespace mtbench
