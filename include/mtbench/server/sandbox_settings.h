#pragma once

#include "mtbench/base/machine.h"
#include "mtbench/base/units.h"
#include "mtbench/db/dialect.h"

namespace mtbench {

// NAME=VALUE or NAME, as a server takes it after two dashes.
class ServerOption {
 public:
  ServerOption(std::string text);  // NOLINT(google-explicit-constructor): it is written as text.
  ServerOption(const char* text)
      : ServerOption(std::string(text)) {}  // NOLINT(google-explicit-constructor)
  ServerOption(std::string_view name, uint64_t number)
      : ServerOption(fmt::format("{}={}", name, number)) {}

  bool operator==(const ServerOption& other) const { return text_ == other.text_; }

  const std::string& text() const { return text_; }
  std::string name() const { return text_.substr(0, text_.find('=')); }  // As it was written.
  // What it sets: in lower case with underscores, and without "loose" or "skip".
  const std::string& setting() const { return setting_; }
  std::string_view value() const;
  // Nothing if its value is of another kind. A number may be a size, such as 2G.
  std::optional<bool> IsOn() const;
  std::optional<uint64_t> Number() const { return ParseBytes(value()); }

  // Whether it would move a sandbox's files out of its folder, or open it to the network.
  bool IsReserved() const;
  // Whether it is known to have no bearing on how tables are stored, like the size of a cache.
  bool LeavesDataAlone() const;
  // Whether its value is or has a secret, which must reach no output.
  bool HoldsSecret() const;

 private:
  std::string text_;
  std::string setting_;
  bool is_negated_ = false;
};

// Options in layers: a later one wins over an earlier one for the same setting.
struct ServerOptions : std::vector<ServerOption> {
  using vector::vector;

  template <typename Layer = ServerOptions>
  void Add(const Layer& layer) {
    insert(end(), layer.begin(), layer.end());
  }

  // The one that decides a setting, or null.
  const ServerOption* Find(std::string_view setting) const;
  std::optional<uint64_t> Number(std::string_view setting) const;
  // Those that decide one, by their settings, and without any that holds a secret.
  ServerOptions Decisive() const;
  Strings Texts() const;
};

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
  ServerOptions options{};  // The user's own, and then what a mode adds.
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
  static constexpr uint64_t kFineStep = 8 * kMiB;  // Where any size will do, to keep it round.

  // Sizes that the server leaves as they are. Down is for scarce memory, and wastes none.
  uint64_t Up(uint64_t bytes) const {
    return (bytes + Step(bytes) - 1) / Step(bytes) * Step(bytes);
  }
  uint64_t Down(uint64_t bytes) const {
    return bytes - bytes % (takes_any_size ? kFineStep : Step(bytes));
  }
  uint64_t Step(uint64_t bytes) const {
    return bytes < chunk ? kFineStep : chunk * (bytes < kGiB ? 1 : instances);
  }

  uint64_t chunk = kUsualChunk;
  uint64_t instances = 1;  // Of a pool of 1 GiB or more.
  bool takes_any_size = false;
};

// Says which sizes of --server-config were meant for a larger machine, and how to override each.
// A size that a flag sets is the user's own choice. Pure.
Strings ExplainOversize(const SandboxSettings& settings, const Dialect& dialect,
                        const Capacity& capacity);

}  // namespace mtbench
