#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/files.h"
#include "mtbench/server/server_options.h"

namespace mtbench {

// Quotes the lines that report errors, or failing those the last ones, without the secrets among
// the server's `options`.
std::string ExplainServerLog(const fs::path& log, const ServerOptions& options);

// A further line with the likely cause and its fix, from that text. Empty if there is no telling.
std::string SuggestCauseOfFailedStart(std::string_view explained_log);

}  // namespace mtbench
