#include "mtbench/observe/growth_per_table.h"

#include "mtbench/base/disk.h"

namespace mtbench {
namespace {

class GrowthPerTable : public Observer {
 public:
  explicit GrowthPerTable(LocalServer local)
      : local_(std::move(local)),
        disk_before_(DiskBytes()),
        memory_before_(local_.ResidentBytes()) {}

  void Report(Result& result) override {
    Add(result, "Disk", "bytes_per_table", "the data folder", disk_before_, DiskBytes());
    Add(result, "Server memory", "memory_bytes_per_table", "resident memory, caches included,",
        memory_before_, local_.ResidentBytes());
  }

 private:
  using Bytes = std::optional<uint64_t>;

  Bytes DiskBytes() const {
    return local_.data_folder ? AllocatedBytes(*local_.data_folder) : std::nullopt;
  }

  static void Add(Result& result, const char* topic, const char* counter, std::string_view what,
                  Bytes before, Bytes after) {
    if (!before || !after) {
      result.findings.push_back({topic, "unknown: not visible to this user on this machine"});
    } else if (*after <= *before) {
      result.findings.push_back(
          {topic, "unknown: the tables fitted into what the server already had"});
    } else {
      const auto growth = static_cast<double>(*after - *before);
      result.counters[counter] = result.PerOperation(growth);
      // Shared files and memory pools grow in steps of up to 64 MiB.
      const char* precision = growth < 512 * kMiB ? "roughly " : "";
      result.findings.push_back({topic, fmt::format("{}{} per table ({} grew by {})", precision,
                                                    FormatBytes(result.PerOperation(growth)), what,
                                                    FormatBytes(growth))});
    }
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
