#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/base/cpus.h"
#include "mtbench/base/files.h"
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

}  // namespace mtbench
