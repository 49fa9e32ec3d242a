#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/choices.h"
#include "mtbench/base/cpus.h"
#include "mtbench/base/files.h"
#include "mtbench/db/dialect.h"

namespace mtbench {

enum class Durability { kFull, kRelaxed, kOff };
inline constexpr Choices<Durability, 3> kDurabilities{{"full", "relaxed", "off"}};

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

// The options that make a durability level, in the form of SandboxSettings::options.
std::vector<std::string> DurabilityOptions(Durability durability, const Dialect& dialect);

bool HasBinaryLog(Durability durability, const Dialect& dialect);

// About what a server with no tables takes on disk, mostly for its redo log.
uint64_t EmptyServerBytes(Durability durability);

}  // namespace mtbench
