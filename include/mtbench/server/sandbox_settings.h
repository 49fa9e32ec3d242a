#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/base/cpus.h"
#include "mtbench/base/files.h"
#include "mtbench/db/dialect.h"

namespace mtbench {

enum class Durability { kFull, kRelaxed, kOff };
inline constexpr Choices<Durability, 3> kDurabilities{{"full", "relaxed", "off"}};

inline constexpr uint64_t kDefaultPageSize = 16384;

// What a user can choose about a sandbox.
struct SandboxSettings {
  std::optional<fs::path> folder;  // Kept afterwards. Without it, a temporary one under `parent`.
  std::optional<fs::path> parent;
  std::optional<fs::path> program;
  Durability durability = Durability::kFull;
  std::optional<uint64_t> page_size;
  std::vector<std::string> options;  // NAME=VALUE or NAME, with underscores and without dashes.
  CpuList cpus;

  bool operator==(const SandboxSettings&) const = default;
};

// The options that make its durability level, and then the user's own.
std::vector<std::string> OptionsOf(const SandboxSettings& settings, const Dialect& dialect);

// Sandboxes with the same kind of data make their tables alike, so one can stand in for the other
// after a restart.
std::string DataKindOf(const SandboxSettings& settings, const Dialect& dialect);

bool HasBinaryLog(Durability durability, const Dialect& dialect);

// About what a server with no tables takes on disk, mostly for its redo log.
uint64_t EmptyServerBytes(Durability durability);

}  // namespace mtbench
