#include "mtbench/sandbox/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

constexpr uint64_t kFastRedoBytes = 512 * kMiB;

// Enough for the dictionary and the newest tables, within a quarter of the machine's memory.
uint64_t FastPoolBytes() {
  return std::clamp(PhysicalMemoryBytes() / 4 / (128 * kMiB) * (128 * kMiB), 128 * kMiB, 2 * kGiB);
}

std::string RedoOption(const Dialect& dialect) {
  if (dialect.IsMySqlFrom({8, 0, 30}))
    return fmt::format("innodb_redo_log_capacity={}", kFastRedoBytes);
  const uint64_t files = dialect.is_mariadb() && dialect.version() >= Version{10, 5, 0} ? 1 : 2;
  return fmt::format("innodb_log_file_size={}", kFastRedoBytes / files);
}

}  // namespace

std::vector<std::string> DurabilityOptions(Durability durability, const Dialect& dialect) {
  if (durability == Durability::kFull) return {};

  // Commits still reach the kernel, so a killed server loses nothing; only a power cut does.
  std::vector<std::string> options = {"innodb_flush_log_at_trx_commit=2", "innodb_doublewrite=0",
                                      "sync_binlog=0", "skip_log_bin"};
  if (!dialect.has_data_dictionary()) options.emplace_back("loose_sync_frm=0");
  if (durability == Durability::kRelaxed) return options;

  // Direct I/O would wait for the disk although no sync does.
  options.insert(options.end(),
                 {"innodb_flush_method=fsync", "innodb_stats_persistent=0",
                  fmt::format("innodb_buffer_pool_size={}", FastPoolBytes()), RedoOption(dialect)});
  // With no disk to wait for, CPU is the limit; so no spinning, and no hand-offs to log threads.
  options.insert(options.end(), {"innodb_spin_wait_delay=0", "innodb_sync_spin_loops=0",
                                 "performance_schema=OFF"});
  if (dialect.IsMySqlFrom({8, 0, 22})) options.emplace_back("innodb_log_writer_threads=0");
  // Not debug_no_sync: with that, the server no longer counts the calls that are suppressed.
  if (dialect.is_mariadb()) options.emplace_back("loose_innodb_log_file_buffering=1");
  return options;
}

bool HasBinaryLog(Durability durability, const Dialect& dialect) {
  return durability == Durability::kFull && dialect.IsMySqlFrom({8, 0, 0});
}

uint64_t EmptyServerBytes(Durability durability) {
  return (durability == Durability::kOff ? kFastRedoBytes : 100 * kMiB) + 100 * kMiB;
}

}  // namespace mtbench
