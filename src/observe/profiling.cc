#include "mtbench/observe/profiling.h"

#include <cmath>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

#include "mtbench/observe/capture.h"
#include "mtbench/observe/time_split.h"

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
  if (!symbols.at("stripped") || std::ranges::any_of(findings, is_noted)) return;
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
        admin->ForEachRow(fmt::format("SELECT object_instance_begin, SUBSTRING_INDEX(name, '/', "
                                      "-1) FROM performance_schema.{}",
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
    for (const Json& row : rows)
      waits.push_back({row.at("kind"), row.at("name"), row.at("caller"), row.at("waits"),
                       row.at("total_us"), row.at("statement_us"), row.at("stage")});
    return waits;
  }

  fs::path folder_;
  bool serves_clients_;
  fs::path names_;
  Capture capture_;
};

// Observers that hand a phase to the capture tools, and put what those found into the summary.
// Each is attached when it is returned, and writes into `folder`.

// CaptureLocks splits the latency better, so `splits_time` is for when that does not report first.
std::shared_ptr<Observer> CaptureCpu(pid_t server, const fs::path& folder, int hertz,
                                     bool splits_time) {
  return std::make_shared<CpuCapture>(server, folder, hertz, splits_time);
}

// Borrows `admin`, to get the names of locks from performance_schema.
std::shared_ptr<Observer> CaptureLocks(pid_t server, const fs::path& folder, Connection* admin) {
  return std::make_shared<LockCapture>(server, folder, admin);
}

constexpr FindingKind kByInstruments{
    "quality", "", "by performance_schema, which times uncontended acquisitions too"};
constexpr FindingKind kSplitNeedsEbpf{
    "waits_undivided", "",
    "for their share of the latency, run as root on the server's machine, with bpftrace"};

// A thread waits for a metadata lock on this condition. Other conditions are mostly idleness.
constexpr std::string_view kMetadataWait = "wait/synch/cond/sql/MDL_context::COND_wait_status";

std::string IsLockInstrument(std::string_view column) {
  return fmt::format(
      "({0} LIKE 'wait/synch/mutex/%' OR {0} LIKE 'wait/synch/%lock/%' OR {0}='{1}')", column,
      kMetadataWait);
}

void SwitchOn(Connection& admin, GlobalChanges& globals, std::string_view table,
              std::string_view column, const std::string& which) {
  std::vector<std::string> off;
  admin.ForEachRow(fmt::format("SELECT name FROM performance_schema.{} WHERE {}='NO' AND {}", table,
                               column, which),
                   [&](Connection::Row row) { off.emplace_back(row[0]); });
  if (off.empty()) return;
  if (!globals.allowed())
    throw Refusal(
        "--profile locks needs performance_schema's wait instruments here, and they are off; add "
        "--allow-set-global to let mtbench switch them on, and off again afterwards");
  globals.Apply(
      {.target = fmt::format("{}.{}", table, column), .before = 0, .after = 1, .rows = off});
}

class WaitSummaries : public Observer {
 public:
  WaitSummaries(Connection& admin, fs::path folder) : admin_(admin), folder_(std::move(folder)) {}

  void Start() override { before_ = Read(); }
  void Stop() override { after_ = Read(); }

  void Report(Result& result) override {
    std::vector<LockWait> waits;
    for (auto [instrument, wait] : after_) {
      const LockWait& earlier = before_[instrument];
      if (wait.waits <= earlier.waits) continue;
      wait.waits -= earlier.waits;
      wait.total_us -= earlier.total_us;
      waits.push_back(wait);
    }
    if (waits.empty())
      throw Failure(
          "performance_schema recorded no wait at all; start the server with "
          "performance_schema_instrument='wait/synch/%=ON'");
    std::ranges::sort(waits,
                      [](const LockWait& a, const LockWait& b) { return a.total_us > b.total_us; });
    Save(waits, Seconds(result.measurement.elapsed));
    result.findings.push_back(
        LongestWaits(kLockWaits, waits, std::nullopt).With(kByInstruments).With(kSplitNeedsEbpf));
  }

 private:
  using Totals = std::map<std::string, LockWait>;

  Totals Read() {
    constexpr double kPicosPerMicro = 1e6;
    Totals totals;
    const std::string sql =
        "SELECT event_name, count_star, sum_timer_wait FROM performance_schema."
        "events_waits_summary_global_by_event_name WHERE " +
        IsLockInstrument("event_name");
    admin_.ForEachRow(sql, [&](Connection::Row row) {
      const std::vector<std::string> path = Split(row[0], '/');  // wait/synch/KIND/MODULE/NAME
      std::string kind = path.at(2) == "mutex" ? "mutex" : "rwlock";
      if (path.at(3) == "innodb") kind.insert(0, "innodb-");
      totals[std::string(row[0])] = {row[0] == kMetadataWait ? "metadata-lock" : kind, path.back(),
                                     "", ParseNumber<uint64_t>(row[1]).value_or(0),
                                     ParseNumber<double>(row[2]).value_or(0) / kPicosPerMicro};
    });
    return totals;
  }

  void Save(const std::vector<LockWait>& waits, double seconds) const {
    nlohmann::ordered_json json = {
        {"format_version", 1}, {"source", "performance_schema"}, {"seconds", seconds}};
    std::string folded;
    for (const LockWait& wait : waits) {
      json["locks"].push_back({{"kind", wait.kind},
                               {"name", Printable(wait.name)},
                               {"caller", ""},
                               {"waits", wait.waits},
                               {"total_us", wait.total_us}});
      folded += fmt::format("{};{} {:.0f}\n", wait.kind, ReplaceAll(Printable(wait.name), ";", ":"),
                            std::ceil(wait.total_us));
    }
    ReplaceFile(folder_ / "locks.folded", folded);
    ReplaceFile(folder_ / "locks.json", json.dump(1) + "\n");
    const std::vector<std::string> render = {"--render", fs::absolute(folder_ / "locks.folded"),
                                             "--title",  "Lock waits, by performance_schema",
                                             "--unit",   "us"};
    if (const auto complaint = RunHelperTool("flamegraph", render)) throw Failure("{}", *complaint);
  }

