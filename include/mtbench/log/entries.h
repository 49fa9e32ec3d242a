#pragma once

#include "mtbench/base/text_file.h"
#include "mtbench/base/units.h"

namespace mtbench {

enum class LogFormat { kSlow, kGeneral };

// One entry of a query log. Its texts last until the next entry is read.
struct LogEntry {
  // A longer one counts, and is left unread.
  static constexpr size_t kLongest = 4 * kMiB;

  enum class Kind {
    kStatement,
    kBroken,  // A statement that is cut off or too long, or whose quotes are never closed.
    kConnect,
    kCommand,  // Any other of the protocol, such as Ping or Quit.
  };

  Kind kind = Kind::kStatement;
  uint64_t connection = 0;  // Zero if the log does not tell.
  std::string_view schema{};
  std::string_view sql{};
  // In seconds since 1970. Only an exact time has a fraction, and is that of the entry's writing.
  std::optional<double> time{};
  bool is_time_exact = false;
  bool follows_banner = false;  // The log was opened anew, perhaps after a pause.

  // Only a slow log has these.
  double seconds = 0;
  uint64_t rows_returned = 0;
  uint64_t rows_examined = 0;
  uint64_t rows_changed = 0;  // MySQL does not tell.
  std::string_view plan{};    // MariaDB's lines "# explain:", if it wrote any.
  bool has_failed = false;
  bool is_replicated = false;
  uint64_t stands_for = 1;        // So many like it ran, if the log has only a sample.
  bool is_sampled_alone = false;  // And not with the rest of its connection.
};

// Whether a text that starts so is a log, which may begin in the middle of an entry.
std::optional<LogFormat> RecogniseLog(std::string_view start);

// Gives the entries of a log in their order, and then the number of bytes that belong to none.
// Takes any bytes, in bounded memory.
uint64_t ReadLogEntries(Blocks blocks, LogFormat format,
                        const std::function<void(const LogEntry&)>& take);

}  // namespace mtbench
