#include "mtbench/server/server_options.h"

#include <algorithm>
#include <array>

#include "mtbench/base/text.h"
#include "mtbench/base/units.h"

namespace mtbench {
namespace {

struct Spelling {
  explicit Spelling(std::string_view option)
      : setting(ReplaceAll(ToLower(Trim(option.substr(0, option.find('=')))), "-", "_")) {
    for (const std::string_view modifier : {"__", "loose_", "skip_", "disable_", "enable_"}) {
      if (!setting.starts_with(modifier)) continue;
      setting.erase(0, modifier.size());
      negated = modifier == "skip_" || modifier == "disable_";
    }
  }

  std::string setting;
  bool negated = false;
};

}  // namespace

std::string SettingOf(std::string_view option) { return Spelling(option).setting; }

std::string_view ValueOf(std::string_view option) {
  const size_t equals = option.find('=');
  return equals == std::string_view::npos ? "" : Trim(option.substr(equals + 1));
}

std::optional<bool> SwitchOf(std::string_view option) {
  const std::optional<bool> on = Contains(option, "=") ? ParseSwitch(ValueOf(option)) : true;
  if (!on) return std::nullopt;
  return *on != Spelling(option).negated;
}

std::optional<std::string> LastOption(const std::vector<std::string>& options,
                                      std::string_view setting) {
  const auto last = std::find_if(options.rbegin(), options.rend(), [&](const std::string& option) {
    return SettingOf(option) == setting;
  });
  return last == options.rend() ? std::nullopt : std::optional(*last);
}

std::optional<uint64_t> LastNumber(const std::vector<std::string>& options,
                                   std::string_view setting) {
  return ParseBytes(ValueOf(LastOption(options, setting).value_or("")));
}

bool IsReservedOption(std::string_view option) {
  constexpr std::array<std::string_view, 18> kReserved = {"datadir",
                                                          "secure_file_priv",
                                                          "socket",
                                                          "pid_file",
                                                          "log_error",
                                                          "user",
                                                          "port",
                                                          "bind_address",
                                                          "networking",
                                                          "mysqlx",
                                                          "admin_address",
                                                          "defaults_file",
                                                          "defaults_extra_file",
                                                          "daemonize",
                                                          "innodb_page_size",
                                                          "innodb_data_home_dir",
                                                          "innodb_log_group_home_dir",
                                                          "innodb_undo_directory"};
  return std::find(kReserved.begin(), kReserved.end(), SettingOf(option)) != kReserved.end();
}

bool LeavesDataAlone(std::string_view option) {
  const std::string setting = SettingOf(option);
  const std::vector<std::string> words = Split(
      "adaptive binlog buffer cache connections dirty_pages doublewrite flush general_log "
      "io_capacity log_bin log_file lru open_files optimizer performance_schema purge read_ahead "
      "redo slow_query spin sync thread timeout",
      ' ');
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return Contains(setting, word); });
}

bool HoldsSecret(std::string_view option) {
  constexpr std::array kEndings = {"pwd",  "token",       "auth",       "filekey",
                                   "_pin", "credentials", "access_key", "api_key"};
  const std::string setting = SettingOf(option);
  const std::string value = ToLower(ValueOf(option));
  // Also a passphrase, and any abbreviation that MariaDB takes.
  const bool password = Contains(setting.substr(setting.find_last_of("_.") + 1), "pass");
  const bool by_name = password || Contains(setting, "secret") ||
                       std::any_of(kEndings.begin(), kEndings.end(),
                                   [&](const char* ending) { return setting.ends_with(ending); });
  // A list of further options, such as wsrep_provider_options, or an address with a login.
  const bool within = (Contains(value, "pass") && Contains(value, "=")) ||
                      (Contains(value, "://") && Contains(value, "@"));
  return !value.empty() && (by_name || within);
}

}  // namespace mtbench
