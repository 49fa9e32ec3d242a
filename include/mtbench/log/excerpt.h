#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "mtbench/log/query_log.h"

namespace mtbench {

// Knows to which schema's unit each entry of a log belongs, so that it can give the part of any
// schemas. That takes four bytes for an entry. The last of the files may go on growing.
class LogIndex {
 public:
  // Throws UsageError.
  LogIndex(const std::vector<LogFile>& files, const std::set<std::string>& tenants);

  const QueryLog& log() const { return log_; }  // It has no sample.

  // Reads the files again, and gives the statements of these schemas in their order. Each has that
  // as its `schema`, and follows the settings that its session got while it served others. One
  // that is not replayed has only a stand-in. Throws Failure if the files have changed.
  void ForEachStatementOf(const Strings& schemas,
                          const std::function<void(const LogEntry&)>& take) const;

 private:
  struct Place {
    uint32_t schema : 24 = 0;  // In the log's list.
    uint32_t is_setting : 1 = 0;
    uint32_t is_omitted : 1 = 0;
    uint32_t omission : 6 = 0;
  };

  std::vector<LogFile> files_;
  std::deque<Place> places_;
  QueryLog log_;
};

// Writes statements as a server does, but for the names of accounts and hosts.
class LogWriter {
 public:
  explicit LogWriter(LogFormat format) : format_(format) {}

  std::string TextOf(const LogEntry& entry);

 private:
  LogFormat format_;
  std::unordered_map<uint64_t, std::string> schemas_;  // By connection, in a general log.
};

}  // namespace mtbench
