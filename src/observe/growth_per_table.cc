#include "mtbench/observe/growth_per_table.h"

#include <algorithm>

#include "observe/memory_doubts.h"

namespace mtbench {
namespace {

// Something that tables take up.
struct Resource {
  Metric per_table;
  Metric per_tenant;
  FindingKind grew;
  FindingKind grew_by_tenant;
  FindingKind hidden;
};

constexpr std::string_view kNotVisible = "unknown: not visible to this user on this machine";

constexpr Resource kDisk{
    {"bytes_per_table", Unit::kBytes, Better::kLower, "disk/table"},
    {"bytes_per_tenant", Unit::kBytes, Better::kLower, "disk/tenant"},
    {"disk_per_table", "Disk", "{precision}{each} per table (the data folder grew by {total})"},
    {"disk_per_table", "Disk",
     "{precision}{tenant} per tenant, {each} per table (the data folder grew by {total})"},
    {"disk_per_table", "Disk", kNotVisible, Severity::kCaveat}};
constexpr FindingKind kDiskUnchanged{"disk_per_table", "Disk",
                                     "unknown: the tables fitted into what the server already had",
                                     Severity::kCaveat};

constexpr Resource kMemory{
    {"memory_bytes_per_table", Unit::kBytes, Better::kLower, "memory/table"},
    {"memory_bytes_per_tenant", Unit::kBytes, Better::kLower, "memory/tenant"},
    {"memory_per_table", "Server memory",
     "{precision}{each} per table (resident memory, caches included, grew by {total})"},
    {"memory_per_table", "Server memory",
     "{precision}{tenant} per tenant, {each} per table (resident memory, caches included, grew by "
     "{total})"},
    {"memory_per_table", "Server memory", kNotVisible, Severity::kCaveat}};

EarlierWork ReadEarlierWork(Connection& connection) {
  const NamedValues status = ReadGlobalStatus(connection);
  return {.tables_created = status.Number("Com_create_table").value_or(0),
          .pool_bytes = status.Number("Innodb_buffer_pool_bytes_data").value_or(0)};
}

class GrowthPerTable : public Observer {
 public:
  GrowthPerTable(Node& node, std::optional<double> tables_per_tenant)
      : local_(node.local()),
        tables_per_tenant_(tables_per_tenant),
        earlier_(local_.pid ? ReadEarlierWork(node.admin()) : EarlierWork()),
        disk_before_(local_.DataBytes()),
        memory_before_(local_.ResidentBytes()) {}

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
    result.findings.emplace_back(growth ? kDiskUnchanged : kDisk.hidden);
  }

  void ReportMemory(Result& result) const {
    const Bytes growth = Growth(memory_before_, local_.ResidentBytes());
    const std::optional<Finding> doubt =
        growth ? DoubtMemoryGrowth(earlier_, result.measurement.operations, *growth)
               : Finding(kMemory.hidden);
    if (!doubt) return Add(result, kMemory, *growth);
    result.findings.push_back(*doubt);
  }

  void Add(Result& result, const Resource& resource, uint64_t growth) const {
    const double each = result.PerOperation(static_cast<double>(growth));
    result.figures.Set(resource.per_table, each);
    // Shared files and memory pools grow in steps of up to 64 MiB.
    std::vector<Fact> facts = {{"precision", growth < 512 * kMiB ? "roughly " : ""},
                               {"each", as::Bytes(each)},
                               {"total", as::Bytes(growth)}};
    if (tables_per_tenant_) {
      const double tenant = each * *tables_per_tenant_;
      result.figures.Set(resource.per_tenant, tenant);
      facts.push_back({"tenant", as::Bytes(tenant)});
    }
    result.findings.emplace_back(tables_per_tenant_ ? resource.grew_by_tenant : resource.grew,
                                 facts);
  }

  LocalServer local_;
  std::optional<double> tables_per_tenant_;
  EarlierWork earlier_;
  Bytes disk_before_;
  Bytes memory_before_;
};

}  // namespace

std::shared_ptr<Observer> ObserveGrowthPerTable(Node& node,
                                                std::optional<double> tables_per_tenant) {
  return std::make_shared<GrowthPerTable>(node, tables_per_tenant);
}

}  // namespace mtbench
