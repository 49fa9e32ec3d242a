#pragma once

#include <string>
#include <vector>

#include "mtbench/base/units.h"
#include "mtbench/server/sandbox_settings.h"

namespace mtbench {

// The bytes that a machine can give to a sandbox.
struct Capacity {
  uint64_t memory = 0;
  uint64_t disk = 0;
};

// A server rounds its buffer pool up to whole chunks. From 1 GiB on, MySQL divides the pool into
// instances, and each gets whole chunks: 8.0 makes 2 GiB of 1,100 MiB.
struct PoolRounding {
  static constexpr uint64_t kUsualChunk = 128 * kMiB;
  static constexpr uint64_t kUsualInstances = 8;

  // The nearest sizes that the server leaves as they are.
  uint64_t Up(uint64_t bytes) const {
    return (bytes + Step(bytes) - 1) / Step(bytes) * Step(bytes);
  }
  uint64_t Down(uint64_t bytes) const { return bytes - bytes % Step(bytes); }
  // Below one chunk any size will do, and this keeps it round.
  uint64_t Step(uint64_t bytes) const {
    return bytes < chunk ? 8 * kMiB : chunk * (bytes < kGiB ? 1 : instances);
  }

  uint64_t chunk = kUsualChunk;
  uint64_t instances = 1;  // Of a pool of 1 GiB or more.
};

// Says which sizes of --server-config were meant for a larger machine, and how to override each.
// A size that a flag sets is the user's own choice. Pure.
std::vector<std::string> ExplainOversize(const SandboxSettings& settings, const Dialect& dialect,
                                         const Capacity& capacity);

}  // namespace mtbench
