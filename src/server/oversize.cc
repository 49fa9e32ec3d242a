#include "mtbench/server/oversize.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "mtbench/server/server_options.h"

namespace mtbench {
namespace {

// InnoDB takes about a tenth more than its pool, to manage it.
constexpr double kPoolShareOfMemory = 0.9;

// A round size that leaves at least half of the memory to the dictionary and the caches.
std::string SuggestPool(uint64_t memory) {
  const uint64_t mib = std::bit_floor(std::max(memory / 2, 32 * kMiB)) / kMiB;
  return mib < kKiB ? fmt::format("{}M", mib) : fmt::format("{}G", mib / kKiB);
}

}  // namespace

std::vector<std::string> ExplainOversize(const SandboxSettings& settings, const Dialect& dialect,
                                         const Capacity& capacity) {
  const ServerOptions options = ConfigOptionsInForce(settings, dialect);
  const auto size = [](uint64_t bytes) { return FormatBytes(static_cast<double>(bytes)); };
  std::vector<std::string> texts;

  PoolRounding rounding{.instances =
                            dialect.has_data_dictionary() ? PoolRounding::kUsualInstances : 1};
  // Zero leaves the choice to the server.
  if (const auto chunk = options.Number("innodb_buffer_pool_chunk_size"); chunk > 0)
    rounding.chunk = *chunk;
  if (const auto count = options.Number("innodb_buffer_pool_instances"); count > 0)
    rounding.instances = *count;
  const uint64_t pool = rounding.Up(options.Number("innodb_buffer_pool_size").value_or(0));
  if (static_cast<double>(pool) > kPoolShareOfMemory * static_cast<double>(capacity.memory)) {
    texts.push_back(fmt::format(
        "--server-config asks for a buffer pool of {}, and this machine has {} of memory to spare; "
        "add --server-option innodb_buffer_pool_size={}",
        size(pool), size(capacity.memory), SuggestPool(capacity.memory)));
  }

  SandboxSettings without_config = settings;
  without_config.config_options.clear();
  const uint64_t redo = RedoBytes(settings, dialect);
  if (redo > capacity.disk && redo > RedoBytes(without_config, dialect)) {
    texts.push_back(
        fmt::format("--server-config asks for a redo log of {}, and the disk has {} to spare; add "
                    "--server-option {}",
                    size(redo), size(capacity.disk), dialect.RedoSizeOption(128 * kMiB)));
  }
  return texts;
}

}  // namespace mtbench
