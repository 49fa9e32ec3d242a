#include "mtbench/observe/profiling.h"

#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

namespace mtbench {
namespace {

using Json = nlohmann::json;

constexpr FindingKind kCpuQuality{
    "quality", "", "{samples} samples; {unknown} of frames unknown, {lost} of events lost"};
constexpr FindingKind kDiskWaits{"disk_waits", "Disk waits", ""};
constexpr FindingKind kLockQuality{"quality", "",
                                   "by eBPF; {unknown} of frames unknown, {lost} of events lost"};
constexpr auto kKernelUnseen =
    CaveatKind("time_not_split", "Time went",
               "not known, because time in the kernel could not be sampled", "run as root");
constexpr auto kStripped =
    CaveatKind("stripped", "Symbols", "the server is stripped, so much of its code has no name",
               "install {package}");

Json Load(const fs::path& file) { return Json::parse(std::ifstream(file)); }

Finding QualityOf(const Json& capture, const FindingKind& kind) {
  return kind("unknown"_a = as::Share(capture.at("unknown_frame_share")),
              "lost"_a = as::Share(capture.at("lost_event_share")));
}

// Once, though both captures know it.
void NoteIfStripped(const Json& capture, Findings& findings) {
  const Json& symbols = capture.at("symbols");
  if (!symbols.at("stripped") || Includes(findings, &kStripped, &Finding::kind)) return;
  const std::string package = symbols.at("package");
  findings.push_back(kStripped("package"_a = package.empty() ? "its debug symbols" : package));
}

// Hands a phase to tools/flamegraph. LockCapture splits the latency better, so `splits_time` is
// for when that does not report first.
class CpuCapture : public Capture {
 public:
  CpuCapture(pid_t server, const fs::path& folder, int hertz, bool splits_time)
      : Capture("flamegraph", server, folder, {"--frequency", std::to_string(hertz)}),
        folder_(folder),
        splits_time_(splits_time) {}

  void Report(Result& result) override {
    Finish();
    const Json profile = Load(folder_ / "cpu.json");
    if (splits_time_) SplitTime(profile, result);
    Extend(result.findings, CpuByStage(profile, result));
    Finding quality = QualityOf(profile, kCpuQuality);
    quality.facts.push_back({"samples", as::Count(profile.at("samples"))});
    result.Add(HottestCode(profile, result).With(quality));
    NoteIfStripped(profile, result.findings);
  }

 private:
  static void SplitTime(const Json& profile, Result& result) {
    if (!profile.at("includes_kernel")) return result.Add(kKernelUnseen);
    const double kept = 1 - profile.at("lost_event_share").get<double>();
    ReportTimeSplit({.cpu_us = profile.at("statement_us").get<double>() / kept}, result);
  }

  fs::path folder_;
  bool splits_time_;
};

// Hands it to tools/contention. Borrows `admin`, to get the names of locks from performance_schema.
class LockCapture : public Capture {
 public:
  LockCapture(pid_t server, const fs::path& folder, Connection* admin)
      : Capture("contention", server, folder, {"--names", NamesIn(folder)}),
        folder_(folder),
        serves_clients_(admin != nullptr) {
    // Now, because once the phase is over the capture must stop at once. Locks that the phase
    // itself creates belong to single tables, and are named by their callers.
    std::ofstream names(NamesIn(folder));
    if (admin == nullptr) return;
    for (const std::string table : {"mutex_instances", "rwlock_instances"})
      admin->ForEachRowUnless(
          {ErrorKind::kDenied, ErrorKind::kMissing},
          "SELECT object_instance_begin, SUBSTRING_INDEX(name, '/', -1) FROM performance_schema." +
              table,
          [&](Connection::Row row) { names << row[0] << '\t' << row[1] << '\n'; });
  }
  ~LockCapture() override { std::remove(NamesIn(folder_).c_str()); }

  void Report(Result& result) override {
    Finish();
    const Json profile = Load(folder_ / "locks.json");
    const std::optional<double> latency_us =
        serves_clients_ ? ReportTimeSplit(TimeOf(profile.at("sessions")), result) : std::nullopt;
    result.Add(LongestWaits(kLockWaits, WaitsOf(profile.at("locks")), latency_us)
                   .With(QualityOf(profile, kLockQuality)));
    result.Add(LongestWaits(kDiskWaits, WaitsOf(profile.at("io")), latency_us));
    NoteIfStripped(profile, result.findings);
  }

 private:
  static fs::path NamesIn(const fs::path& folder) {
    return fs::absolute(folder / "lock-names.tsv");
  }

  static SessionTime TimeOf(const Json& sessions) {
    return {.cpu_us = sessions.at("cpu_us"),
            .cpu_wait_us = sessions.at("cpu_wait_us").get<double>(),
            .locks_us = sessions.at("locks_us").get<double>(),
            .syncs_us = sessions.at("syncs_us").get<double>(),
            .page_reads_us = sessions.at("page_reads_us").get<double>()};
  }

