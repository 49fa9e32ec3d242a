#include "mtbench/server/sandbox_settings.h"

#include <unistd.h>

#include <bit>

namespace mtbench {
namespace {

constexpr uint64_t kDefaultRedoBytes = 100 * kMiB;
constexpr uint64_t kFastRedoBytes = 512 * kMiB;

// Enough for the dictionary and the newest tables, within a quarter of the machine's or the
// container's memory. All sandboxes of a run get the same.
uint64_t FastPoolBytes() {
  static const uint64_t kMemory = std::min(
      PhysicalMemoryBytes(), ControlGroup::Of(getpid()).FreeMemoryBytes().value_or(UINT64_MAX));
  return PoolRounding{.instances = PoolRounding::kUsualInstances}.Down(
      std::clamp(kMemory / 4, 128 * kMiB, 2 * kGiB));
}

ServerOptions DurabilityOptions(Durability durability, const Dialect& dialect) {
  if (durability == Durability::kFull) return {};

  // Commits still reach the kernel, so a killed server loses nothing; only a power cut does.
  ServerOptions options = {"innodb_flush_log_at_trx_commit=2", "innodb_doublewrite=0",
                           "sync_binlog=0", "skip_log_bin"};
  if (!dialect.has_data_dictionary()) options.emplace_back("loose_sync_frm=0");
  if (durability == Durability::kRelaxed) return options;

  // Direct I/O would wait for the disk although no sync does.
  options.Add({"innodb_flush_method=fsync", "innodb_stats_persistent=0",
               fmt::format("innodb_buffer_pool_size={}", FastPoolBytes()),
               dialect.RedoSizeOption(kFastRedoBytes)});
  // With no disk to wait for, CPU is the limit; so no spinning, and no hand-offs to log threads.
  options.Add({"innodb_spin_wait_delay=0", "innodb_sync_spin_loops=0", "performance_schema=OFF"});
  options.Add(dialect.CheapRedoOptions());
  // Not MariaDB's debug_no_sync: with that, it no longer counts the calls that are suppressed.
  return options;
}

ServerOptions FlagOptions(const SandboxSettings& settings, const Dialect& dialect) {
  ServerOptions options = DurabilityOptions(settings.durability, dialect);
  options.Add(settings.options);
  return options;
}

// Whether a later mention of the setting adds to an earlier one, rather than replacing it.
bool AddsUp(std::string_view setting) {
  return setting == "optimizer_switch" || setting == "performance_schema_instrument";
}

// The full level has no options with which to win: it is the server's defaults.
bool WeakensDurability(const ServerOption& option) {
  const std::string& setting = option.setting();
  if (setting == "innodb_flush_method") return EqualsIgnoreCase(option.value(), "nosync");
  return option.IsOn() != true &&
         IsOneOf(setting, {"innodb_flush_log_at_trx_commit", "innodb_doublewrite", "sync_binlog",
                           "sync_frm"});
}

// InnoDB takes about a tenth more than its pool, to manage it.
constexpr double kPoolShareOfMemory = 0.9;

// A round size that leaves at least half of the memory to the dictionary and the caches.
std::string SuggestPool(uint64_t memory) {
  const uint64_t mib = std::bit_floor(std::max(memory / 2, 32 * kMiB)) / kMiB;
  return mib < kKiB ? fmt::format("{}M", mib) : fmt::format("{}G", mib / kKiB);
}

}  // namespace

ServerOption::ServerOption(std::string text)
    : text_(std::move(text)), setting_(ReplaceAll(ToLower(Trim(name())), "-", "_")) {
  for (const std::string_view modifier : {"__", "loose_", "skip_", "disable_", "enable_"}) {
    if (!setting_.starts_with(modifier)) continue;
    setting_.erase(0, modifier.size());
    is_negated_ = modifier == "skip_" || modifier == "disable_";
  }
}

std::string_view ServerOption::value() const {
  const size_t equals = text_.find('=');
  return equals == std::string::npos ? "" : Trim(std::string_view(text_).substr(equals + 1));
}

std::optional<bool> ServerOption::IsOn() const {
  const std::optional<bool> on = Contains(text_, "=") ? ParseSwitch(value()) : true;
  if (!on) return std::nullopt;
  return *on != is_negated_;
}

bool ServerOption::IsReserved() const {
  return IsOneOf(setting_,
                 {"datadir", "secure_file_priv", "socket", "pid_file", "log_error", "user", "port",
                  "bind_address", "networking", "mysqlx", "admin_address", "defaults_file",
                  "defaults_extra_file", "daemonize", "innodb_page_size", "innodb_data_home_dir",
                  "innodb_log_group_home_dir", "innodb_undo_directory"});
}

bool ServerOption::LeavesDataAlone() const {
  const Strings words = Split(
      "adaptive binlog buffer cache connections dirty_pages doublewrite flush general_log "
      "io_capacity log_bin log_file lru open_files optimizer performance_schema purge read_ahead "
      "redo slow_query spin sync thread timeout",
      ' ');
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return Contains(setting_, word); });
}