  Connection& admin_;
  fs::path folder_;
  Totals before_;
  Totals after_;
};

// Lock waits from performance_schema, for when eBPF is out of reach. It times every acquisition,
// contended or not, and knows no callers.

// Switches on the instruments that are off. Throws Refusal, naming the fix, if it cannot or may
// not.
void EnableWaitInstruments(Connection& admin, const ServerInfo& server, GlobalChanges& globals) {
  if (!server.settings.IsOn("performance_schema"))
    throw Refusal(
        "--profile locks needs eBPF (as root, on the server's machine) or performance_schema, "
        "which is off; start the server with performance_schema=ON");
  try {
    SwitchOn(admin, globals, "setup_instruments", "enabled", IsLockInstrument("name"));
    SwitchOn(admin, globals, "setup_instruments", "timed", IsLockInstrument("name"));
    SwitchOn(admin, globals, "setup_consumers", "enabled", "name='global_instrumentation'");
  } catch (const ServerError& error) {
    if (error.kind() != ErrorKind::kDenied) throw;
    throw Refusal(
        "--profile locks needs `GRANT SELECT, UPDATE ON performance_schema.*` for this account");
  }
}

// Writes locks.json, locks.folded and locks.svg into `folder`. Borrows the connection.
std::shared_ptr<Observer> ObserveWaitSummaries(Connection& admin, const fs::path& folder) {
  return std::make_shared<WaitSummaries>(admin, folder);
}

constexpr Metric kProfiled{"profiled", Unit::kFlag, Better::kNeither, "profiled"};
constexpr FindingKind kCostOfProfile{"profiled", "Profiled",
                                     "which costs some throughput; the pictures are in\n{folder}",
                                     Severity::kCaveat};
constexpr FindingKind kStartNeedsEbpf{"locks_unknown", "Lock waits",
                                      "unknown: only eBPF sees a server that is starting",
                                      Severity::kCaveat, "run as root, with bpftrace"};

void Require(std::string_view tool, const std::vector<std::string>& check) {
  if (const auto complaint = RunHelperTool(tool, check))
    throw Refusal("cannot profile: {}", *complaint);
}

class ProfiledMark : public Observer {
 public:
  explicit ProfiledMark(fs::path folder) : folder_(std::move(folder)) {}

  void Report(Result& result) override {
    result.profiles = {folder_};
    result.figures.Set(kProfiled, 1);
    result.findings.push_back({kCostOfProfile, {{"folder", folder_.string()}}});
  }

 private:
  fs::path folder_;
};

class NoLocksAtStart : public Observer {
 public:
  void Report(Result& result) override { result.findings.emplace_back(kStartNeedsEbpf); }
};

std::shared_ptr<Observer> ObserveLocks(const ProfileTarget& target, bool by_ebpf,
                                       const fs::path& folder) {
  if (by_ebpf) return CaptureLocks(target.pid.value(), folder, target.admin);
  if (target.admin == nullptr) return std::make_shared<NoLocksAtStart>();
  return ObserveWaitSummaries(*target.admin, folder);
}

}  // namespace

Profiling::Profiling(ProfileRequest request) : request_(request) {
  if (request.cpu) Require("flamegraph", {"--check"});
  if (!request.locks) return;
  Require("flamegraph", {"--check-renderer"});
  if (request.lock_source == LockSource::kEbpf) Require("contention", {"--check"});
  if (request.lock_source == LockSource::kAuto)
    ebpf_complaint_ = RunHelperTool("contention", {"--check"});
}

bool Profiling::MayUseEbpf() const {
  return request_.lock_source != LockSource::kPerformanceSchema && !ebpf_complaint_;
}

ServerOptions Profiling::SandboxOptions() const {
  if (!request_.locks || MayUseEbpf()) return {};
  // A lock that is made while its instrument is off may never be timed.
  return {"performance_schema=ON", "performance_schema_instrument=wait/synch/%=ON"};
}

Profiler Profiling::For(Node& node) const {
  if (!request_.any()) return {};
  const LocalServer& local = node.local();
  if (!local.pid && (request_.cpu || request_.lock_source == LockSource::kEbpf))
    throw Refusal(
        "cannot profile: the server is not a process on this machine that this user may inspect. "
        "Run mtbench there as root, or ask for `--profile locks` alone, which can use "
        "performance_schema");
  if (request_.cpu) Require("flamegraph", {"--check", "--pid", std::to_string(*local.pid)});
  if (request_.locks && !(local.pid && MayUseEbpf()))
    EnableWaitInstruments(node.admin(), node.info(), node.globals());

  return [request = request_, may_use_ebpf = MayUseEbpf()](const ProfileTarget& target,
                                                           const fs::path& folder, bool is_brief) {
    const bool by_ebpf = target.pid && may_use_ebpf;
    Observers observers;
    if (request.locks) observers.push_back(ObserveLocks(target, by_ebpf, folder));
    // A server that is starting has no statements whose time could be split.
    const bool splits_time = !(request.locks && by_ebpf) && target.admin != nullptr;
    // In a virtual machine, the higher rate can cost a tenth of the throughput.
    const int hertz = is_brief ? 499 : 97;
    if (request.cpu)
      observers.push_back(CaptureCpu(target.pid.value(), folder, hertz, splits_time));
    observers.push_back(std::make_shared<ProfiledMark>(folder));
    return observers;
  };
}

}  // namespace mtbench