  static std::vector<LockWait> WaitsOf(const Json& rows) {
    return Map(rows, [&](const Json& row) {
      return LockWait{row.at("kind"),     row.at("name"),         row.at("caller"), row.at("waits"),
                      row.at("total_us"), row.at("statement_us"), row.at("stage")};
    });
  }

  fs::path folder_;
  bool serves_clients_;
};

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
  const Strings off = admin.Column(fmt::format(
      "SELECT name FROM performance_schema.{} WHERE {}='NO' AND {}", table, column, which));

  if (off.empty()) return;
  if (!globals.allowed())
    throw Refusal(
        "--profile locks needs performance_schema's wait instruments here, and they are off; add "
        "--allow-set-global to let mtbench switch them on, and off again afterwards");
  globals.Apply(
      {.target = fmt::format("{}.{}", table, column), .before = 0, .after = 1, .rows = off});
}

// Lock waits for when eBPF is out of reach. performance_schema times every acquisition, contended
// or not, and knows no callers. Borrows the connection.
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
    std::ranges::sort(waits, std::greater(), &LockWait::total_us);
    Save(waits, Seconds(result.measurement.elapsed));
    result.Add(
        LongestWaits(kLockWaits, waits, std::nullopt).With(kByInstruments).With(kSplitNeedsEbpf));
  }

 private:
  using Totals = std::map<std::string, LockWait>;

  Totals Read() {
    constexpr double kPicosPerMicro = 1e6;
    Totals totals;
    const std::string sql =
        "SELECT event_name, count_star, sum_timer_wait FROM "
        "performance_schema.events_waits_summary_global_by_event_name WHERE " +
        IsLockInstrument("event_name");
    admin_.ForEachRow(sql, [&](Connection::Row row) {
      const Strings path = Split(row[0], '/');  // wait/synch/KIND/MODULE/NAME
      std::string kind = path.at(2) == "mutex" ? "mutex" : "rwlock";
      if (path.at(3) == "innodb") kind.insert(0, "innodb-");
      totals[std::string(row[0])] = {row[0] == kMetadataWait ? "metadata-lock" : kind, path.back(),
                                     "", NumberIn(row[1]),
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
    const Strings render = {"--render", fs::absolute(folder_ / "locks.folded"),
                            "--title",  "Lock waits, by performance_schema",
                            "--unit",   "us"};
    if (const auto complaint = RunHelperTool("flamegraph", render)) throw Failure("{}", *complaint);
  }

  Connection& admin_;
  fs::path folder_;
  Totals before_;
  Totals after_;
};

// Switches on the instruments that are off. Throws Refusal, naming the fix, if it cannot.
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

constexpr Metric kProfiled{"profiled", kFlag, kNeither, "profiled"};
constexpr auto kCostOfProfile = CaveatKind(
    "profiled", "Profiled", "which costs some throughput; the pictures are in\n{folder}");
constexpr auto kStartNeedsEbpf =
    CaveatKind("locks_unknown", "Lock waits", "unknown: only eBPF sees a server that is starting",
               "run as root, with bpftrace");

void Require(std::string_view tool, const Strings& check) {
  if (const auto complaint = RunHelperTool(tool, check))
    throw Refusal("cannot profile: {}", *complaint);
}

void MarkProfiled(const fs::path& folder, Result& result) {
  result.profiles = {folder};
  result.figures.Set(kProfiled, 1);
  result.Add(kCostOfProfile("folder"_a = folder.string()));
}

std::shared_ptr<Observer> ObserveLocks(const ProfileTarget& target, bool by_ebpf,
                                       const fs::path& folder) {
  if (by_ebpf) return std::make_shared<LockCapture>(target.pid.value(), folder, target.admin);
  if (target.admin == nullptr)
    return Observe({.report = [](Result& result) { result.Add(kStartNeedsEbpf); }});
  return std::make_shared<WaitSummaries>(*target.admin, folder);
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

ServerOptions Profiling::SandboxOptions() const {
  if (!request_.locks || MayUseEbpf()) return {};
  // A lock that is made while its instrument is off may never be timed.
  return {"performance_schema=ON", "performance_schema_instrument=wait/synch/%=ON"};
}

Profiler Profiling::For(Server& server) const {
  if (!request_.any()) return {};
  const LocalServer& local = server.local();
  if (!local.pid && (request_.cpu || request_.lock_source == LockSource::kEbpf))
    throw Refusal(
        "cannot profile: the server is not a process on this machine that this user may inspect. "
        "Run mtbench there as root, or ask for `--profile locks` alone, which can use "
        "performance_schema");
  if (request_.cpu) Require("flamegraph", {"--check", "--pid", std::to_string(*local.pid)});
  if (request_.locks && !(local.pid && MayUseEbpf()))
    EnableWaitInstruments(server.admin(), server.info(), server.globals());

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
      observers.push_back(
          std::make_shared<CpuCapture>(target.pid.value(), folder, hertz, splits_time));
    observers.push_back(Observe({.report = std::bind_front(MarkProfiled, folder)}));
    return observers;
  };
}

}  // namespace mtbench
