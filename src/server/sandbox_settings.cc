#include "mtbench/server/sandbox_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/base/units.h"
#include "mtbench/server/server_options.h"

namespace mtbench {
namespace {

constexpr uint64_t kFastRedoBytes = 512 * kMiB;

// Enough for the dictionary and the newest tables, within a quarter of the machine's memory.
uint64_t FastPoolBytes() {
  return std::clamp(PhysicalMemoryBytes() / 4 / (128 * kMiB) * (128 * kMiB), 128 * kMiB, 2 * kGiB);
}

std::vector<std::string> DurabilityOptions(Durability durability, const Dialect& dialect) {
  if (durability == Durability::kFull) return {};

  // Commits still reach the kernel, so a killed server loses nothing; only a power cut does.
  std::vector<std::string> options = {"innodb_flush_log_at_trx_commit=2", "innodb_doublewrite=0",
                                      "sync_binlog=0", "skip_log_bin"};
  if (!dialect.has_data_dictionary()) options.emplace_back("loose_sync_frm=0");
  if (durability == Durability::kRelaxed) return options;

  // Direct I/O would wait for the disk although no sync does.
  options.insert(options.end(), {"innodb_flush_method=fsync", "innodb_stats_persistent=0",
                                 fmt::format("innodb_buffer_pool_size={}", FastPoolBytes()),
                                 dialect.RedoSizeOption(kFastRedoBytes)});
  // With no disk to wait for, CPU is the limit; so no spinning, and no hand-offs to log threads.
  options.insert(options.end(), {"innodb_spin_wait_delay=0", "innodb_sync_spin_loops=0",
                                 "performance_schema=OFF"});
  for (const std::string& option : dialect.CheapRedoOptions()) options.push_back(option);
  // Not MariaDB's debug_no_sync: with that, it no longer counts the calls that are suppressed.
  return options;
}

}  // namespace

std::vector<std::string> OptionsOf(const SandboxSettings& settings, const Dialect& dialect) {
  std::vector<std::string> options = DurabilityOptions(settings.durability, dialect);
  options.insert(options.end(), settings.options.begin(), settings.options.end());
  options.push_back(
      fmt::format("innodb_page_size={}", settings.page_size.value_or(kDefaultPageSize)));
  return options;
}

std::string DataKindOf(const SandboxSettings& settings, const Dialect& dialect) {
  std::vector<std::string> parts = OptionsOf(settings, dialect);
  std::erase_if(parts, LeavesDataAlone);
  parts.insert(parts.end(), {settings.program.value_or(""), settings.parent.value_or("")});
  return Join(parts, "\n");
}

bool HasBinaryLog(Durability durability, const Dialect& dialect) {
  return durability == Durability::kFull && dialect.has_binary_log_by_default();
}

uint64_t EmptyServerBytes(Durability durability) {
  return (durability == Durability::kOff ? kFastRedoBytes : 100 * kMiB) + 100 * kMiB;
}

}  // namespace mtbench
