#include <unistd.h>

#include <fstream>

#include "mtbench/observe/observers.h"

namespace mtbench {
namespace {

// Less than this is within the kernel's rounding, or what any machine does on the side.
constexpr double kBusyShare = 0.1;
constexpr std::chrono::milliseconds kBusyTimeForEachCpu(40);

CpuReading ReadCpuAccounts(const CpuList& cpus) {
  CpuReading reading;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", ignored)) {
    const auto pid = ParseNumber<pid_t>(entry.path().filename().native());
    if (const auto stat = pid ? ProcessStat::Read(*pid) : std::nullopt)
      reading.processes[*pid] = *stat;
  }
  reading.moment = Clock::now();
  std::ifstream lines("/proc/stat");
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    // cpuN user nice system idle iowait irq softirq ...
    const Strings fields = Split(line, ' ');
    const auto cpu = ParseNumber<int>(fields[0].substr(3));
    if (!cpu || !Includes(cpus, *cpu)) continue;
    ++reading.cpus;
    for (size_t i = 4; i <= 7; ++i) reading.not_in_processes += FromTicks(NumberIn(fields.at(i)));
  }
  return reading;
}

bool IsOfFamily(const CpuReading& reading, pid_t pid, pid_t self) {
  for (auto at = reading.processes.find(pid); at != reading.processes.end();
       at = reading.processes.find(at->second.parent)) {
    if (at->first == self) return true;
  }
  return false;
}

// A descendant that ends moves its time to its parent, so the sum never falls.
Duration CpuOfFamily(const CpuReading& reading, pid_t self) {
  Duration sum{};
  for (const auto& [pid, stat] : reading.processes) {
    if (IsOfFamily(reading, pid, self)) sum += stat.cpu + stat.cpu_of_ended_children;
  }
  return sum;
}

constexpr FindingKind kPeakOfMemory{"peak_memory", "Peak memory", "{bytes} in the server"};

// Below this, a few threads' stacks and buffers make much of the growth.
constexpr uint64_t kLeastGrowth = 16 * kMiB;
// What a start alone can come to: MySQL 8 creates its dictionary's tables, and reads their pages.
constexpr EarlierWork kWorkOfStart{.tables_created = 50, .pool_bytes = 32 * kMiB};
// Earlier work of a tenth of the phase's can hide about a tenth of the growth.
constexpr uint64_t kPhaseOverEarlierWork = 10;

constexpr auto kMadeTablesBefore = CaveatKind(
    "memory_per_table", "Server memory",
    "unknown: the server has made {tables} tables since its start, and reuses their memory",
    "a newly started server gives it, or ten times as many tables");
constexpr auto kPoolWasInUse =
    CaveatKind("memory_per_table", "Server memory",
               "unknown: the buffer pool already held {pool}, and the server reuses memory",
               "a new sandbox gives it");
constexpr auto kGrewTooLittle =
    CaveatKind("memory_per_table", "Server memory",
               "unknown: it grew by less than {least}, where fixed costs weigh too much",
               "more tables give it");

// Something that tables take up.
struct Resource {
  Metric per_table;
  Metric per_tenant;
  FindingKind grew;

  FindingKind hidden;
};

constexpr std::string_view kNotVisible = "unknown: not visible to this user on this machine";

constexpr Resource kDisk{
    {"bytes_per_table", kBytes, kLower, "disk/table"},
    {"bytes_per_tenant", kBytes, kLower, "disk/tenant"},
    {"disk_per_table", "Disk",
     "{precision}[{tenant} per tenant, ]{each} per table (the data folder grew by {total})"},
    {"disk_per_table", "Disk", kNotVisible, Severity::kCaveat}};
constexpr auto kDiskUnchanged = CaveatKind(
    "disk_per_table", "Disk", "unknown: the tables fitted into what the server already had");

constexpr Resource kMemory{
    {"memory_bytes_per_table", kBytes, kLower, "memory/table"},
    {"memory_bytes_per_tenant", kBytes, kLower, "memory/tenant"},
    {"memory_per_table", "Server memory",
     "{precision}[{tenant} per tenant, ]{each} per table (resident memory, caches included, grew "
     "by {total})"},
    {"memory_per_table", "Server memory", kNotVisible, Severity::kCaveat}};

EarlierWork ReadEarlierWork(Connection& connection) {
  const NamedValues status = ReadGlobalStatus(connection);
  return {status["Com_create_table"], status["Innodb_buffer_pool_bytes_data"]};
}

class GrowthPerTable : public Observer {
 public:
  GrowthPerTable(Server& server, std::optional<double> tables_per_tenant)
      : local_(server.local()),
        tables_per_tenant_(tables_per_tenant),
        earlier_(local_.pid ? ReadEarlierWork(server.admin()) : EarlierWork()) {}

  void Report(Result& result) override {
    ReportDisk(result);
    ReportMemory(result);
  }

 private:
  using Bytes = std::optional<uint64_t>;

  static Bytes Growth(Bytes before, Bytes after) {
    if (!before || !after) return std::nullopt;
    return *after - std::min(*before, *after);
  }

  void ReportDisk(Result& result) const {
    const Bytes growth = Growth(disk_before_, local_.DataBytes());
    if (growth > 0U) return Add(result, kDisk, *growth);
    result.Add(growth ? kDiskUnchanged : kDisk.hidden);
  }

