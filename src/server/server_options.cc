#include "mtbench/server/server_options.h"

#include "mtbench/base/text.h"

namespace mtbench {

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
  return std::ranges::find(kReserved, setting_) != kReserved.end();
}

bool ServerOption::LeavesDataAlone() const {
  const std::vector<std::string> words = Split(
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

std::vector<std::string> ServerOptions::Texts() const {
  std::vector<std::string> texts;
  for (const ServerOption& option : *this) texts.push_back(option.text());
  return texts;
}

}  // namespace mtbench
