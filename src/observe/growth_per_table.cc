#include "mtbench/observe/growth_per_table.h"

#include "mtbench/base/disk.h"

namespace mtbench {
namespace {

// Something that tables take up.
struct Resource {
  constexpr Resource(Metric its_metric, std::string_view id, std::string_view topic,
                     std::string_view wording)
      : metric(its_metric),
        grew{id, topic, wording},
        hidden{id, topic, "unknown: not visible to this user on this machine", Severity::kCaveat},
        unchanged{id, topic, "unknown: the tables fitted into what the server already had",
                  Severity::kCaveat} {}

  Metric metric;
  FindingKind grew;
  FindingKind hidden;
  FindingKind unchanged;
};

constexpr Resource kDisk({"bytes_per_table", Unit::kBytes, Better::kLower, "disk/table"},
                         "disk_per_table", "Disk",
                         "{precision}{each} per table (the data folder grew by {total})");
constexpr Resource kMemory(
    {"memory_bytes_per_table", Unit::kBytes, Better::kLower, "memory/table"}, "memory_per_table",
    "Server memory",
    "{precision}{each} per table (resident memory, caches included, grew by {total})");

class GrowthPerTable : public Observer {
 public:
  explicit GrowthPerTable(LocalServer local)
      : local_(std::move(local)),
        disk_before_(DiskBytes()),
        memory_before_(local_.ResidentBytes()) {}

  void Report(Result& result) override {
    Add(result, kDisk, disk_before_, DiskBytes());
    Add(result, kMemory, memory_before_, local_.ResidentBytes());
  }

 private:
  using Bytes = std::optional<uint64_t>;

  Bytes DiskBytes() const {
    return local_.data_folder ? AllocatedBytes(*local_.data_folder) : std::nullopt;
  }

  static void Add(Result& result, const Resource& resource, Bytes before, Bytes after) {
    if (!before || !after || *after <= *before) {
      result.findings.emplace_back(before && after ? resource.unchanged : resource.hidden);
      return;
    }
    const auto growth = static_cast<double>(*after - *before);
    result.figures.Set(resource.metric, result.PerOperation(growth));
    // Shared files and memory pools grow in steps of up to 64 MiB.
    result.findings.push_back({resource.grew,
                               {{"precision", growth < 512 * kMiB ? "roughly " : ""},
                                {"each", as::Bytes(result.PerOperation(growth))},
                                {"total", as::Bytes(growth)}}});
  }

  LocalServer local_;
  Bytes disk_before_;
  Bytes memory_before_;
};

}  // namespace

std::shared_ptr<Observer> ObserveGrowthPerTable(const LocalServer& local) {
  return std::make_shared<GrowthPerTable>(local);
}

}  // namespace mtbench