  void ReportMemory(Result& result) const {
    const Bytes growth = Growth(memory_before_, local_.ResidentBytes());
    const std::optional<Finding> doubt =
        growth ? DoubtMemoryGrowth(earlier_, result.measurement.operations, *growth)
               : Finding(kMemory.hidden);
    if (!doubt) return Add(result, kMemory, *growth);
    result.Add(*doubt);
  }

  void Add(Result& result, const Resource& resource, uint64_t growth) const {
    const double each = result.PerOperation(static_cast<double>(growth));
    result.figures.Set(resource.per_table, each);
    const auto tenant =
        tables_per_tenant_ ? std::optional(each * *tables_per_tenant_) : std::nullopt;
    result.figures.Set(resource.per_tenant, tenant);
    // Shared files and memory pools grow in steps of up to 64 MiB.
    result.Add(resource.grew("precision"_a = growth < 512 * kMiB ? "roughly " : "",
                             "each"_a = as::Bytes(each), "total"_a = as::Bytes(growth),
                             "tenant"_a = IfKnown(tenant, as::Bytes, "")));
  }

  LocalServer local_;
  std::optional<double> tables_per_tenant_;
  EarlierWork earlier_;
  Bytes disk_before_{local_.DataBytes()};
  Bytes memory_before_{local_.ResidentBytes()};
};

}  // namespace

MachineLoad LoadBetween(const CpuReading& before, const CpuReading& after, pid_t self,
                        pid_t server) {
  MachineLoad load{.capacity = (after.moment - before.moment) * static_cast<int64_t>(after.cpus)};
  Duration explained = after.not_in_processes - before.not_in_processes + CpuOfFamily(after, self) -
                       CpuOfFamily(before, self);
  for (const auto& [pid, stat] : after.processes) {
    const auto earlier = before.processes.find(pid);
    const Duration rise =
        stat.cpu - (earlier == before.processes.end() ? Duration() : earlier->second.cpu);
    if (pid == server) load.server = rise;
    // A sandbox's server is one of the family.
    if (stat.is_kernel_thread || (pid == server && !IsOfFamily(after, pid, self)))
      explained += rise;
  }
  load.foreign = std::clamp(load.capacity - explained, Duration(), load.capacity);
  return load;
}

CpuMeter::CpuMeter(const LocalServer& local, const CpuList& worker_cpus) : server_(local.pid) {
  if (!server_) return;
  cpus_ = worker_cpus.empty() ? AllowedCpus() : worker_cpus;
  // Between a shutdown and a start there is no server.
  for (const int cpu : ProcessStat::Read(*server_) ? AllowedCpus(*server_) : CpuList())
    cpus_.push_back(cpu);
  start_ = ReadCpuAccounts(cpus_);
}

MachineLoad CpuMeter::LoadSoFar() const {
  return server_ ? LoadBetween(start_, ReadCpuAccounts(cpus_), getpid(), *server_) : MachineLoad();
}

void ReportMachineLoad(Result& result, const LocalServer& local) {
  const Measurement& measured = result.measurement;
  const MachineLoad& load = measured.machine;
  if (load.capacity == Duration() || measured.operations == 0) return;
  const double share = load.ShareOf(load.foreign);
  result.figures.Set(metric::kForeignCpu, share);
  if (share > kBusyShare && share * measured.elapsed > kBusyTimeForEachCpu)
    result.figures.Set(metric::kMachineBusy, 1);
  if (load.server > Duration())
    result.figures.Set(metric::kServerCpu, result.PerOperation(Micros(load.server)));
  result.figures.Set(metric::kServerMemory, local.ResidentBytes());
}

void PeakMemory::Start() {
  record_before_ = server_.PeakResidentBytes();
  sampler_ = std::jthread([this](const std::stop_token& stop) {
    for (Look(); !stop.stop_requested(); Look()) std::this_thread::sleep_for(20ms);
  });
}

void PeakMemory::Stop() {
  sampler_ = {};
  if (const auto record = server_.PeakResidentBytes(); record && record > record_before_)
    most_ = std::max(most_, *record);
}

void PeakMemory::Look() { most_ = std::max(most_, server_.ResidentBytes().value_or(0)); }

std::optional<double> PeakMemory::bytes() const {
  return most_ > 0 ? std::optional<double>(most_) : std::nullopt;
}

void PeakMemory::ReportPeak(std::optional<double> bytes, Result& result) {
  if (result.figures.Has(metric::kPeakMemory)) return;
  result.figures.Set(metric::kPeakMemory, bytes);
  if (bytes) result.Add(kPeakOfMemory("bytes"_a = as::Bytes(*bytes)));
}

std::optional<Finding> DoubtMemoryGrowth(const EarlierWork& earlier, uint64_t tables,
                                         uint64_t growth) {
  if (earlier.tables_created > kWorkOfStart.tables_created + tables / kPhaseOverEarlierWork)
    return kMadeTablesBefore("tables"_a = earlier.tables_created);
  if (earlier.pool_bytes > kWorkOfStart.pool_bytes + growth / kPhaseOverEarlierWork)
    return kPoolWasInUse("pool"_a = as::Bytes(earlier.pool_bytes));
  if (growth < kLeastGrowth) return kGrewTooLittle("least"_a = as::Bytes(kLeastGrowth));
  return std::nullopt;
}

std::shared_ptr<Observer> ObserveGrowthPerTable(Server& server,
                                                std::optional<double> tables_per_tenant) {
  return std::make_shared<GrowthPerTable>(server, tables_per_tenant);
}

}  // namespace mtbench
