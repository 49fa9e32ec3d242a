#pragma once

#include "mtbench/capture/twin.h"
#include "mtbench/db/connection.h"

namespace mtbench {

inline constexpr std::string_view kSlowLogTable = "mysql.slow_log";

struct CaptureRequest {
  Endpoint server;
  std::string schemas;  // A pattern for LIKE.
  size_t classes = 1;
  double duty = 1;            // The share of the time in which it reads.
  uint64_t busy_threads = 0;  // It pauses while the server runs more.
  std::vector<LogFile> log_files{};
  bool reads_log_table = false;
  bool masks = false;
  Strings masked_numbers{};        // As COLUMN or TABLE.COLUMN.
  std::optional<fs::path> folder;  // None for a dry run.
};

using Notify = std::function<void(std::string_view progress)>;

// Makes a twin of a live server, which it only reads. Gives what the user should be told. If it
// throws, it leaves no folder.
std::string Capture(const CaptureRequest& request, const Notify& notify);

}  // namespace mtbench
