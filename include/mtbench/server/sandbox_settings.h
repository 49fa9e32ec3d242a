#pragma once

#include "mtbench/base/machine.h"
#include "mtbench/db/dialect.h"
#include "mtbench/server/server_options.h"

namespace mtbench {

enum class Durability { kFull, kRelaxed, kOff };
inline constexpr Choices<Durability, 3> kDurabilities{{"full", "relaxed", "off"}};

inline constexpr uint64_t kDefaultPageSize = 16384;

// An option of --server-config, as its file has it.
struct ConfigLine {
  std::string group;
  std::string name;

  bool operator==(const ConfigLine&) const = default;
};

// What a user can choose about a sandbox.
struct SandboxSettings {
  std::optional<fs::path> folder;  // Kept afterwards. Without it, a temporary one under `parent`.
  std::optional<fs::path> parent;
  std::optional<fs::path> program;
  Durability durability = Durability::kFull;
  std::optional<uint64_t> page_size;
  ServerOptions options;  // The user's own, and then what a mode adds.
  CpuList cpus;
  ServerOptions config_options{};          // From --server-config.
  bool config_decides_durability = false;  // Whether it was given, and no level was.
  std::vector<ConfigLine> config_lines{};  // All that the server knows, even if it is left out.

  bool operator==(const SandboxSettings&) const = default;
};

// The name of its level, or "server-config".
std::string DurabilityNameOf(const SandboxSettings& settings);

// Those of its config options that neither its durability level nor the user's own options replace.
ServerOptions ConfigOptionsInForce(const SandboxSettings& settings, const Dialect& dialect);

// Those, then the options that make its durability level, and then the user's own.
ServerOptions OptionsOf(const SandboxSettings& settings, const Dialect& dialect);

// Sandboxes with the same kind of data make their tables alike, so one can stand in for the other
// after a restart.
std::string DataKindOf(const SandboxSettings& settings, const Dialect& dialect);

bool HasBinaryLog(const SandboxSettings& settings, const Dialect& dialect);
uint64_t RedoBytes(const SandboxSettings& settings, const Dialect& dialect);

// About what a server with no tables takes on disk, mostly for its redo log.
uint64_t EmptyServerBytes(const SandboxSettings& settings, const Dialect& dialect);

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
