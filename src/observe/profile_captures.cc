#include "observe/profile_captures.h"

#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "mtbench/observe/capture.h"
#include "mtbench/observe/lock_waits.h"

namespace mtbench {
namespace {

using Json = nlohmann::json;

constexpr FindingKind kHottestCode{"hottest_code", "Hottest code", ""};
constexpr FindingKind kHotFunction{"function", "", "{share:>4}  {name:.70}"};
constexpr FindingKind kCpuQuality{
    "quality", "", "{samples} samples; {unknown} of frames unknown, {lost} of events lost"};
constexpr FindingKind kDiskWaits{"disk_waits", "Disk waits", ""};
constexpr FindingKind kLockQuality{
    "quality", "",
    "by eBPF, summed over threads; {unknown} of frames unknown, {lost} of events lost"};

Json Load(const fs::path& file) { return Json::parse(std::ifstream(file)); }

Finding QualityOf(const Json& capture, const FindingKind& kind) {
  return {kind,
          {{"unknown", as::Share(capture.at("unknown_frame_share"))},
           {"lost", as::Share(capture.at("lost_event_share"))}}};
}

class CpuCapture : public Observer {
 public:
  CpuCapture(pid_t server, const fs::path& folder)
      : folder_(folder), capture_("flamegraph", server, folder) {}

  void Start() override { capture_.Start(); }
  void Stop() override { capture_.Stop(); }

  void Report(Result& result) override {
    constexpr size_t kShown = 5;
    capture_.Finish();
    const Json profile = Load(folder_ / "cpu.json");
    Finding& hottest = result.findings.emplace_back(kHottestCode);
    for (const Json& function : profile.at("functions")) {
      if (hottest.details.size() == kShown) break;
      hottest.With({kHotFunction,
                    {{"share", as::Share(function.at("self_share"))},
                     {"name", function.at("name").get<std::string>()}}});
    }
    Finding quality = QualityOf(profile, kCpuQuality);
    quality.facts.push_back({"samples", as::Count(profile.at("samples"))});
    hottest.With(quality);
  }

 private:
  fs::path folder_;
  Capture capture_;
};

class LockCapture : public Observer {
 public:
  LockCapture(pid_t server, const fs::path& folder, Connection& admin)
      : folder_(folder),
        names_(fs::absolute(folder / "lock-names.tsv")),
        capture_("contention", server, folder, {"--names", names_}) {
    // Now, because once the phase is over the capture must stop at once. Locks that the phase
    // itself creates belong to single tables, and are named by their callers.
    std::ofstream names(names_);
    try {
      for (const char* table : {"mutex_instances", "rwlock_instances"}) {
        admin.ForEachRow(fmt::format("SELECT object_instance_begin, SUBSTRING_INDEX(name, '/', -1) "
                                     "FROM performance_schema.{}",
                                     table),
                         [&](Connection::Row row) { names << row[0] << '\t' << row[1] << '\n'; });
      }
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::kDenied && error.kind() != ErrorKind::kMissing) throw;
    }
  }

  LockCapture(const LockCapture&) = delete;
  LockCapture& operator=(const LockCapture&) = delete;
  ~LockCapture() override { std::remove(names_.c_str()); }

  void Start() override { capture_.Start(); }
  void Stop() override { capture_.Stop(); }

  void Report(Result& result) override {
    capture_.Finish();
    const Json profile = Load(folder_ / "locks.json");
    result.findings.push_back(LongestWaits(kLockWaits, WaitsOf(profile.at("locks")))
                                  .With(QualityOf(profile, kLockQuality)));
    result.findings.push_back(LongestWaits(kDiskWaits, WaitsOf(profile.at("io"))));
  }

 private:
  static std::vector<LockWait> WaitsOf(const Json& rows) {
    std::vector<LockWait> waits;
    for (const Json& row : rows)
      waits.push_back(
          {row.at("kind"), row.at("name"), row.at("caller"), row.at("waits"), row.at("total_us")});
    return waits;
  }

  fs::path folder_;
  fs::path names_;
  Capture capture_;
};

}  // namespace

std::shared_ptr<Observer> CaptureCpu(pid_t server, const fs::path& folder) {
  return std::make_shared<CpuCapture>(server, folder);
}

std::shared_ptr<Observer> CaptureLocks(pid_t server, const fs::path& folder, Connection& admin) {
  return std::make_shared<LockCapture>(server, folder, admin);
}

}  // namespace mtbench
