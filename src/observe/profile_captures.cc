#include "observe/profile_captures.h"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "mtbench/observe/capture.h"
#include "mtbench/observe/lock_waits.h"
#include "mtbench/observe/time_split.h"
#include "observe/hot_code.h"

namespace mtbench {
namespace {

using Json = nlohmann::json;

constexpr FindingKind kCpuQuality{
    "quality", "", "{samples} samples; {unknown} of frames unknown, {lost} of events lost"};
constexpr FindingKind kDiskWaits{"disk_waits", "Disk waits", ""};
constexpr FindingKind kLockQuality{"quality", "",
                                   "by eBPF; {unknown} of frames unknown, {lost} of events lost"};
constexpr FindingKind kKernelUnseen{"time_not_split", "Time went",
                                    "not known, because time in the kernel could not be sampled",
                                    Severity::kCaveat, "run as root"};
constexpr FindingKind kStripped{"stripped", "Symbols",
                                "the server is stripped, so much of its code has no name",
                                Severity::kCaveat, "install {package}"};

Json Load(const fs::path& file) { return Json::parse(std::ifstream(file)); }

Finding QualityOf(const Json& capture, const FindingKind& kind) {
  return {kind,
          {{"unknown", as::Share(capture.at("unknown_frame_share"))},
           {"lost", as::Share(capture.at("lost_event_share"))}}};
}

// Once, though both captures know it.
void NoteIfStripped(const Json& capture, Findings& findings) {
  const Json& symbols = capture.at("symbols");
  const auto is_noted = [](const Finding& finding) { return finding.kind == &kStripped; };
  if (!symbols.at("stripped") || std::any_of(findings.begin(), findings.end(), is_noted)) return;
  const std::string package = symbols.at("package");
  findings.push_back({kStripped, {{"package", package.empty() ? "its debug symbols" : package}}});
}

class CpuCapture : public Observer {
 public:
  CpuCapture(pid_t server, const fs::path& folder, int hertz, bool splits_time)
      : folder_(folder),
        splits_time_(splits_time),
        capture_("flamegraph", server, folder, {"--frequency", std::to_string(hertz)}) {}

  void Start() override { capture_.Start(); }
  void Stop() override { capture_.Stop(); }

  void Report(Result& result) override {
    capture_.Finish();
    const Json profile = Load(folder_ / "cpu.json");
    if (splits_time_) SplitTime(profile, result);
    for (const Finding& stages : CpuByStage(profile, result)) result.findings.push_back(stages);
    Finding quality = QualityOf(profile, kCpuQuality);
    quality.facts.push_back({"samples", as::Count(profile.at("samples"))});
    result.findings.push_back(HottestCode(profile, result).With(quality));
    NoteIfStripped(profile, result.findings);
  }

 private:
  static void SplitTime(const Json& profile, Result& result) {
    if (!profile.at("includes_kernel")) {
      result.findings.emplace_back(kKernelUnseen);
      return;
    }
    const double kept = 1 - profile.at("lost_event_share").get<double>();
    ReportTimeSplit({.cpu_us = profile.at("statement_us").get<double>() / kept}, result);
  }

  fs::path folder_;
  bool splits_time_;
  Capture capture_;
};

class LockCapture : public Observer {
 public:
  LockCapture(pid_t server, const fs::path& folder, Connection* admin)
      : folder_(folder),
        serves_clients_(admin != nullptr),
        names_(fs::absolute(folder / "lock-names.tsv")),
        capture_("contention", server, folder, {"--names", names_}) {
    // Now, because once the phase is over the capture must stop at once. Locks that the phase
    // itself creates belong to single tables, and are named by their callers.
    std::ofstream names(names_);
    if (admin == nullptr) return;
    try {
      for (const char* table : {"mutex_instances", "rwlock_instances"}) {
        admin->ForEachRow(
            fmt::format("SELECT object_instance_begin, SUBSTRING_INDEX(name, '/', -1) "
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
    const std::optional<double> latency_us =
        serves_clients_ ? ReportTimeSplit(TimeOf(profile.at("sessions")), result) : std::nullopt;
    result.findings.push_back(LongestWaits(kLockWaits, WaitsOf(profile.at("locks")), latency_us)
                                  .With(QualityOf(profile, kLockQuality)));
    result.findings.push_back(LongestWaits(kDiskWaits, WaitsOf(profile.at("io")), latency_us));
    NoteIfStripped(profile, result.findings);
  }

 private:
  static SessionTime TimeOf(const Json& sessions) {
    return {.cpu_us = sessions.at("cpu_us"),
            .cpu_wait_us = sessions.at("cpu_wait_us").get<double>(),
            .locks_us = sessions.at("locks_us").get<double>(),
            .syncs_us = sessions.at("syncs_us").get<double>(),
            .page_reads_us = sessions.at("page_reads_us").get<double>()};
  }

  static std::vector<LockWait> WaitsOf(const Json& rows) {
    std::vector<LockWait> waits;
    for (const Json& row : rows) {
      waits.push_back({row.at("kind"), row.at("name"), row.at("caller"), row.at("waits"),
                       row.at("total_us"), row.at("statement_us"), row.at("stage")});
    }
    return waits;
  }

  fs::path folder_;
  bool serves_clients_;
  fs::path names_;
  Capture capture_;
};

}  // namespace

std::shared_ptr<Observer> CaptureCpu(pid_t server, const fs::path& folder, int hertz,
                                     bool splits_time) {
  return std::make_shared<CpuCapture>(server, folder, hertz, splits_time);
}

std::shared_ptr<Observer> CaptureLocks(pid_t server, const fs::path& folder, Connection* admin) {
  return std::make_shared<LockCapture>(server, folder, admin);
}

}  // namespace mtbench