bool ServerOption::HoldsSecret() const {
  constexpr std::array kEndings = {"pwd",  "token",       "auth",       "filekey",
                                   "_pin", "credentials", "access_key", "api_key"};

  const std::string lower = ToLower(value());
  // Also a passphrase, and any abbreviation that MariaDB takes.
  const bool password = Contains(setting_.substr(setting_.find_last_of("_.") + 1), "pass");
  const bool by_name =
      password || Contains(setting_, "secret") ||
      std::ranges::any_of(kEndings, [&](const char* ending) { return setting_.ends_with(ending); });
  // A list of further options, such as wsrep_provider_options, or an address with a login.
  const bool within = (Contains(lower, "pass") && Contains(lower, "=")) ||
                      (Contains(lower, "://") && Contains(lower, "@"));
  return !lower.empty() && (by_name || within);
}

const ServerOption* ServerOptions::Find(std::string_view setting) const {
  const auto last = std::find_if(
      rbegin(), rend(), [&](const ServerOption& option) { return option.setting() == setting; });
  return last == rend() ? nullptr : &*last;
}

std::optional<uint64_t> ServerOptions::Number(std::string_view setting) const {
  const ServerOption* option = Find(setting);
  return option != nullptr ? option->Number() : std::nullopt;
}

ServerOptions ServerOptions::Decisive() const {
  ServerOptions decisive;
  for (const ServerOption& option : *this) {
    if (Find(option.setting()) == &option && !option.HoldsSecret()) decisive.push_back(option);
  }
  std::ranges::sort(decisive, {}, &ServerOption::setting);
  return decisive;
}

Strings ServerOptions::Texts() const { return Map(*this, &ServerOption::text); }

std::string DurabilityNameOf(const SandboxSettings& settings) {
  return settings.config_decides_durability ? "server-config"
                                            : kDurabilities.Name(settings.durability);
}

ServerOptions ConfigOptionsInForce(const SandboxSettings& settings, const Dialect& dialect) {
  const ServerOptions of_flags = FlagOptions(settings, dialect);
  const bool must_be_full =
      settings.durability == Durability::kFull && !settings.config_decides_durability;
  ServerOptions options = settings.config_options;
  std::erase_if(options, [&](const ServerOption& option) {
    const std::string& setting = option.setting();
    return (of_flags.Find(setting) != nullptr && !AddsUp(setting)) ||
           (must_be_full && WeakensDurability(option));
  });
  return options;
}

ServerOptions OptionsOf(const SandboxSettings& settings, const Dialect& dialect) {
  ServerOptions options = ConfigOptionsInForce(settings, dialect);
  options.Add(FlagOptions(settings, dialect));
  options.emplace_back("innodb_page_size", settings.page_size.value_or(kDefaultPageSize));
  return options;
}

std::string DataKindOf(const SandboxSettings& settings, const Dialect& dialect) {
  ServerOptions options = OptionsOf(settings, dialect);
  std::erase_if(options, std::mem_fn(&ServerOption::LeavesDataAlone));
  Strings parts = options.Texts();
  Extend(parts, {settings.program.value_or(""), settings.parent.value_or("")});
  return Join(parts, "\n");
}

bool HasBinaryLog(const SandboxSettings& settings, const Dialect& dialect) {
  const ServerOptions options = OptionsOf(settings, dialect);
  const ServerOption* option = options.Find("log_bin");
  if (option == nullptr) return dialect.has_binary_log_by_default();
  // A value is the name of the log, even OFF.
  return ServerOption(option->name()).IsOn().value();
}

uint64_t RedoBytes(const SandboxSettings& settings, const Dialect& dialect) {
  const ServerOptions options = OptionsOf(settings, dialect);
  if (const auto capacity = options.Number("innodb_redo_log_capacity")) return *capacity;
  const std::optional<uint64_t> each = options.Number("innodb_log_file_size");
  if (!each) return kDefaultRedoBytes;
  return *each * options.Number("innodb_log_files_in_group").value_or(dialect.redo_files());
}

uint64_t EmptyServerBytes(const SandboxSettings& settings, const Dialect& dialect) {
  return RedoBytes(settings, dialect) + 100 * kMiB;
}

Strings ExplainOversize(const SandboxSettings& settings, const Dialect& dialect,
                        const Capacity& capacity) {
  const ServerOptions options = ConfigOptionsInForce(settings, dialect);

  Strings texts;

  PoolRounding rounding{.instances =
                            dialect.has_data_dictionary() ? PoolRounding::kUsualInstances : 1};
  // Zero leaves the choice to the server.
  if (const auto chunk = options.Number("innodb_buffer_pool_chunk_size"); chunk > 0)
    rounding.chunk = *chunk;
  if (const auto count = options.Number("innodb_buffer_pool_instances"); count > 0)
    rounding.instances = *count;
  const uint64_t pool = rounding.Up(options.Number("innodb_buffer_pool_size").value_or(0));
  if (static_cast<double>(pool) > kPoolShareOfMemory * static_cast<double>(capacity.memory))
    texts.push_back(
        fmt::format("--server-config asks for a buffer pool of {}, and this machine has {} of "
                    "memory to spare; add --server-option innodb_buffer_pool_size={}",
                    FormatBytes(pool), FormatBytes(capacity.memory), SuggestPool(capacity.memory)));

  SandboxSettings without_config = settings;
  without_config.config_options.clear();
  const uint64_t redo = RedoBytes(settings, dialect);
  if (redo > capacity.disk && redo > RedoBytes(without_config, dialect))
    texts.push_back(fmt::format(
        "--server-config asks for a redo log of {}, and the disk has {} to spare; add "
        "--server-option {}",
        FormatBytes(redo), FormatBytes(capacity.disk), dialect.RedoSizeOption(128 * kMiB)));
  return texts;
}

}  // namespace mtbench
