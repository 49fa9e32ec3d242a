#include "server/server_log.h"

#include <deque>
#include <fstream>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

constexpr std::string_view kEmptyLog = "Its log is empty.";

}  // namespace

std::string ExplainServerLog(const fs::path& log, const ServerOptions& options) {
  constexpr size_t kLines = 10;
  std::deque<std::string> errors;
  std::deque<std::string> last;
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (Trim(line).empty()) continue;
    if (Contains(line, "ERROR") && errors.size() < kLines) errors.push_back(line);
    last.push_back(line);
    if (last.size() > kLines) last.pop_front();
  }
  if (last.empty()) return std::string(kEmptyLog);
  std::string excerpt;
  for (const std::string& line : errors.empty() ? last : errors) excerpt += "\n  " + line;
  for (const ServerOption& option : options) {
    if (option.HoldsSecret()) excerpt = ReplaceAll(excerpt, option.value(), "...");
  }
  return "Its log says:" + excerpt;
}

std::string SuggestCauseOfFailedStart(std::string_view explained_log) {
  if (Contains(explained_log, "my_print_defaults"))
    return "\nMariaDB's installer needs that program; install the package mariadb-client-core.";
  if (Contains(explained_log, "Different lower_case_table_names")) {
    return "\nMySQL fixes that setting when the data is made. Give the same --server-config or "
           "--server-option as then, or choose another folder.";
  }
  // A profile also denies the log that the server inherits.
  if (Contains(explained_log, "Permission denied") || explained_log == kEmptyLog) {
    return "\nUnless the disk is full, the likely cause is AppArmor or SELinux: Ubuntu's profile "
           "keeps /usr/sbin/mysqld out of most folders, and `journalctl -k` shows its denials. Put "
           "the sandbox under /var/tmp, or give --mysqld a server from tools/fetch-mysql.";
  }
  return "";
}

}  // namespace mtbench
