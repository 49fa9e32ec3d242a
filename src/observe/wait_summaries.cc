#include "observe/wait_summaries.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "mtbench/base/helper_tool.h"
#include "mtbench/observe/lock_waits.h"

namespace mtbench {
namespace {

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
  if (!globals.allowed()) {
    throw Refusal(
        "--profile locks needs performance_schema's wait instruments here, and they are off; add "
        "--allow-set-global to let mtbench switch them on, and off again afterwards");
  }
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
    std::sort(waits.begin(), waits.end(),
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

}  // namespace

void EnableWaitInstruments(Connection& admin, const ServerInfo& server, GlobalChanges& globals) {
  if (!server.settings.IsOn("performance_schema")) {
    throw Refusal(
        "--profile locks needs eBPF (as root, on the server's machine) or performance_schema, "
        "which is off; start the server with performance_schema=ON");
  }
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

std::shared_ptr<Observer> ObserveWaitSummaries(Connection& admin, const fs::path& folder) {
  return std::make_shared<WaitSummaries>(admin, folder);
}

}  // namespace mtbench
